import pytest

from hflint.insight.markdown import code, listing, prose, table


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("", "`''`"),
        (" padded", "`' padded'`"),
        ("\x1b[31m", r"`'\x1b[31m'`"),
        ("a``b", "``` a``b ```"),
        ("é😀", "`é😀`"),
        ("x" * 100, f"`{'x' * 59}…`"),
    ],
)
def test_a_name_is_one_code_span(name, expected):
    assert code(name) == expected


def test_a_sentence_keeps_its_code_and_loses_all_other_markup():
    sentence = "`a_b` is [x](command://y)\n<img> *z* _c_d_ `open"
    assert prose(sentence) == r"`a_b` is \[x\](command\://y) \<img\> \*z\* \_c_d\_ `open`"


def test_long_lists_and_tables_are_cut():
    assert listing(range(20)).endswith("`11` and 8 more")
    lines = table(["n"], [[str(n)] for n in range(1000)]).splitlines()
    assert (len(lines), lines[-1]) == (43, "| and 960 more |")
