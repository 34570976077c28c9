"""Finding the columns that hold labels under a name that the model does not look for."""

from hflint.flow.fields import ANY_FIELDS
from hflint.flow.scalars import Number
from hflint.flow.values import Value
from hflint.libraries.arrays import layout_of
from hflint.libraries.batching.collator import PADDED_KEYS
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.heads import LANGUAGE_MODELS
from hflint.libraries.transformers.tokenizers.state import TokenId, token_in
from hflint_rules.labels import _batch
from hflint_rules.labels._batch import Column

_ROW_NUMBERS = ("id", "idx", "index")


def misnamed_columns(called: ModelCalled) -> list[Column]:
    """Those that the Trainer drops or the model ignores, and its head could take. Best first."""
    dropped = called.feed.dropped if called.feed and called.step else ANY_FIELDS
    found = [
        Column(name, entry)
        for fields, batch_axes in ((dropped, 0), (called.inputs, 1))
        for name in fields.names
        if (entry := fields.get(name)) and name not in (*PADDED_KEYS, "labels")
        if called.model.accepts(name) is False
        and _suits_head(called, name, entry.value, batch_axes)
    ]
    declared = [name.value for name in _batch.declared_names(called)]

    def likeliest_first(column: Column) -> tuple[bool, ...]:
        return (
            column.name not in declared,
            "label" not in column.name.lower(),
            column.name.lower() in _ROW_NUMBERS,
            column.entry.key_node is None,
        )

    return sorted(found, key=likeliest_first)


def _suits_head(called: ModelCalled, name: str, value: Value, batch_axes: int) -> bool:
    head, layout = called.model.head, layout_of(value)
    if name.lower() in _batch.LABEL_COLUMNS or name == "lm_labels":
        return head != "question-answering"
    if head in LANGUAGE_MODELS:
        token = token_in(value)
        return token is not None and token.role in ("input_ids", "labels")
    number, rank = layout.element, len(layout.shape) - batch_axes
    if not isinstance(number, Number) or isinstance(number, TokenId):
        return False
    if head == "token-classification":
        return rank == 1
    if head not in _batch.ROW_CLASSIFIERS:
        return False
    count = _batch.class_count(called)
    if rank == 1:
        return layout.shape[-1].exact == count and number.kind == "float"
    # Neither a length nor a column such as pandas' `__index_level_0__` is a class.
    if rank != 0 or number.size is not None or name.startswith("__"):
        return False
    return count is None or count == 1 or all(0 <= seen < count for seen in number.occurs)
