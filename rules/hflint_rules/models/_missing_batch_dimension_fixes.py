"""Adding an axis at the call, and dropping one where it was made."""

import ast
from collections.abc import Callable, Iterator

from hflint.edits.intents import InsertAfter, Intent, Remove, Replace, Wrap
from hflint.flow.fields import Entry
from hflint.libraries.arrays import Tensor
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.tokenizers.state import TokenId, Tokenization
from hflint.rule import Remedy
from hflint.source.syntax import parent_of, text_of
from hflint_rules.models import _calls

# A function that uses one of these needs its rows to stay tensors.
_TENSOR_METHODS = frozenset(
    {"clone", "squeeze", "flatten", "view", "masked_fill", "shape", "size", "to", "long", "detach"}
)


def add_axis(run: _calls.Run) -> Iterator[Remedy]:
    if intents := _at_the_call(run, ".unsqueeze(0)", lambda tensor: tensor.rank in (0, 1)):
        yield Remedy("Add a batch axis with `unsqueeze(0)`", intents)


def drop_axis(run: _calls.Run, ids: Tensor) -> Iterator[Remedy]:
    if (source := tokenized_singly(run)) and (remedies := list(_in_each_row(source, ids))):
        yield from remedies
        return
    makers = [tensor.node for _, tensor in _tensors(run) if tensor.rank == 3]
    undone = [Replace(node, inner) for node in makers if node and (inner := _unsqueezed(node))]
    if len(undone) == len(makers):
        yield Remedy("Remove `unsqueeze`", undone)
        return
    first, second, _ = ids.shape or ()
    if 1 not in (first.exact, second.exact):
        return
    method = ".squeeze(1)" if second.exact == 1 else ".squeeze(0)"
    if intents := _at_the_call(run, method, lambda tensor: tensor.rank == 3):
        yield Remedy(f"Drop the axis with `{method[1:]}`", intents)


def tokenized_singly(run: _calls.Run) -> Tokenization | None:
    """The tokenizer call that made a tensor of each row of a dataset."""
    ids = run.inputs.value("input_ids")
    if not isinstance(run, ModelCalled) or run.feed is None or not isinstance(ids, Tensor):
        return None
    source = ids.element.source if isinstance(ids.element, TokenId) else None
    has_own_axis = ids.shape is not None and ids.shape[1].exact == 1
    return source if source and has_own_axis and source.arguments.given("return_tensors") else None


def _tensors(run: _calls.Run) -> list[tuple[Entry, Tensor]]:
    entries = [entry for _, entry in run.inputs.items()]
    return [(entry, entry.value) for entry in entries if isinstance(entry.value, Tensor)]


def _at_the_call(run: _calls.Run, method: str, wanted: Callable[[Tensor], bool]) -> list[Intent]:
    """Append a method to each wanted input. Empty if some input cannot be reached."""
    if not _calls.is_direct(run):
        return []
    nodes = [_calls.written_in(run.node, entry) for entry, t in _tensors(run) if wanted(t)]
    intents: list[Intent] = [Wrap(node, after=method) for node in nodes if node]
    if len(intents) == len(nodes):
        return intents
    spread = _calls.spread_in(run.node)
    return [*intents, _for_each_value(spread, method)] if spread else []


def _for_each_value(mapping: ast.AST, method: str) -> Wrap:
    return Wrap(mapping, f"{{key: value{method} for key, value in ", ".items()}")


def _unsqueezed(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Attribute(value=inner, attr="unsqueeze"), args=[_]):
            return text_of(inner)
    return None


def _in_each_row(source: Tokenization, ids: Tensor) -> Iterator[Remedy]:
    call, entry = source.arguments.node, source.arguments.entry("return_tensors")
    function = call and _calls.function_around(call)
    if call is None or function is None:
        return
    attributes = [node for node in ast.walk(function) if isinstance(node, ast.Attribute)]
    is_stored = isinstance(ids.element, TokenId) and ids.element.stored
    needs_tensors = any(node.attr in _TENSOR_METHODS for node in attributes)
    if is_stored and not source.batched and not needs_tensors and entry and entry.key_node:
        yield Remedy("Remove `return_tensors`", [Remove(entry.key_node)])
        return
    title, above = "Drop each row's own batch axis", parent_of(call)
    if not isinstance(above, ast.Assign):
        yield Remedy(title, [_for_each_value(call, ".squeeze(0)")])
        return
    name = text_of(above.targets[0])
    if source.method == "encode":
        yield Remedy(title, [Wrap(call, after=".squeeze(0)")])
        return
    # An update keeps the encoding's attributes and methods.
    line = f"{name}.update({{key: value.squeeze(0) for key, value in {name}.items()}})"
    yield Remedy(title, [InsertAfter(call, line)])
