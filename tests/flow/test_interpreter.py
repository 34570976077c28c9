"""The values that plain Python programs are inferred to have."""

import pytest

from hflint.flow.events import KeyMissing, LimitReached, Misused
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Const
from hflint.flow.sequences import Seq
from hflint.flow.trace import assumptions
from tests.support.programs import events, infer

UNSURE = "<not constant>"


def plain(value):
    if isinstance(value, Const):
        return value.value
    if isinstance(value, Seq) and value.is_exact:
        return [plain(item) for item in value.items]
    if isinstance(value, Dict) and value.fields.exact:
        return {name: plain(entry.value) for name, entry in value.fields.items()}
    return UNSURE


KNOWN = {
    "arithmetic": "2 ** 3 + len('abc') - 1",
    "text": "n = 'a/b'\nf\"{n.split('/')[-1]}-{1 + 1}\".upper() + '{}{x}'.format(1, x='y')",
    "alias": "a = {}\nb = a\nb['k'] = 1\na",
    "helper changes its argument": "def f(d):\n    d.update(x=1)\nd = {'y': 2}\nf(d)\nd",
    "closure reads late": "def outer():\n    def inner():\n        return n\n    n = 3\n    return inner\nouter()()",
    "global": "n = 1\ndef f():\n    global n\n    n = 2\nf()\nn",
    "nonlocal": "def f():\n    n = 1\n    def g():\n        nonlocal n\n        n += 1\n    g()\n    return n\nf()",
    "parameters": "def f(a, b=2, *c, d, **e):\n    return [a, b, list(c), d, e]\nf(*[1, 3, 4], **{'d': 5, 'z': 6})",
    "early return": "def f(x):\n    if x > 1:\n        return 'big'\n    return 'small'\n[f(2), f(0)]",
    "unpacking": "a, *b, (c, d) = 1, 2, 3, (4, 5)\n[a, b, c, d]",
    "comprehensions": "d = {'a': 1, 'b': 2}\n{k: [v * n for n in (1, 2)] for k, v in d.items() if k != 'a'}",
    "unrolled loop": "d = {}\nfor i, k in enumerate(['a', 'b', 'c']):\n    if k == 'b':\n        continue\n    d[k] = i\nd",
    "break": "for k in ['a', 'b', 'c']:\n    if k == 'b':\n        break\nk",
    "inheritance": (
        "class A:\n    n = 1\n    def __init__(self, x):\n        self.x = x\n"
        "    @property\n    def both(self):\n        return [self.x, self.n]\n"
        "class B(A):\n    n = 2\n    def __init__(self):\n        super().__init__(5)\nB().both"
    ),
    "dataclass": (
        "from dataclasses import dataclass, field\n@dataclass\nclass C:\n    a: int\n    b: int = 2\n"
        "    c: list = field(default_factory=list)\n    def __post_init__(self):\n"
        "        self.c.append(self.a)\nc = C(1)\n[c.a, c.b, c.c]"
    ),
    "decorator": (
        "import functools\ndef twice(f):\n    @functools.wraps(f)\n    def wrapper(*a, **k):\n"
        "        return 2 * f(*a, **k)\n    return wrapper\n@twice\n@twice\ndef one(x):\n    return x\none(3)"
    ),
    "partial": "from functools import partial\npartial(lambda a, b: a - b, b=1)(5)",
    "match": "match 'b':\n    case 'a':\n        n = 1\n    case 'b':\n        n = 2\nn",
    "isinstance": "[isinstance(x, (list, str)) for x in ([], 'a', 1, {})]",
}  # fmt: skip


@pytest.mark.parametrize("source", KNOWN.values(), ids=KNOWN)
def test_agrees_with_python(source):
    setup, _, last = source.rpartition("\n")
    namespace = {"__name__": __name__}
    exec(setup, namespace)
    assert plain(infer(source)) == eval(last, namespace)


