"""Spans of the analysis as addresses and ranges of the editor."""

from collections.abc import Callable, Iterable
from pathlib import Path

from lsprotocol import types

from hflint.lsp.buffer import Buffer
from hflint.lsp.documents import Snapshot
from hflint.source.document import Position, Span, TextEdit
from hflint.source.lines import Encoding, to_units


class Places:
    def __init__(
        self, snapshot: Snapshot, encoding: Encoding, module: Callable[[str], Buffer | None]
    ) -> None:
        """`module` gives the text of another file, which a trace may pass through."""
        self.snapshot = snapshot
        self.encoding = encoding
        self._module = module

    def location(self, span: Span) -> types.Location:
        buffer = self._buffer(span)
        return types.Location(buffer.uri, self._range(buffer, span))

    def range(self, span: Span) -> types.Range:
        return self._range(self._buffer(span), span)

    def workspace_edit(self, edits: Iterable[TextEdit], *, versioned: bool) -> types.WorkspaceEdit:
        """A versioned edit is refused by the editor if the text has changed since."""
        by_buffer: dict[Buffer, list[types.TextEdit]] = {}
        for span, content in edits:
            edit = types.TextEdit(self.range(span), content)
            by_buffer.setdefault(self._buffer(span), []).append(edit)
        if not versioned:
            return types.WorkspaceEdit(changes={b.uri: found for b, found in by_buffer.items()})
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version), found
                )
                for buffer, found in by_buffer.items()
            ]
        )

    def _buffer(self, span: Span) -> Buffer:
        if span.path == self.snapshot.path:
            return self.snapshot.buffers[span.cell]
        return self._module(span.path) or Buffer(Path(span.path).as_uri(), 0, "")

    def _range(self, buffer: Buffer, span: Span) -> types.Range:
        return types.Range(self._position(buffer, span.start), self._position(buffer, span.end))

    def _position(self, buffer: Buffer, position: Position) -> types.Position:
        line, column = position
        if not buffer.text.isascii():
            column = to_units(buffer.line(line), column, self.encoding)
        return types.Position(line, column)
