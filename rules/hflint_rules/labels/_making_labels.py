"""Edits that give a model the labels that it lacks."""

import ast
from collections.abc import Iterator

from hflint.edits.intents import InsertBefore, Intent, Replace, SetKeyword
from hflint.edits.spelling import spell
from hflint.flow.classes import Instance
from hflint.flow.fields import Fields
from hflint.flow.functions import Function
from hflint.flow.scalars import Const, Number, Text
from hflint.flow.values import Value
from hflint.libraries.arrays import Tensor, layout_of
from hflint.libraries.batching.collator import Collator
from hflint.libraries.datasets.state import Dataset
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.tokenizers.state import Tokenization, token_in
from hflint.rule import Names, Remedy
from hflint.source.syntax import parent_of, statement_of, text_of
from hflint_rules.labels import _batch
from hflint_rules.labels._keeping_labels import unused_before, ways_to_keep_labels


def ways_to_add_labels(called: ModelCalled, names: Names) -> Iterator[Remedy]:
    yield from ways_to_keep_labels(called)
    head = called.model.head
    in_row, in_batch = _source(_batch.row_of(called)), _source(called.inputs)
    if head == "causal-lm" and not _batch.label_column(called):
        if _takes_labels_as_they_are(called):
            yield from _in_getitem(called)
            yield from _in_tokenizing_function(called, in_row)
        yield from _in_call(called, in_batch or in_row)
    if head in ("causal-lm", "masked-lm") and (source := in_batch or in_row):
        yield from _by_collator(called, source, names)
    if head not in ("causal-lm", "masked-lm"):
        yield from _from_an_attribute(called)
    if head == "seq2seq-lm" and in_row:
        yield from _from_unused_targets(in_row)
    yield from _in_own_collator(called)


def item_return(called: ModelCalled) -> ast.Return | None:
    """The `return` of the dataset's `__getitem__`, if the labels are lost nowhere else."""
    dataset = called.feed and called.feed.dataset
    if not isinstance(dataset, Instance) or not _batch.row_of(called).closed:
        return None
    method = _method(dataset, "__getitem__")
    return _only_return(method) if method and not _batch.label_column(called) else None


def _source(fields: Fields) -> Tokenization | None:
    token = token_in(fields.value("input_ids"))
    return token.source if token else None


def _from_an_attribute(called: ModelCalled) -> Iterator[Remedy]:
    """The dataset is given labels, and `__getitem__` never reads them."""
    dataset, returned = called.feed and called.feed.dataset, item_return(called)
    method = returned and parent_of(returned)
    if not isinstance(dataset, Instance) or not isinstance(method, ast.FunctionDef):
        return
    if returned is None or returned.value is None or len(method.args.args) != 2:
        return
    me, index = (parameter.arg for parameter in method.args.args)
    read = {node.attr for node in ast.walk(method) if isinstance(node, ast.Attribute)}
    unread = [name for name in dataset.fields.names if name not in read]
    for name in unread:
        if "label" not in name and (unread[1:] or isinstance(dataset.fields.value(name), Const)):
            continue
        labels = f"{me}.{name}[{index}]"
        if intents := _setting_labels(returned, labels):
            yield Remedy(f"Add `{labels}` as `labels`", intents)


def _from_unused_targets(source: Tokenization) -> Iterator[Remedy]:
    """The function tokenizes the targets too, and returns only the inputs."""
    call = source.arguments.node
    function = parent_of(statement_of(call)) if call else None
    returned = _only_return(function) if isinstance(function, ast.FunctionDef) else None
    if not isinstance(call, ast.Call) or not returned or not isinstance(returned.value, ast.Name):
        return
    for name, value in unused_before(returned):
        if isinstance(value, ast.Call) and text_of(value.func) == text_of(call.func):
            line = f'{returned.value.id}["labels"] = {name}["input_ids"]'
            yield Remedy(f"Add `{line}`", [InsertBefore(returned, line)])


