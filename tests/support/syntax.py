"""Parsing text for tests, and finding nodes by their text."""

import ast

from hflint.source.document import Cell, Document
from hflint.source.parser import Parser
from hflint.source.syntax import span_of, text_of


def document(source):
    """A script from a string, or a notebook from a list of them."""
    if isinstance(source, str):
        return Document.script("train.py", source)
    return Document("train.ipynb", tuple(Cell(n, text) for n, text in enumerate(source, 1)))


def parse(source):
    return Parser().parse(document(source))


def placed_nodes(syntax):
    return [node for top in syntax.body for node in ast.walk(top) if hasattr(node, "lineno")]


def find(syntax, text, kind=ast.AST):
    """The first node with this text, or with `...` this start; an expression before its line."""
    for node in placed_nodes(syntax):
        if not isinstance(node, kind) or (isinstance(node, ast.Expr) and kind is ast.AST):
            continue
        own = text_of(node)
        if own == text or (text.endswith("...") and own.startswith(text[:-3])):
            return node
    raise LookupError(text)


def snapshot(syntax):
    spans = [span_of(node) for node in placed_nodes(syntax)]
    return [ast.dump(statement) for statement in syntax.body], spans, syntax.problems
