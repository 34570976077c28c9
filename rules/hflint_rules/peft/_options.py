"""Changing an option of a config or a call."""

from hflint.edits.intents import Intent, Replace, SetKeyword
from hflint.libraries.arguments import Arguments


def set_option(arguments: Arguments, name: str, code: str) -> list[Intent]:
    """Edit it where it is written, which may be a later assignment. Empty if there is no place."""
    if node := arguments.node_of(name):
        return [Replace(node, code)]
    return [SetKeyword(arguments.node, name, code)] if arguments.node else []
