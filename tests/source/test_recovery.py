import ast
import textwrap

import pytest

from hflint.source.syntax import span_of, text_of
from hflint.source.unparsed import Unparsed
from tests.support.syntax import find, parse, placed_nodes


def unparsed(syntax):
    return [node for node in placed_nodes(syntax) if isinstance(node, Unparsed)]


@pytest.mark.parametrize(
    "broken",
    [
        "x = = 1",
        "model.",
        "x = f(a,",
        "x = f(\n    a,\n    b=[1,\n)",
        "x = f(a]",
        "x = a)",
        "x = 'open",
        'x = f"{open',
        'x = f(\n    "open,\n    b,\n)',
        'x = """open',
        "if a b:\n    inner()\nelse:\n    other()",
        "for a in b\n    inner()",
        "def g(a,\n    inner()",
        "if a:",
        "else:\n    inner()",
        "@decorator",
        "try:\n    inner()",
    ],
)
def test_an_error_costs_only_its_statement(broken):
    block = textwrap.indent(f"before()\n{broken}\nafter = g(1)\n", "    ")
    syntax = parse(f'def main():\n{block}\ndef other():\n    """Text."""\n')
    assert [type(node) for node in syntax.body] == [ast.FunctionDef] * 2
    assert [type(node) for node in syntax.body[0].body] == [ast.Expr, Unparsed, ast.Assign]


def test_unparsed_lists_its_names():
    (node,) = parse("for row in rows[é\n    row.x = 1e5").body
    assert (node.mentioned, node.bound) == (("row", "rows", "é"), ("row",))
    assert not node.binds_anything


def test_a_stray_indent_costs_nothing():
    assert [text_of(node) for node in parse("  a = 1\nb = 2\n c = 3").body] == [
        "a = 1",
        "b = 2",
        "c = 3",
    ]


@pytest.mark.parametrize(
    "source",
    [
        "def f[T: (int, list[é])](a: T = probe): pass",
        "class A[T]:\n    x = probe",
        "class A[T](probe): pass",
        'g(f"{row["é"]}", probe)',
        """g(f"{row["it's"]:>{width}} {"#".join(a)}", probe)""",
        'g(f"{"\\n".join(a)}", probe)',
        'g(f"{a +\n  b}", probe)',
        'g(t"é {a}", probe)',
        "try:\n    a()\nexcept KeyError, probe:\n    b()",
        "await probe",
    ],
)
def test_newer_syntax_parses_with_nothing_moved(source):
    syntax = parse(source)
    assert not unparsed(syntax)
    assert find(syntax, "probe").id == "probe"


@pytest.mark.parametrize(
    "magic",
    [
        "%matplotlib inline",
        "!echo it's (open",
        "!pip install a \\\n  b",
        "?Trainer",
        "Trainer.train??",
        "pip install -q transformers[torch]",
        "%env A=1",
    ],
)
def test_a_magic_does_nothing(magic):
    syntax = parse([f"{magic}\nif a:\n    {magic}\nb = 1"])
    assert [type(node) for node in syntax.body] == [ast.Pass, ast.If, ast.Assign]
    assert [type(node) for node in syntax.body[1].body] == [ast.Pass]
    assert span_of(syntax.body[2]).start.line == 3 + 2 * magic.count("\n")


@pytest.mark.parametrize(
    ("magic", "names"),
    [("files = !ls 'a", ("files",)), ("a, b = %sx ls", ("a", "b")), ("%%capture out", ("out",))],
)
def test_a_magic_may_bind_names(magic, names):
    assert [node.bound for node in unparsed(parse([magic]))] == [names]


@pytest.mark.parametrize("magic", ["%run setup.py", "%load a.py", "%store -r"])
def test_a_magic_may_bind_anything(magic):
    assert parse([magic]).body[0].binds_anything


@pytest.mark.parametrize(
    "cell",
    ["%time x = f(1)", "x = %time f(1)", "%%time\nx = f(1)", "%%capture\nif a:\n  %time x = f(1)"],
)
def test_timed_and_captured_code_counts(cell):
    assert isinstance(find(parse([cell]), "f(1)"), ast.Call)


def test_other_cell_magics_are_left_out():
    for source in (["%%bash\nx=1\necho '", "y = 2"], "# %%\n%%writefile a.py\nx = 1\n# %%\ny = 2"):
        assert [type(node) for node in parse(source).body] == [ast.Pass, ast.Assign]


@pytest.mark.parametrize(
    "source",
    [
        'a = """\n!not a command\n%%bash\n"""',
        "a = (b\n% c\n!= d)",
        "a = b \\\n% c",
        "a = b \\\n\n",
        "\\\n\na = b \\\n  # c\n",
        "ls = cd if git else pip",
        "ls if a else (\nb)",
    ],
)
def test_python_that_looks_like_a_magic_or_an_error_is_python(source):
    assert [ast.dump(node) for node in parse([source]).body] == [
        ast.dump(ast.parse(source).body[0])
    ]
