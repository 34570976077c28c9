import pytest

from hflint.source.document import Position, Span, TextEdit
from hflint.source.lines import LineIndex, apply_edits, from_units, to_units
from tests.support.syntax import document


def edit(cell, start, end, content):
    return TextEdit(Span("train.ipynb", cell, Position(*start), Position(*end)), content)


def test_lines_end_at_lf_crlf_and_cr_only():
    index = LineIndex("a\r\nb\rc\u2028\fd\n")
    assert [index.line(number) for number in range(len(index))] == ["a", "b", "c\u2028\fd", ""]
    assert index.position(6) == (2, 1)
    assert [index.offset(Position(*at)) for at in ((2, 1), (0, 9), (9, 0))] == [6, 1, 10]


@pytest.mark.parametrize(("encoding", "units"), [("utf-8", 10), ("utf-16", 5), ("utf-32", 4)])
def test_columns_convert_both_ways(encoding, units):
    assert to_units("aé€😀b", 4, encoding) == units
    assert from_units("aé€😀b", units, encoding) == 4
    assert from_units("aé€😀b", 99, encoding) == 5


def test_edits_apply_to_their_own_cell_in_any_order():
    edits = [edit(2, (1, 0), (1, 1), "z"), edit(2, (0, 0), (0, 0), "y\n")]
    assert apply_edits(document(["a", "b\r\nc"]), edits) == document(["a", "y\nb\r\nz"])


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlap"):
        apply_edits(document(["abc"]), [edit(1, (0, 0), (0, 2), ""), edit(1, (0, 1), (0, 3), "")])
