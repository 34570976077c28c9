"""Forgetting what code that cannot be followed may have changed."""

from __future__ import annotations

from hflint.flow import classes, functions, imports, scopes
from hflint.flow.machine import Flow
from hflint.flow.values import UNKNOWN, Ref, Symbol
from hflint.source.unparsed import Unparsed


def forget_names(flow: Flow, statement: Unparsed) -> None:
    for name in statement.mentioned:
        if type(value := scopes.load(flow, name)) is Ref:
            flow.escape(value)
    for name in statement.bound:
        scopes.store(flow, name, UNKNOWN)
    if statement.binds_anything:
        forget_globals(flow, flow.frame.scope.module)


def forget_globals(flow: Flow, scope: scopes.Scope) -> None:
    """After `%run` or `exec`. Imports and definitions are taken to keep their meaning."""
    module = scope.ref
    kept = (Symbol, imports.Module, functions.Function, classes.Class)
    keys = flow.store.keys()
    for name in sorted(str(key[1]) for key in keys if type(key) is tuple and key[0] is module):
        value = flow.store.read((module, name))
        if value and name.isidentifier() and not (name.startswith("__") or isinstance(value, kept)):
            flow.escape(value)
            flow.store.write((module, name), UNKNOWN)
