"""The keywords of a call, and edits to them wherever they were written."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from hflint.edits.intents import InsertAfter, Intent, Remove, Rename, Replace, SetKeyword, Wrap
from hflint.flow.fields import Fields
from hflint.flow.scalars import Const
from hflint.flow.trace import Trace, assumptions
from hflint.flow.values import Value
from hflint.source.syntax import parent_of, syntax_of, text_of
from hflint_rules._placement import assigned_to


class Keyword(NamedTuple):
    name: str
    value: Value
    key: ast.AST | None
    """The keyword, or the key in a dict of options."""

    @property
    def assumed(self) -> Trace:
        return assumptions(self.value.trace)

    @property
    def is_literal(self) -> bool:
        """Only then may a fix rely on the value: a variable can differ in another call or run."""
        return isinstance(self.written, ast.Constant)

    @property
    def literal_truth(self) -> bool | None:
        return self.value.truth() if self.is_literal else None

    @property
    def constant(self) -> object:
        """Its constant value, else the abstract one, which equals no constant."""
        return self.value.value if isinstance(self.value, Const) else self.value

    @property
    def written(self) -> ast.expr | None:
        """The expression beside the key. None if there is no pair that a fix can edit."""
        key = self.key
        if key is None or isinstance(key, ast.keyword):
            return key.value if key and key.arg == self.name else None
        parent = parent_of(key)
        if isinstance(parent, ast.Dict):
            pairs = zip(parent.keys, parent.values, strict=True)
            return next((value for each, value in pairs if each is key), None)
        statement = parent_of(parent) if isinstance(parent, ast.Subscript) else None
        is_target = isinstance(statement, ast.Assign) and statement.targets == [parent]
        return statement.value if isinstance(statement, ast.Assign) and is_target else None

    def renamed(self, name: str, before: str = "", after: str = "") -> list[Intent]:
        assert self.key
        assert self.written
        wraps = [Wrap(self.written, before, after)] if before or after else []
        return [Rename(self.key, name), *wraps]

    def replaced(self, name: str, code: str) -> list[Intent]:
        assert self.key
        assert self.written
        renames = [] if name == self.name else [Rename(self.key, name)]
        return [*renames, Replace(self.written, code)]

    def removed(self) -> list[Intent]:
        assert self.key
        return [Remove(self.key)]

    def add_beside(self, name: str, code: str) -> Intent:
        """Add another keyword beside this one."""
        owner = self.key and parent_of(self.key)
        assert owner
        if isinstance(owner, ast.Subscript):
            return InsertAfter(owner, f'{text_of(owner.value)}["{name}"] = {code}')
        return SetKeyword(owner, name, code)

    def is_private_to(self, call: ast.AST | None) -> bool:
        """Whether nothing but this call can depend on the key."""
        if self.key is None or parent_of(self.key) is call:
            return True
        return not any(
            node is not self.key and self.name in (_string(node), getattr(node, "attr", None))
            for node in nodes_in_file(self.key)
        )


def keywords(fields: Fields) -> Iterator[Keyword]:
    """Those that are passed on every path."""
    for name, entry in fields.items():
        if entry.certain and isinstance(name, str):
            yield Keyword(name, entry.value, entry.key_node)


def keyword(fields: Fields, name: str) -> Keyword | None:
    entry = fields.get(name)
    return Keyword(name, entry.value, entry.key_node) if entry and entry.certain else None


def nodes_in_file(node: ast.AST) -> Iterator[ast.AST]:
    """Of the file that holds the node. For fixes only: a check's result must not depend on it."""
    for statement in syntax_of(node).body:
        yield from ast.walk(statement)


def attribute_reads(call: ast.AST | None, name: str) -> list[ast.Attribute]:
    """The places that read a keyword back from the object that this call makes."""
    target = assigned_to(call)
    if call is None or target is None:
        return []
    return [
        node
        for node in nodes_in_file(call)
        if isinstance(node, ast.Attribute)
        and node.attr == name
        and (ast.unparse(node.value) == target or ast.unparse(node.value).endswith("trainer.args"))
    ]


def _string(node: ast.AST) -> object:
    return node.value if isinstance(node, ast.Constant) else None
