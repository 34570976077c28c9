"""Giving a model the ids that an encoding holds, or that a text makes."""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Append, Intent, Remove, Replace, SetKeyword, Wrap
from hflint.flow.mappings import Dict
from hflint.libraries.transformers.tokenizers.state import TokenId
from hflint.rule import Remedy
from hflint.source.syntax import ancestors, parent_of, text_of
from hflint_rules.models import _calls

_UNPACK = "Unpack it with `**`"


def for_encodings(run: _calls.Run, encodings: dict[str, Dict]) -> Iterator[Remedy]:
    entries = [run.inputs.get(name) for name in encodings]
    nodes = [entry.node for entry in entries if entry and isinstance(entry.node, ast.expr)]
    if len(nodes) < len(entries):
        return
    if list(encodings) == ["input_ids"] and _can_unpack(run, encodings["input_ids"]):
        yield Remedy(_UNPACK, _unpacked(run, nodes[0], text_of(nodes[0])), safe=True)
    elif all(encoding.fields.has("input_ids") for encoding in encodings.values()):
        yield Remedy("Pass its `input_ids`", [Wrap(node, after='["input_ids"]') for node in nodes])


def for_bare_ids(spread: ast.AST, token: TokenId) -> Iterator[Remedy]:
    source, keyword = token.source, parent_of(spread)
    if source and source.method == "apply_chat_template" and source.arguments.node:
        intent = SetKeyword(source.arguments.node, "return_dict", "True")
        yield Remedy("Pass `return_dict=True`", [intent])
    elif isinstance(keyword, ast.keyword) and (call := parent_of(keyword)) and token.role:
        name = "input_ids" if token.role == "sequences" else token.role
        intents = _calls.as_keyword(call, keyword.value, name, text_of(keyword.value))
        yield Remedy(f"Pass it as `{name}`", intents)


def two_stars(run: _calls.Run, node: ast.Starred) -> Iterator[Remedy]:
    yield Remedy(_UNPACK, _unpacked(run, node, text_of(node.value)), safe=True)


def values_for_keys(key: ast.expr) -> Iterator[Remedy]:
    for node in _calls.nodes_in_scope(key):
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=[first, *_])], value=value):
                if text_of(first) == text_of(key):
                    yield Remedy("Unpack its values", [Wrap(value, after=".values()")])


def tokenizing(run: _calls.Run, node: ast.expr, *, is_batch: bool) -> Iterator[Remedy]:
    tokenizer = _tokenizer_near(node)
    if tokenizer and _has_no_other_positional(run):
        padding = ", padding=True" if is_batch else ""
        code = f'{tokenizer}({text_of(node)}{padding}, return_tensors="pt")'
        yield Remedy(f"Tokenize it with `{tokenizer}`", _unpacked(run, node, code))


def templating(run: _calls.Run, node: ast.expr) -> Iterator[Remedy]:
    tokenizer = _tokenizer_near(node)
    if tokenizer and _has_no_other_positional(run):
        options = 'add_generation_prompt=True, return_dict=True, return_tensors="pt"'
        code = f"{tokenizer}.apply_chat_template({text_of(node)}, {options})"
        yield Remedy("Apply the chat template", _unpacked(run, node, code))


def _can_unpack(run: _calls.Run, encoding: Dict) -> bool:
    """Whether `**` can stand in the call, and would give no argument twice."""
    is_written = _calls.written_in(run.node, run.inputs.get("input_ids")) is not None
    clashes = any(name in encoding.fields for name in run.inputs if name != "input_ids")
    return is_written and _has_no_other_positional(run) and not clashes


def _has_no_other_positional(run: _calls.Run) -> bool:
    return isinstance(run.node, ast.Call) and len(run.node.args) < 2


def _unpacked(run: _calls.Run, node: ast.expr, code: str) -> list[Intent]:
    argument = _calls.argument_around(node)
    if argument is node or run.node is None:
        return [Replace(node, f"**{code}")]
    return [Remove(argument), Append(run.node, f"**{code}")]


def _tokenizer_near(at: ast.AST) -> str | None:
    """An expression for a tokenizer, from the code: the text has no trace that leads to one."""
    for node in _calls.nodes_in_scope(at):
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr="decode" | "batch_decode")) if (
                node.args and _calls.is_reference(owner)
            ):
                return text_of(owner)
        if (target := _tokenizer_bound_by(node)) and _calls.runs_before(node, at):
            return text_of(target)
    cls = next((above for above in ancestors(at) if isinstance(above, ast.ClassDef)), None)
    targets = map(_tokenizer_bound_by, ast.walk(cls) if cls else ())
    return next((text_of(target) for target in targets if isinstance(target, ast.Attribute)), None)


def _tokenizer_bound_by(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Assign(targets=[target], value=ast.Call(ast.Attribute(cls, "from_pretrained"))):
            return target if "Tokenizer" in text_of(cls) else None
    return None