def _in_own_collator(called: ModelCalled) -> Iterator[Remedy]:
    collator, column = called.feed and called.feed.collator, _batch.label_column(called)
    function = collator.node if isinstance(collator, Function) else _method(collator, "__call__")
    returned = _only_return(function) if isinstance(function, ast.FunctionDef) else None
    if returned is None or not isinstance(function, ast.FunctionDef):
        return
    if column is None and called.model.head == "causal-lm":
        masked = bool(called.inputs.has("attention_mask"))
        yield from _before_return(returned, is_tensor=True, masked=masked, batched=False)
    elif column and isinstance(column.entry.value, Number) and function.args.args:
        torch, imports = spell(returned, "torch")
        rows = function.args.args[0 if isinstance(collator, Function) else -1].arg
        labels = f'{torch}.tensor([row["{column.name}"] for row in {rows}])'
        if intents := _setting_labels(returned, labels):
            yield Remedy("Put the labels in the batch", [*intents, *imports])


def _setting_labels(returned: ast.Return, code: str) -> list[Intent]:
    if isinstance(returned.value, ast.Name):
        return [InsertBefore(returned, f'{returned.value.id}["labels"] = {code}')]
    return (
        [SetKeyword(returned.value, "labels", code)] if isinstance(returned.value, ast.Dict) else []
    )


def _method(instance: Value | None, name: str) -> ast.AST | None:
    body = instance.cls.node.body if isinstance(instance, Instance) else ()
    return next((member for member in body if getattr(member, "name", "") == name), None)


def _only_return(function: ast.AST) -> ast.Return | None:
    returns = [node for node in ast.walk(function) if isinstance(node, ast.Return)]
    return returns[0] if len(returns) == 1 and returns[0].value else None


def _takes_labels_as_they_are(called: ModelCalled) -> bool:
    """Whether a labels column as long as `input_ids` would get through the collator."""
    collator = called.feed and called.feed.collator
    if not isinstance(collator, Collator):
        return False
    length = layout_of(_batch.row_of(called).value("input_ids")).shape[-1:]
    is_even = bool(length) and length[0].varies is False
    return is_even or collator.kind == "seq2seq" or collator.is_padding is False


def _in_getitem(called: ModelCalled) -> Iterator[Remedy]:
    if returned := item_return(called):
        row = _batch.row_of(called)
        is_tensor = isinstance(row.value("input_ids"), Tensor)
        yield from _before_return(
            returned, is_tensor, bool(row.has("attention_mask")), batched=False
        )


def _in_tokenizing_function(called: ModelCalled, source: Tokenization | None) -> Iterator[Remedy]:
    is_table = called.feed and isinstance(called.feed.dataset, Dataset)
    call = source.arguments.node if source else None
    if not is_table or source is None or call is None or source.batched is None:
        return
    statement = statement_of(call)
    function = parent_of(statement)
    returned = _only_return(function) if isinstance(function, ast.FunctionDef) else None
    if returned is None or returned.value is None or getattr(statement, "value", None) is not call:
        return
    targets = [text_of(target) for target in getattr(statement, "targets", ())]
    if statement is returned or targets == [text_of(returned.value)]:
        is_tensor = source.arguments.constant("return_tensors", str) == "pt"
        masked = source.padding != "none" and bool(_batch.row_of(called).has("attention_mask"))
        yield from _before_return(returned, is_tensor, masked, batched=source.batched)


