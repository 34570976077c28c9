"""Edits that bring labels which the program already has as far as the model."""

import ast
from collections.abc import Iterator
from itertools import takewhile

from hflint.edits.intents import Append, Intent, Remove, Rename, Replace, SetKeyword, Wrap
from hflint.flow.scalars import Number
from hflint.flow.sequences import Seq
from hflint.flow.values import Value
from hflint.libraries.arrays import layout_of
from hflint.libraries.batching.collator import Collator
from hflint.libraries.datasets.state import Dataset, Row
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.heads import LANGUAGE_MODELS
from hflint.libraries.transformers.tokenizers.state import TokenId, token_in
from hflint.rule import Remedy
from hflint.source.syntax import ancestors, parent_of, start_of, statement_of, syntax_of, text_of
from hflint_rules._wording import listing, nearest
from hflint_rules.labels import _batch


def ways_to_keep_labels(called: ModelCalled) -> Iterator[Remedy]:
    yield from _pass_in_the_call(called)
    yield from _show_the_label_column(called)
    yield from _keep_the_label_column(called)
    yield from _name_the_positions(called)
    yield from _name_the_targets(called)


def unused_before(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """The variables that this block sets earlier and the file never reads, with their values."""
    statement = statement_of(node)
    block = getattr(parent_of(statement), "body", None) or syntax_of(node).body
    read = {
        part.id
        for top in syntax_of(node).body
        for part in ast.walk(top)
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)
    }
    earlier = takewhile(lambda member: member is not statement, block)
    for part in (part for member in earlier for part in ast.walk(member)):
        match part:
            case ast.Assign([ast.Name(name)], value) if name not in read:
                yield name, value


def _pass_in_the_call(called: ModelCalled) -> Iterator[Remedy]:
    call = called.node
    if call is None:
        return
    if called.step:
        candidates = list(_held_back(call))
    else:
        candidates = [*_left_out_of_the_call(called), *_unused_tensors(call)]
    for labels in dict.fromkeys(candidates):
        yield Remedy(f"Pass `labels={labels}`", [SetKeyword(call, "labels", labels)])


def _is_target(value: Value) -> bool:
    """Whether it holds numbers that no tokenizer made."""
    element = layout_of(value).element
    return isinstance(element, Number) and not isinstance(element, TokenId)


def _left_out_of_the_call(called: ModelCalled) -> Iterator[str]:
    """The batch has labels, and the call picks only its other members."""
    feed, column, loop = called.feed, _batch.label_column(called), _batch.loop_around(called)
    if feed is None or not isinstance(feed.collator, Collator):
        return
    written = _batch.written_in_call(called, "input_ids")
    if isinstance(feed.row, Seq):
        targets = [at for at, member in enumerate(feed.row.items) if _is_target(member)]
        if len(targets) == 1 and written and loop:
            yield from _member(loop, written, targets[0], len(feed.row.items))
    elif column:
        keeps_the_name = feed.collator.kind in ("torch", "token-classification")
        key = column.name if keeps_the_name else "labels"
        if loop and called.node:
            yield from _variables_for(key, loop, called.node)
        if written and (labels := _with_key(written, "input_ids", key)):
            yield labels


def _held_back(call: ast.AST) -> Iterator[str]:
    """The user's `forward` or `compute_loss` has the labels, and calls the model without them."""
    function = next((n for n in ancestors(call) if isinstance(n, ast.FunctionDef)), None)
    if function is None or function.name not in ("forward", "compute_loss"):
        return
    yield from (parameter.arg for parameter in function.args.args if parameter.arg == "labels")
    yield from _variables_for("labels", function, call)


def _member(loop: ast.For, ids: ast.AST, position: int, count: int) -> Iterator[str]:
    """Code for the member at `position` of the batch, a tuple whose first member is `ids`."""
    if indexed := _with_key(ids, 0, position):
        yield indexed
    for node in ast.walk(loop):
        if isinstance(node, ast.Tuple) and isinstance(node.ctx, ast.Store):
            names = [text_of(element) for element in node.elts]
            if len(names) == count and text_of(ids).partition(".")[0] == names[0]:
                yield text_of(ids).replace(names[0], names[position], 1)


def _with_key(expression: ast.AST, old: str | int, new: str | int) -> str | None:
    """The code of the expression with `[new]` in place of `[old]`. None if it has no `[old]`."""
    for node in ast.walk(expression):
        if isinstance(node, ast.Subscript) and getattr(node.slice, "value", None) == old:
            key = f'"{new}"' if isinstance(new, str) else new
            return text_of(expression).replace(text_of(node), f"{text_of(node.value)}[{key}]")
    return None


