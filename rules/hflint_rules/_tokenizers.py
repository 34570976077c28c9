"""Edits to a tokenizer and to its calls."""

import ast
from collections.abc import Iterator

from hflint.edits.intents import (
    InsertAfter,
    InsertBefore,
    Intent,
    Rename,
    Replace,
    SetKeyword,
    Wrap,
)
from hflint.flow.fields import Fields
from hflint.flow.scalars import Const
from hflint.libraries.arguments import Arguments
from hflint.libraries.transformers.tokenizers.state import Tokenization, Tokenizer
from hflint.rule import Names, Site
from hflint.source.syntax import parent_of, path_of, text_of
from hflint_rules._wording import nearest

_OPTIONS = (
    "return_tensors", "return_length", "return_dict", "padding", "padding_side", "truncation",
    "max_length", "pad_to_multiple_of", "pad_to_max_length",
)  # fmt: skip


def written_call(arguments: Arguments) -> ast.AST | None:
    """The call, unless a library made it."""
    is_written = any(entry.node for _, entry in arguments.fields.items())
    return arguments.node if is_written and isinstance(arguments.node, ast.Call) else None


def set_option(arguments: Arguments, name: str, code: str) -> list[Intent]:
    """Change the option where it was written, which may be a dict elsewhere, or add it."""
    assert arguments.node is not None
    entry = arguments.entry(name)
    if entry and entry.node and path_of(entry.node) == path_of(arguments.node):
        return [Replace(entry.node, code)]
    for given, entry in arguments.fields.items():
        is_misspelt = given not in _OPTIONS and nearest(str(given), _OPTIONS, 0.85) == name
        if is_misspelt and entry.key_node and entry.node:
            return [Rename(entry.key_node, name), Replace(entry.node, code)]
    return [overriding(arguments.node, arguments.fields, name, code)]


def overriding(call: ast.AST, passed: Fields, name: str, code: str) -> Intent:
    """Set a keyword. One that `**` already brings cannot be written a second time."""
    keywords = call.keywords if isinstance(call, ast.Call) else []
    spreads = [keyword.value for keyword in keywords if keyword.arg is None]
    if name not in passed or not spreads or any(keyword.arg == name for keyword in keywords):
        return SetKeyword(call, name, code)
    value = passed.value(name)
    if isinstance(value, Const) and value.node and path_of(value.node) == path_of(call):
        return Replace(value.node, code)
    # Options usually follow the inputs.
    return Wrap(spreads[-1], "{**", f', "{name}": {code}}}')


def with_padding(source: Tokenization, site: Site, names: Names) -> list[Intent]:
    """`padding=True`, and all that it needs."""
    arguments = source.latest
    intents = set_option(arguments, "padding", "True")
    # `max_length` truncates on its own only while there is no padding.
    if source.truncated and not source.padded_by and not arguments.given("truncation"):
        intents += set_option(arguments, "truncation", "True")
    if source.tokenizer.has_pad_token is False:
        intents += with_pad_token(source.tokenizer, site, names)
    return intents


def with_pad_token(tokenizer: Tokenizer, site: Site, names: Names) -> list[Intent]:
    roles = [role for role in ("eos_token", "unk_token") if tokenizer.assigned.value(role).truth()]
    return prepared(tokenizer, f"{{0}}.pad_token = {{0}}.{roles[0]}", site, names) if roles else []


def prepared(tokenizer: Tokenizer, statement: str, site: Site, names: Names) -> list[Intent]:
    """Run a statement, with `{0}` for the tokenizer, after it is loaded or else before its use."""
    load = tokenizer.loaded and tokenizer.loaded.node
    target = load and assigned_to(load)
    if target and tokenizer.in_pipeline:
        target += ".tokenizer"
    if load and target and path_of(load) == checked_path(site):
        return [InsertAfter(load, statement.replace("{0}", target))]
    for place in places(site):
        if name := names.of(tokenizer.ref, place):
            return [InsertBefore(place, statement.replace("{0}", name))]
    return []


def places(site: Site) -> Iterator[ast.AST]:
    """The operation and the calls that lead to it within the checked file, outermost first."""
    return (node for node in (*site.callers, site.node) if path_of(node) == checked_path(site))


def checked_path(site: Site) -> str:
    return path_of((*site.callers, site.node)[0])


def assigned_to(value: ast.AST) -> str | None:
    statement = parent_of(value)
    if isinstance(statement, ast.Assign):
        target = statement.targets[0]
    elif isinstance(statement, ast.AnnAssign):
        target = statement.target
    else:
        return None
    return text_of(target) if isinstance(target, ast.Name | ast.Attribute) else None


def tokenizer_of(tokenizer: Tokenizer) -> str:
    """For a message."""
    name = tokenizer.loaded and tokenizer.loaded.constant("pretrained_model_name_or_path", str)
    return f"the tokenizer of {name}" if name else "the tokenizer"


def callee_of(arguments: Arguments) -> ast.AST | None:
    call = written_call(arguments)
    return call.func if isinstance(call, ast.Call) else None


def outside_loops(node: ast.AST) -> ast.AST:
    """The outermost loop or `with` around the node in its function, else the node."""
    outermost = node
    above = parent_of(node)
    while above and not isinstance(above, ast.FunctionDef | ast.AsyncFunctionDef):
        if isinstance(above, ast.For | ast.While | ast.With):
            outermost = above
        above = parent_of(above)
    return outermost


def function_of(node: ast.AST) -> ast.AST | None:
    above = parent_of(node)
    while above and not isinstance(above, ast.FunctionDef | ast.AsyncFunctionDef):
        above = parent_of(above)
    return above