def _before_return(
    returned: ast.Return, is_tensor: bool, masked: bool, *, batched: bool
) -> Iterator[Remedy]:
    if returned.value is None:
        return
    is_named = isinstance(returned.value, ast.Name)
    name = text_of(returned.value) if is_named else _unused_name(returned)
    ids, mask = f'{name}["input_ids"]', f'{name}["attention_mask"]'
    line = f'{name}["labels"] = {_labels(ids, mask if masked else None, is_tensor, batched)}'
    intents: list[Intent] = [InsertBefore(returned, line)]
    if not is_named:
        # Turning `return` into an assignment leaves the returned expression as it is written.
        made = text_of(returned).replace("return", f"{name} =", 1)
        indent = "\n" + " " * returned.col_offset
        intents = [
            InsertBefore(returned, f"{made.replace(indent, chr(10))}\n{line}"),
            Replace(returned.value, name),
        ]
    yield Remedy(
        f"Add `{line}`" if len(line) < 100 else "Add labels that leave padding out", intents
    )


def _labels(ids: str, mask: str | None, is_tensor: bool, batched: bool = False) -> str:
    if is_tensor:
        return f"{ids}.masked_fill({mask} == 0, -100)" if mask else f"{ids}.clone()"
    if mask is None:
        return f"{ids}.copy()"
    if not batched:
        return f"[token if kept else -100 for token, kept in zip({ids}, {mask})]"
    return f"[\n    {_labels('ids', 'mask', is_tensor)}\n    for ids, mask in zip({ids}, {mask})\n]"


def _unused_name(near: ast.AST) -> str:
    function = parent_of(near) or near
    used = {getattr(node, "id", None) or getattr(node, "arg", None) for node in ast.walk(function)}
    return next(
        name for name in ("item", "features", "labelled", "labelled_item") if name not in used
    )


def _spelled(called: ModelCalled, parameter: str) -> str | None:
    """An input of the model, as it can be written again in the same call."""
    if written := _batch.written_in_call(called, parameter):
        return text_of(written)
    keywords = called.node.keywords if isinstance(called.node, ast.Call) else []
    spread = [keyword.value for keyword in keywords if keyword.arg is None]
    if (
        len(spread) == 1
        and isinstance(spread[0], ast.Name | ast.Attribute)
        and called.inputs.has(parameter)
    ):
        return f'{text_of(spread[0])}["{parameter}"]'
    return None


def _in_call(called: ModelCalled, source: Tokenization | None) -> Iterator[Remedy]:
    ids = _spelled(called, "input_ids")
    if ids is None or called.node is None or called.inputs.has("labels") is not False:
        return
    is_padded = (
        source is None
        or source.padding != "none"
        or (called.feed and not _takes_labels_as_they_are(called))
    )
    mask = _spelled(called, "attention_mask") if is_padded else None
    labels = _labels(ids, mask, is_tensor=True) if mask else ids
    yield Remedy(f"Pass `labels={labels}`", [SetKeyword(called.node, "labels", labels)])


def _by_collator(called: ModelCalled, source: Tokenization, names: Names) -> Iterator[Remedy]:
    feed = called.feed
    call = feed.arguments.node if feed and feed.arguments else None
    if (
        feed is None
        or call is None
        or not feed.collator_keyword
        or not isinstance(feed.collator, Collator)
    ):
        return
    kept = _batch.row_of(called).without(*feed.dropped)
    has_text = any(isinstance(layout_of(entry.value).element, Text) for _, entry in kept.items())
    made = feed.collator.made.node if feed.collator.made else None
    at = made if made and names.of(source.tokenizer.ref, made) else call
    tokenizer = names.of(source.tokenizer.ref, at)
    if tokenizer is None or has_text:
        return
    collator, intents = spell(at, "transformers", "DataCollatorForLanguageModeling")
    code = f"{collator}({tokenizer}{', mlm=False' * (called.model.head == 'causal-lm')})"
    if source.tokenizer.has_pad_token is False and not feed.collator.is_padding:
        intents.append(InsertBefore(at, f"{tokenizer}.pad_token = {tokenizer}.eos_token"))
    replaced = made if at is made else feed.collator_node
    intents.append(
        Replace(replaced, code) if replaced else SetKeyword(call, feed.collator_keyword, code)
    )
    yield Remedy("Let `DataCollatorForLanguageModeling` make the labels", intents)
