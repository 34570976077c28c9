"""Editing a Trainer's settings where they were written, which may be a dict of options."""

import ast

from hflint.edits.intents import Intent, Replace, SetKeyword
from hflint.libraries.arguments import Arguments
from hflint.source.syntax import parent_of


def set_argument(arguments: Arguments, name: str, code: str, beside: str = "") -> list[Intent]:
    """A new keyword goes next to the one called `beside`. Empty if there is no place for it."""
    entry = arguments.entry(name)
    if entry is not None:
        return [Replace(entry.node, code)] if entry.certain and entry.node else []
    neighbour = arguments.entry(beside)
    owner = parent_of(neighbour.key_node) if neighbour and neighbour.key_node else None
    owner = owner if isinstance(owner, ast.Call | ast.Dict) else arguments.node
    return [SetKeyword(owner, name, code)] if isinstance(owner, ast.Call | ast.Dict) else []
