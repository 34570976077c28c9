"""How to write a library's name at a place, the way the file already does."""

import ast

from hflint.edits.intents import Import, Intent
from hflint.edits.scope import Scope


def spell(near: ast.AST, module: str, name: str | None = None) -> tuple[str, list[Intent]]:
    """The code for `module.name`, or for the module itself, and any import that it needs."""
    scope = Scope(near)
    modules = scope.spellings(module)
    if name is None:
        return (modules[0], []) if modules else (module, [Import(near, module)])
    target = f"{module}.{name}"
    if spellings := scope.spellings(target):
        return spellings[0], []
    if scope.is_free(name, target) and (not modules or scope.from_import(module)):
        return name, [Import(near, module, name)]
    if modules:
        return f"{modules[0]}.{name}", []
    return target, [Import(near, module)]
