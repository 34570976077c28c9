"""Fixes for `trl-dataset-format`."""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Rename, Replace, SetKeyword, Wrap
from hflint.flow.fields import Fields
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.values import Value
from hflint.libraries.trl.events import DatasetPrepared
from hflint.rule import Remedy
from hflint.source.syntax import parent_of
from hflint_rules._wording import listing, nearest

# Parts of what public datasets tend to call each column. They only order a fix's choices.
_SYNONYMS = {
    "prompt": ("instruction", "question", "query", "problem", "input"),
    "completion": ("response", "output", "answer", "target", "solution", "reply"),
    "chosen": ("good", "prefer", "better", "accept", "win", "positive", "chosen"),
    "rejected": ("bad", "dispreferred", "worse", "reject", "los", "negative"),
}


def reshape(event: DatasetPrepared, missing: tuple[str, ...]) -> Iterator[Remedy]:
    columns = event.columns
    texts = [name for name in columns.names if isinstance(widened(columns.value(name)), Text)]
    chats = [name for name in columns.names if _is_chat(columns, name)]
    if event.trainer != "SFTTrainer" or missing == ("completion",):
        spare = [name for name in (*texts, *chats) if name not in _SYNONYMS]
        yield from _renaming(event, _columns_for(missing, spare))
        return
    if chats:
        yield from _renaming(event, {chats[0]: "messages"})
    is_named = bool(event.settings.arguments.given("dataset_text_field"))
    closest = nearest(missing[0], texts) or ("text" if "text" in texts else None)
    if len(texts) > 1 and not (is_named and closest):
        wanted = tuple(name for name in ("prompt", "completion") if name not in texts)
        yield from _renaming(event, _columns_for(wanted, [n for n in texts if n != "completion"]))
    for name in sorted(texts, key=lambda name: name != closest):
        yield from _train_on(event, name)


def format_one_row(function: ast.AST | None, result: Value) -> Iterator[Remedy]:
    if not isinstance(function, ast.Name | ast.Attribute):
        return
    if isinstance(result, Dict) and len(keys := result.fields.names) == 1:
        yield Remedy(f"Take `{keys[0]}`", [Wrap(function, "lambda row: ", f'(row)["{keys[0]}"]')])
    elif isinstance(result, Seq) and not result.is_exact:
        batch = "({key: [cell] for key, cell in row.items()})[0]"
        yield Remedy("Call it on a batch of one row", [Wrap(function, "lambda row: ", batch)])
    elif isinstance(result, Seq) and len(result.items) == 1:
        yield Remedy("Take the text out of the list", [Wrap(function, "lambda row: ", "(row)[0]")])


def _columns_for(roles: tuple[str, ...], columns: list[str]) -> dict[str, str]:
    """A column for each role: by its name if that tells, else the last columns in their order."""
    chosen: dict[str, str] = {}
    for role in reversed(roles):
        named = (c for word in _SYNONYMS[role] for c in columns if word in c.lower())
        if column := next((c for c in named if c not in chosen), None):
            chosen[column] = role
    spare = [column for column in columns if column not in chosen]
    for role in reversed(roles):
        if role not in chosen.values() and spare:
            chosen[spare.pop()] = role
    ordered = dict(sorted(chosen.items(), key=lambda pair: roles.index(pair[1])))
    return ordered if len(ordered) == len(roles) else {}


def _renaming(event: DatasetPrepared, names: dict[str, str]) -> Iterator[Remedy]:
    if not names or event.dataset.node is None:
        return
    title = f"Rename {listing(names)} to {listing(names.values())}"
    keys = [
        (entry.key_node, new) for old, new in names.items() if (entry := event.columns.get(old))
    ]
    if all(_is_returned_key(key) for key, _ in keys):
        yield Remedy(title, [Rename(key, new) for key, new in keys if key])
        return
    pairs = ", ".join(f'"{old}": "{new}"' for old, new in names.items())
    yield Remedy(title, [Wrap(event.dataset.node, after=f".rename_columns({{{pairs}}})")])


def _is_returned_key(key: ast.AST | None) -> bool:
    """A key of the dict that a `map` function returns."""
    display = parent_of(key) if isinstance(key, ast.Constant) else None
    return isinstance(display, ast.Dict) and isinstance(parent_of(display), ast.Return | ast.Lambda)


def _train_on(event: DatasetPrepared, column: str) -> Iterator[Remedy]:
    settings, title = event.settings, f"Train on `{column}`"
    call = settings.arguments.node
    if written := settings.arguments.node_of("dataset_text_field"):
        yield Remedy(title, [Replace(written, f'"{column}"')])
    elif settings.cls == "trl.SFTConfig" and call:
        yield Remedy(title, [SetKeyword(call, "dataset_text_field", f'"{column}"')])
    else:
        yield from _renaming(event, {column: "text"})


def _is_chat(columns: Fields, name: str) -> bool:
    cell = columns.value(name)
    turn = cell.member() if isinstance(cell, Seq) else None
    return isinstance(turn, Dict) and bool(turn.fields.has("role"))
