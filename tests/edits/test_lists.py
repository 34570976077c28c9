import ast
import itertools

import pytest

from hflint.edits.intents import Append, Remove, Rename, SetKeyword
from tests.support.edits import fixed


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("f()", 'f(k="v")'),
        ("f((a))", 'f((a), k="v")'),
        ("f('é',)", "f('é', k='v',)"),
        ("f(a, **rest)", 'f(a, **rest, k="v")'),
        ("f(k = 1, b=2)", 'f(k = "v", b=2)'),
        ("f(a for a in b)", 'f((a for a in b), k="v")'),
        ("f(\r\n\ta,  # one\r\n)\r\n", 'f(\r\n\ta,  # one\r\n\tk="v",\r\n)\r\n'),
        ("f(\n  a  # one\n)", 'f(\n  a,  # one\n  k="v"\n)'),
        ("f(a,\n  b)", 'f(a,\n  b,\n  k="v")'),
        ("f(\n  a, b\n)", 'f(\n  a, b, k="v"\n)'),
        ("x = 'a'\n%time f(a)", "x = 'a'\n%time f(a, k='v')"),
        ("if x:\n    y = (f(a)\n      .g)", 'if x:\n    y = (f(a, k="v")\n      .g)'),
        ('print(f"{f(a)}")', "print(f\"{f(a, k='v')}\")"),
    ],
)
def test_set_keyword(source, expected):
    call = "f(a)" if "f(a)" in source else "f(..."
    assert fixed(source, SetKeyword(call, "k", '"v"')) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("d = {}", 'd = {"k": 1}'),
        ("d = {'a': 0, **b}", "d = {'a': 0, **b, 'k': 1}"),
        ("d = {'k': 0}", "d = {'k': 1}"),
    ],
)
def test_set_key(source, expected):
    assert fixed(source, SetKeyword("{...", "k", "1")) == expected


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("f(a, k=1)", "k=1", "f(a)"),
        ("f(k=1, b=2)", "1", "f(b=2)"),
        ("f((a), b)", "a", "f(b)"),
        ("f(\n  k=1,\n)", "k=1", "f()"),
        ("f(\n  a,\n  k=1,\n)", "k=1", "f(\n  a,\n)"),
        ("f(\n  a,  # one\n  k=1  # two\n)", "k=1", "f(\n  a  # one\n  # two\n)"),
        ("f(a,\n  k=1)", "k=1", "f(a)"),
        ("f(k=1,\n  b=2)", "k=1", "f(b=2)"),
        ("f(a, k=1,\n  b=2)", "k=1", "f(a,\n  b=2)"),
        ("x = (a, b)", "b", "x = (a,)"),
        ("x = a, b", "a", "x = b,"),
        ("x = [*a, b]", "*a", "x = [b]"),
        ("x = {a}", "a", None),
        ("x = {'a': (1), 'b': 2}", "'a'", "x = {'b': 2}"),
        ("from m import a as c, b", "a as c", "from m import b"),
        ("from m import (\n    a,\n    b,\n)", "b", "from m import (\n    a,\n)"),
        ("from m import a, \\\n  b", "b", "from m import a"),
        ("import a\nx = 1", "a", "x = 1"),
        ("def f(a, /, b, *, c=1): pass", "b", "def f(a, /, *, c=1): pass"),
        ("x = a + b", "b", None),
    ],
)
def test_remove(source, target, expected):
    assert fixed(source, Remove(target)) == expected


@pytest.mark.parametrize(
    ("source", "owner", "code", "expected"),
    [
        ("x = ['a']", "[...", '"b"', "x = ['a', 'b']"),
        ("x = ()", "()", "b", "x = (b,)"),
        ("f(a, k=1)", "f(...", "b", "f(a, b, k=1)"),
        ("def f(a, **k):\n  !ls", "def...", "b=None", "def f(a, b=None, **k):\n  !ls"),
        ("@d\ndef f(a: int = 1): pass", "def...", "b", "@d\ndef f(b, a: int = 1): pass"),
        ("def f(\n  a,\n): pass", "def...", "**k", "def f(\n  a,\n  **k,\n): pass"),
        ("def f(**k): pass", "def...", "**more", None),
    ],
)
def test_append(source, owner, code, expected):
    assert fixed(source, Append(owner, code)) == expected


@pytest.mark.parametrize(
    "source",
    [
        "f(a=1, b=2, c=3)",
        "f( a=1 , b=2 , c=3 , )",
        "f(\n  a=1,\n  b=2,\n  c=3\n)",
        "f(  # 0\n  a=1,  # 1\n  # 2\n  b=2,\n  c=3,  # 3\n)",
        "f(a=1,  # 1\n  b=2,  # 2\n  c=3)",
        "f(a=1, b=2,\n  c=3)",
        "f(a=1\n  , b=2  # 1\n  , c=3\n)",
        "f(a=1,\n  b=2, c=3  # 1\n)",
    ],
)
def test_any_removals_and_additions_compose(source):
    for *drops, additions in itertools.product((0, 1), (0, 1), (0, 1), ("", "x", "xy")):
        dropped = list(itertools.compress(["a=1", "b=2", "c=3"], drops))
        intents = [*map(Remove, dropped), *(SetKeyword("f(...", name, "0") for name in additions)]
        result = fixed(source, *intents)
        kept = [name for name, drop in zip("abc", drops, strict=True) if not drop]
        assert result, intents
        assert [k.arg for k in ast.parse(result).body[0].value.keywords] == [*kept, *additions]
        assert result.count("#") == source.count("#")


def test_a_keyword_is_never_given_twice():
    assert fixed("f(a=1, b=2)", Rename("a=1", "b")) is None
    assert fixed("f(a=1, b=2)", Rename("a=1", "b"), Remove("b=2")) == "f(b=1)"
    assert fixed("f(a=1)", Rename("a=1", "b"), SetKeyword("f(...", "b", "2")) == "f(b=2)"
    assert fixed("f()", SetKeyword("f()", "a", "1"), SetKeyword("f()", "a", "2")) is None
    assert fixed("f()", SetKeyword("f()", "a", "1"), SetKeyword("f()", "a", "1")) == "f(a=1)"
