import random

from lsprotocol import types

from hflint.lsp.buffer import Buffer, split_lines
from hflint.source.document import Position
from hflint.source.lines import LineIndex

PIECES = ["a", "bc", "😀", "\n", "\r", "\r\n", "\x0c", "\u2028"]


def test_any_edits_give_the_text_and_lines_of_a_fresh_buffer():
    chance = random.Random(1)

    def some_text(most):
        return "".join(chance.choices(PIECES, k=chance.randint(0, most)))

    for _ in range(500):
        text = some_text(8)
        buffer, changes = Buffer("untitled:a", 1, text), []
        for _ in range(3):
            ends = sorted(Position(chance.randint(0, 4), chance.randint(0, 4)) for _ in "se")
            start, end = map(LineIndex(text).offset, ends)
            new = some_text(3)
            text = text[:start] + new + text[end:]
            span = types.Range(*(types.Position(*position) for position in ends))
            changes.append(types.TextDocumentContentChangePartial(span, new))
        buffer = buffer.changed(2, changes, "utf-32")
        assert (buffer.text, buffer.lines) == (text, split_lines(text))
        assert len(buffer.lines) == len(LineIndex(text))