def _variables_for(key: str, within: ast.AST, call: ast.AST) -> Iterator[str]:
    """The variables that are set before the call from an expression that mentions the key."""
    for statement in ast.walk(within):
        match statement:
            case ast.Assign([ast.Name(name)], value) if start_of(statement) < start_of(call):
                if any(isinstance(n, ast.Constant) and n.value == key for n in ast.walk(value)):
                    yield name


def _unused_tensors(call: ast.AST) -> Iterator[str]:
    for name, value in unused_before(call):
        if text_of(value).startswith(("torch.tensor(", "torch.LongTensor(")):
            yield name


def _show_the_label_column(called: ModelCalled) -> Iterator[Remedy]:
    """`set_format(columns=...)` leaves the labels out."""
    row = called.feed and called.feed.row
    if not isinstance(row, Row):
        return
    for name, hidden in row.hidden.items():
        listed = _argument(hidden.node, "columns", position=1)
        if name not in _batch.LABEL_COLUMNS or listed is None or isinstance(listed, ast.Constant):
            continue
        is_display = isinstance(listed, ast.List | ast.Tuple)
        added = Append(listed, f'"{name}"') if is_display else Wrap(listed, "[*", f', "{name}"]')
        yield Remedy(f"Add `{name}` to the format's columns", [added])


def _keep_the_label_column(called: ModelCalled) -> Iterator[Remedy]:
    dataset = called.feed and called.feed.dataset
    if not isinstance(dataset, Dataset) or called.model.head in LANGUAGE_MODELS:
        return
    name = next((key for key in _batch.LABEL_COLUMNS if dataset.removed.has(key)), None)
    if name is None or _batch.label_column(called):
        return
    calls = dict.fromkeys(step.node for step in dataset.trace)
    if intents := [intent for call in calls for intent in _sparing(call, name)]:
        yield Remedy(f"Keep the `{name}` column", intents)


def _sparing(call: ast.AST, name: str) -> Iterator[Intent]:
    """What makes a call leave this column in the dataset."""
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Attribute):
        return
    method = call.func.attr
    if method not in ("map", "remove_columns", "select_columns"):
        return
    keyword, position = ("remove_columns", None) if method == "map" else ("column_names", 0)
    given = _argument(call, keyword, position)
    if method == "select_columns":
        if isinstance(given, ast.List | ast.Tuple) and not _strings(given.elts, name):
            yield Append(given, f'"{name}"')
    elif isinstance(given, ast.List | ast.Tuple):
        yield from map(Remove, _strings(given.elts, name))
    elif isinstance(given, ast.Constant):
        if given.value == name:
            yield Remove(given) if method == "map" else Replace(call, text_of(call.func.value))
    elif given:
        yield Wrap(given, "[name for name in ", f' if name != "{name}"]')


def _argument(call: ast.AST | None, keyword: str, position: int | None = None) -> ast.expr | None:
    if not isinstance(call, ast.Call):
        return None
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if given.arg == keyword), None)


def _strings(elements: list[ast.expr], text: str) -> list[ast.expr]:
    return [node for node in elements if isinstance(node, ast.Constant) and node.value == text]


def _name_the_positions(called: ModelCalled) -> Iterator[Remedy]:
    """The start and the end of the answer are there, under other names."""
    if called.model.head != "question-answering":
        return
    row = _batch.row_of(called) if called.step else called.inputs
    numbers = [name for name in row.names if _is_target(row.value(name))]
    renames = []
    for wanted in called.model.label_names or ():
        edge = wanted.partition("_")[0]
        meant = nearest(wanted, [name for name in numbers if edge in name.lower()], cutoff=0)
        entry = row.get(meant) if meant else None
        if entry is None or entry.key_node is None:
            return
        renames.append(Rename(entry.key_node, wanted))
    yield Remedy(f"Call them {listing(called.model.label_names or ())}", renames)


def _name_the_targets(called: ModelCalled) -> Iterator[Remedy]:
    """Target ids that are given to the decoder as they are, where `labels` was meant."""
    entry = called.inputs.get("decoder_input_ids")
    if entry and entry.key_node and token_in(entry.value) and called.model.head == "seq2seq-lm":
        yield Remedy("Rename `decoder_input_ids` to `labels`", [Rename(entry.key_node, "labels")])
