"""Whether the rows that meet in one batch differ in length."""

from hflint.flow.sizes import Size
from hflint.flow.trace import assumption, combine
from hflint.flow.values import Value
from hflint.libraries.arrays import layout_of
from hflint.libraries.transformers.tokenizers.state import TokenId


def uneven_axis(cell: Value, batch_size: Size, *, is_shuffled: bool) -> Size | None:
    layout = layout_of(cell)
    varying = next((size for size in layout.shape if size.varies), None)
    token = layout.element
    source = token.source if isinstance(token, TokenId) and token.stored else None
    if source is None or source.padding != "longest" or not source.batched:
        return varying
    # `map` has padded each of its own batches, and rows taken in order may stay within one.
    chunk = source.rows.high
    if chunk is None or not batch_size.high or not (is_shuffled or chunk % batch_size.high):
        return None
    if varying or not (source.rows.varies and source.unpadded.varies and source.arguments.node):
        return varying
    width = layout.shape[-1] if layout.shape else Size.of(0)
    if width.varies is False or width.peak == width.high:
        return None
    clause = f"the batches of {chunk} rows that `map` pads differ in length"
    trace = combine(width.trace, source.rows.trace, assumption(source.arguments.node, clause))
    return width._replace(varies=True, trace=trace)
