"""`import` statements. The user's own modules are run; all others are left to the libraries."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from hflint.flow import budget, scopes, statements
from hflint.flow.joins import ALWAYS, Join
from hflint.flow.machine import Flow, Situation
from hflint.flow.memo import Place
from hflint.flow.scalars import Const
from hflint.flow.scopes import STAR_IMPORTS, Activation, Scope
from hflint.flow.sequences import Seq
from hflint.flow.values import UNKNOWN, Value


@dataclass(frozen=True)
class Module(Value):
    scope: Scope

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        return self._variable(flow, name) or self._submodule(flow, name) or UNKNOWN

    def has_attribute(self, flow: Flow, name: str) -> bool | None:
        return True if self._variable(flow, name) else None

    def set_attribute(self, flow: Flow, me: Value, name: str, value: Value) -> None:
        flow.store.write((self.scope.ref, name), value)

    def merged(self, other: Value, join: Join) -> Value | None:
        return None

    def _variable(self, flow: Flow, name: str) -> Value | None:
        return flow.store.read((self.scope.ref, name)) or scopes.from_star_imports(
            flow, self.scope, name
        )

    def _submodule(self, flow: Flow, name: str) -> Value | None:
        path = self.scope.path
        if path.endswith(".py") and not path.endswith("__init__.py"):
            return None
        return _user_module(flow, name, 1, path if path.endswith(".py") else f"{path}/__init__.py")


def run_import(flow: Flow, node: ast.Import) -> bool:
    for alias in node.names:
        flow.node = alias
        module = _module(flow, alias.name, 0)
        package = alias.name.partition(".")[0]
        if alias.asname or package == alias.name:
            scopes.store(flow, alias.asname or package, module)
        else:
            scopes.store(flow, package, _module(flow, package, 0))
    return True


def run_import_from(flow: Flow, node: ast.ImportFrom) -> bool:
    module = _module(flow, node.module, node.level) if node.module else None
    for alias in node.names:
        flow.node = alias
        if module is None:
            value = _from_own_package(flow, alias.name, node.level)
            scopes.store(flow, alias.asname or alias.name, value)
        elif alias.name == "*":
            earlier = flow.store.read((flow.frame.scope.ref, STAR_IMPORTS))
            sources = earlier.items if isinstance(earlier, Seq) else ()
            if not _imports_star_from(flow, module, flow.frame.scope):
                scopes.store(flow, STAR_IMPORTS, Seq.of("tuple", (*sources, module)))
        else:
            scopes.store(flow, alias.asname or alias.name, flow.attribute(module, alias.name))
    return True


def begin_module(flow: Flow, scope: Scope, name: str) -> Module:
    module = Module(scope)
    flow.remember(("module", scope.path), module)
    flow.store.write((scope.ref, "__name__"), Const(name))
    flow.store.write((scope.ref, "__file__"), Const(scope.path))
    return module


def _module(flow: Flow, name: str, level: int) -> Value:
    if own := _user_module(flow, name, level, flow.frame.scope.path):
        return own
    return UNKNOWN if level else flow.libraries.load(flow, name)


def _from_own_package(flow: Flow, name: str, level: int) -> Value:
    """`from . import name`."""
    importer = flow.frame.scope.path
    package = _user_module(flow, "", level, importer) or UNKNOWN
    return _user_module(flow, name, level, importer) or flow.attribute(package, name)


def _user_module(flow: Flow, name: str, level: int, importer: str) -> Value | None:
    """None if the module is not one of the user's."""
    found = flow.find_module(name, level, importer)
    if found is None:
        return None
    path, syntax = found
    if loaded := flow.recall(("module", path)):
        return loaded
    if flow.import_depth >= budget.MAX_IMPORT_DEPTH:
        return UNKNOWN
    return _run_module(flow, name, path, syntax.body if syntax else ())


def _run_module(flow: Flow, name: str, path: str, body: Sequence[ast.stmt]) -> Module:
    """It runs alike whoever imports it, so that a second import, on another path, is a replay."""
    importer, place, node, steps = flow.situation, flow.place, flow.node, flow.steps
    flow.place = flow.module_places.setdefault(path, Place())
    flow.place.restart()
    module = begin_module(flow, Scope(flow.token(), None, path), name)
    flow.return_to(Situation(Activation(module.scope), (), ALWAYS, (), None, None, None))
    flow.steps = 0
    flow.import_depth += 1
    try:
        # What goes wrong there at import is reported when that file is checked.
        with flow.muted():
            for statement in body:
                statements.run_top_level(flow, statement)
        flow.place.finish()
    finally:
        flow.import_depth -= 1
        flow.return_to(importer)
        flow.place, flow.node, flow.steps = place, node, steps
    return module


def _imports_star_from(flow: Flow, module: Value, scope: Scope) -> bool:
    """Whether a lookup through the module would come back to this scope."""
    if not isinstance(module, Module):
        return False
    sources = flow.store.read((module.scope.ref, STAR_IMPORTS))
    further = sources.items if isinstance(sources, Seq) else ()
    return module.scope == scope or any(_imports_star_from(flow, s, scope) for s in further)
