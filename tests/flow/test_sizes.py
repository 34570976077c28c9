"""What is known of the lengths of lists."""

import ast

import pytest

from hflint.flow.sizes import Size
from hflint.flow.trace import assumption
from tests.support.programs import infer

PRELUDE = "from elsewhere import count, start, text\nwords = ['a', 'b', 'c']\n"


@pytest.mark.parametrize(
    ("code", "repeats"),
    [
        ("[text] * count", True),
        ("[text for _ in range(count)]", True),
        ("[text, 'a'] * count", False),
        ("[text[at] for at in range(count)]", False),
    ],
)
def test_copies_of_one_value(code, repeats):
    assert infer(PRELUDE + code).repeats is repeats


def test_a_window_is_no_longer_than_its_width():
    assert infer(PRELUDE + "words[start : start + 1]").size.high == 1
    assert infer(PRELUDE + "words[start : count + 1]").size.high == 3


def test_rows_with_different_estimates_are_assumed_to_differ():
    doubt = assumption(ast.Pass(), "the rows differ")
    short, long = (Size(n, 99, False, n, shorter_if=doubt) for n in (2, 9))
    both = short.merged(long, rows=True)
    assert (both.varies, both.trace) == (True, doubt)
    assert short.merged(short._replace(high=50), rows=True).varies is None
    assert short.merged(long, rows=False).varies is False