UNDECIDED = {
    "branches differ": "x = 1 if flag else 2\nx",
    "unknown code": "d = {'a': 1}\nmystery(d)\nd",
    "unknown code, nested": "d = {'a': 1}\nmystery([d])\nd",
    "unknown method": "d = {'a': 1}\nmystery.register(key=d)\nd",
    "callback": "d = {}\ndef f():\n    d['a'] = 1\nmystery(f)\nd",
    "unknown decorator": "d = {}\n@mystery\ndef f():\n    d['a'] = 1\nf()\nd",
    "broken line": "d = {'a': 1}\nd[(\nd",
    "counter": "n = 0\nfor _ in things:\n    n += 1\nn",
    "while": "n = 0\nwhile n < 5:\n    n += 1\nn",
    "exception": "try:\n    n = 1\n    risky()\n    n = 2\nexcept OSError:\n    pass\nn",
    "recursion": "def f(n):\n    return f(n - 1) if n else 0\nf(3)",
    "huge text": "'a' * 10**10",
    "a default prunes no branch": (
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--big', action='store_true')\n"
        "n = 2 if p.parse_args().big else 1\nn"
    ),
}  # fmt: skip


@pytest.mark.parametrize("source", UNDECIDED.values(), ids=UNDECIDED)
def test_claims_nothing(source):
    assert plain(infer(source)) == UNSURE


def test_two_tests_of_one_flag_agree():
    source = "x = 1 if args.go else None\nif args.go:\n    y = x\nelse:\n    y = 1\ny"
    assert plain(infer(source)) == 1


def test_a_default_is_assumed():
    value = infer("""
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("-n", "--max-len", type=int, default=8)
        parser.parse_args().max_len * 2
    """)
    assert value.value == 16
    assert [step.note for step in assumptions(value.trace)] == ["`--max-len` keeps its default 8"]


def test_harmless_calls_keep_facts():
    source = "import json, logging\nd = {'a': 1}\nprint(d)\nlogging.getLogger().info(d)\njson.dumps(d)\nd"
    assert plain(infer(source)) == {"a": 1}


def test_the_first_pass_of_a_loop_is_not_taken_for_all():
    source = "best = None\nfor x in xs:\n    if x.first:\n        best = [x]\n    else:\n        best.append(x)"
    assert events(source, Misused) == []


def test_functions_and_methods_that_nothing_calls_are_analysed():
    source = "def f():\n    {}['a']\nclass C:\n    def g(self):\n        {}['b']"
    assert sorted(event.key.value for event in events(source, KeyMissing)) == ["a", "b"]


def test_an_uncalled_function_may_run_after_any_other():
    source = "d = {}\ndef fill():\n    d['a'] = 1\ndef use():\n    return d['a']"
    assert events(source, KeyMissing) == []


def test_a_broken_line_costs_only_what_it_mentions():
    assert plain(infer("d = {'a': 1}\ne = {'b': 2}\nx = f(d,\nprint(1)\ne")) == {"b": 2}


def test_modules_reexports_and_cycles():
    files = {
        "pkg/__init__.py": "from .deep import *\nfrom . import other",
        "pkg/deep.py": "import pkg\nVALUE = 1\ndef double(x):\n    return 2 * x",
        "pkg/other.py": "from .deep import VALUE as ONE",
    }
    source = "import pkg\nfrom pkg import double\n[double(pkg.VALUE), pkg.other.ONE]"
    assert plain(infer(source, files=files)) == [2, 1]


def test_fifty_nested_branches_end():
    lines = [f"{' ' * depth}if f({depth}):\n{' ' * depth} n = {depth}" for depth in range(50)]
    assert plain(infer("\n".join(["k = 7", *lines, "k"]))) == 7


def test_a_call_tree_that_explodes_is_cut_and_says_so():
    levels = [f"def f{n}():\n" + f"    f{n + 1}()\n" * 4 for n in range(12)]
    assert events("".join(levels) + "f0()", LimitReached)
