import ast

from hflint.source.document import Position
from hflint.source.syntax import (
    line_count,
    nodes_at,
    parent_of,
    path_of,
    span_of,
    statement_of,
    text_of,
)
from tests.support.syntax import find, parse, placed_nodes


def test_columns_count_code_points_and_only_newlines_end_lines():
    syntax = parse("\ufeffa = '\u2028\f'\r\nb = f('é😀', target)\r")
    assert span_of(find(syntax, "a")).start == (0, 1)
    assert span_of(find(syntax, "target")) == ("train.py", None, (1, 12), (1, 18))


def test_nodes_know_what_holds_them():
    syntax = parse("def f():\n    x = g(\n        y)\n\n# End.\n")
    name = find(syntax, "y")
    assert text_of(parent_of(name)) == "g(\n        y)"
    assert parent_of(statement_of(name)) is syntax.body[0]
    assert parent_of(syntax.body[0]) is None
    assert line_count(syntax.body[0]) == 3
    assert path_of(name) == "train.py"


def test_a_node_without_a_position_spans_its_children():
    assert text_of(parse("with a as b: pass").body[0].items[0]) == "a as b"


def test_a_field_of_an_f_string_has_its_own_place_or_that_of_the_string():
    assert span_of(find(parse("x = f'é {row[0]}'"), "row")).start == (0, 9)
    string = 'f"""a\n  {first} {\nsecond}"""'
    names = [n for n in placed_nodes(parse(f"if a:\n  g({string})")) if isinstance(n, ast.Name)]
    assert all(text_of(name) in (name.id, string) for name in names)


def test_nodes_at_a_position():
    syntax = parse(["a = 1", "@wrap(size)\ndef f():\n    g(f'{key} b', c=d)\n"])

    def kinds(line, column):
        return [type(node).__name__ for node in nodes_at(syntax, 2, Position(line, column))]

    assert kinds(0, 7) == ["FunctionDef", "Call", "Name"]
    assert kinds(2, 20) == ["FunctionDef", "Expr", "Call", "keyword", "Name"]
    assert kinds(2, 10)[-3:] == ["JoinedStr", "FormattedValue", "Name"]
    assert kinds(3, 0) == []
