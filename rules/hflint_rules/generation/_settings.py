"""Reading and editing generation settings, wherever they were written."""

import ast

from hflint.edits.intents import InsertBefore, Intent, Replace, SetKeyword
from hflint.flow.fields import NO_FIELDS, Fields
from hflint.flow.scalars import Const
from hflint.flow.trace import Trace, assumptions, combine
from hflint.source.syntax import parent_of, path_of, text_of
from hflint_rules._tokenizers import override_keyword


def number(settings: Fields, name: str, default: int | None = None) -> float | None:
    """The default if it is unset or None, and None if it is not a known number."""
    view = settings.value(name)
    if settings.has(name) is False or view.is_none():
        return default
    return view.value if isinstance(view, Const) and type(view.value) in (int, float) else None


def is_sampling(settings: Fields) -> bool | None:
    if settings.has("do_sample") is False:
        return False
    # Version 4 takes None for neither on nor off.
    do_sample = settings.value("do_sample")
    return None if do_sample.is_none() else do_sample.truth()


def node_of(settings: Fields, name: str) -> ast.AST | None:
    entry = settings.get(name)
    return entry and entry.node


def assumed(settings: Fields, *names: str) -> Trace:
    return combine(*(assumptions(settings.value(name).trace) for name in names))


def assigned_attribute(value: ast.AST | None) -> ast.Attribute | None:
    """Given the `4` of `config.num_beams = 4`, the `config.num_beams`."""
    statement = value and parent_of(value)
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    return target if isinstance(target, ast.Attribute) else None


def set_setting(
    settings: Fields,
    name: str,
    code: str,
    call: ast.AST,
    *,
    beside: str = "",
    passed: Fields = NO_FIELDS,
) -> Intent:
    """Change it where it is written, or add it next to the setting `beside`, or else to the call.

    `passed` are the call's own arguments, some of which may come through `**`.
    """
    node = node_of(settings, name)
    if node is not None and path_of(node) == path_of(call):
        return Replace(node, code)
    related = settings.get(beside)
    owner = parent_of(related.key_node) if related and related.key_node else None
    if isinstance(owner, ast.Call | ast.Dict) and path_of(owner) == path_of(call):
        return SetKeyword(owner, name, code)
    target = assigned_attribute(related.node) if related and name not in passed else None
    if target and path_of(target) == path_of(call):
        # Version 5 validates a GenerationConfig before it applies the call's arguments.
        return InsertBefore(target, f"{text_of(target.value)}.{name} = {code}")
    return override_keyword(call, passed, name, code)
