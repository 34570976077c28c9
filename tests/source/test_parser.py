import ast
import gc
import random
import weakref

import pytest

from hflint.source.parser import MAX_CHARACTERS, Parser
from hflint.source.syntax import is_current, parent_of, span_of, syntax_of, text_of
from hflint.source.unparsed import Unparsed
from tests.support.syntax import document, find, parse, placed_nodes, snapshot

PROGRAM = '''\
"""Trains
a model."""
import os; import sys
from transformers import (
    AutoTokenizer,  # it's (fine
    Trainer,
)

@cache(size=2)
@other
async def main(path: str = "a#b",
               *rest):
    """Docstring with \\""" inside."""
    total = 1 + \\
        2
    for row in rows:
        if row: continue
        elif row is None:
            log(row)

        # A comment.
        elif other:
            log(row)
        else:
            await send([
1, 2])
    else:
        log(row)
    try:
        risky({"a": (1, 2)})
    except (KeyError, ValueError) as error:
        raise
    except OSError: pass
    finally:
        close()
    match total:
        case 1:
            one()
        case [a, *b] if a:
            with open(path) as file, lock:
                text = file.read()
    match = 3

class Model(Base):
\tdef forward(self): return x if"a"else y
\f
while size % 2 != 0:
    size = (size
% 3)
'''
SNIPPETS = [
    *"()[]{}'\"#:\\\n\t@;%!?é😀\r\f",
    *("    ", '"""', "\n\n", "x = 1\n", "if a:\n", "else:\n", "    log(row)\n", "def f(", 'f"{'),
    *("%%bash\n", "# %%\n", "%time ", "x = !ls\n", "case 2:", "\\\n", "import a\n"),
]


def mutate(text, chance):
    start = chance.randint(0, len(text))
    if chance.random() < 0.3:
        start = text.rfind("\n", 0, start) + 1
    if chance.random() < 0.6:
        return text[:start] + chance.choice(SNIPPETS) + text[start:]
    return text[:start] + text[start + chance.choice((1, 1, 4, 30)) :]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_valid_code_parses_as_python_parses_it(ending):
    expected = ast.parse(PROGRAM).body
    syntax = parse(PROGRAM.replace("\n", ending))
    assert [ast.dump(node) for node in syntax.body] == [ast.dump(node) for node in expected]
    nodes = [node for top in expected for node in ast.walk(top) if hasattr(node, "lineno")]
    assert [span_of(node)[2:] for node in placed_nodes(syntax)] == [
        ((n.lineno - 1, n.col_offset), (n.end_lineno - 1, n.end_col_offset)) for n in nodes
    ]


@pytest.mark.parametrize("seed", range(6))
def test_any_edits_give_the_same_as_a_fresh_parse(seed):
    chance = random.Random(seed)
    parser = Parser()
    cells = [PROGRAM]
    for _ in range(40):
        index, action = chance.randrange(len(cells)), chance.random()
        if action < 0.15:
            cells[index] = PROGRAM
        elif action < 0.2:
            cut = chance.randint(0, len(cells[index]))
            cells[index : index + 1] = cells[index][:cut], cells[index][cut:]
        elif action < 0.3:
            chance.shuffle(cells)
            del cells[2:]
        else:
            cells[index] = mutate(cells[index], chance)
        syntax = parser.parse(document(cells))
        assert snapshot(syntax) == snapshot(parse(cells))
        assert len(set(placed_nodes(syntax))) == len(placed_nodes(syntax))


def test_a_line_at_the_top_keeps_every_statement_and_moves_it():
    parser = Parser()
    before = parser.parse(document(PROGRAM))
    call = find(before, "close()")
    line = span_of(call).start.line
    after = parser.parse(document("step = 1\n" + PROGRAM))
    assert after.body[1:] == before.body
    assert span_of(call).start.line == line + 1
    assert syntax_of(call) is after


def test_an_edit_renews_only_the_statements_around_it():
    parser = Parser()
    before = parser.parse(document(PROGRAM))
    old = set(placed_nodes(before))
    old_main = find(before, "async def main...")
    dump = ast.dump(old_main)
    after = parser.parse(document(PROGRAM.replace("file.read()", "file.read(\n1)")))
    new = [n for n in placed_nodes(after) if isinstance(n, ast.stmt) and n not in old]
    assert [text_of(node).split()[0] for node in new] == ["async", "match", "with", "text"]
    assert ast.dump(old_main) == dump
    assert not is_current(old_main)
    assert parent_of(find(after, "match = 3")) is new[0]


def test_equal_statements_each_keep_their_own_node():
    parser = Parser()
    first, _, third = parser.parse(document("def f():\n  a()\n  a()\n  a()\n")).body[0].body
    body = parser.parse(document("def f():\n  a()\n  b()\n  a()  # new\n")).body[0].body
    assert (body[0], body[2]) == (first, third)


def test_statements_survive_moving_and_splitting_cells():
    parser = Parser()
    a, b, c = parser.parse(document(["a = 1\nb = 2", "c = 3"])).body
    assert parser.parse(document(["c = 3", "a = 1", "\nb = 2"])).body == [c, a, b]
    assert span_of(b)[1:3] == (3, (1, 0))


def test_old_trees_are_collected():
    parser = Parser()
    syntax = parser.parse(document(PROGRAM))
    old = [weakref.ref(syntax), weakref.ref(find(syntax, "async def main..."))]
    syntax = parser.parse(document(PROGRAM.replace("close()", "shut()")))
    gc.collect()
    assert [reference() for reference in old] == [None, None]


@pytest.mark.parametrize(
    "source",
    [
        "x = " + "(" * 300 + ")" * 300,
        "x = " + "a + " * 20_000 + "a",
        "x = " + "-" * 20_000 + "a",
        "".join(f"{' ' * depth}if a:\n" for depth in range(400)),
    ],
    ids=["brackets", "sum", "signs", "blocks"],
)
def test_deep_nesting_is_reported_and_costs_only_its_statement(source):
    syntax = parse(f"a = 1\n{source}\nb = 2\n")
    assert ["nested" in problem for problem in syntax.problems] == [True]
    assert [text_of(syntax.body[0]), text_of(syntax.body[-1])] == ["a = 1", "b = 2"]


def test_too_much_code_is_reported():
    assert "more than the limit" in parse("#" * (MAX_CHARACTERS + 1)).problems[0]


def test_null_bytes_surrogates_and_warnings_do_not_escape(recwarn):
    syntax = parse("a = '\0'\nb = '\ud800'\nc = '\\d' if 1else 2\n")
    assert [type(node) for node in syntax.body] == [Unparsed, Unparsed, ast.Assign]
    assert not recwarn
