"""Rendering intents on text for tests."""

from hflint.edits.render import render
from hflint.source.lines import apply_edits
from tests.support.syntax import find, parse


def fixed(source, *intents):
    """The source after intents whose nodes are given by their text; None if they are refused."""
    syntax = parse(source)
    edits = render([type(intent)(find(syntax, intent[0]), *intent[1:]) for intent in intents])
    if edits is None:
        return None
    texts = [cell.text for cell in apply_edits(syntax.document, edits).cells]
    return texts[0] if isinstance(source, str) else texts
