"""The text and syntax of imported modules. An editor's unsaved text wins over the disk."""

from hflint.project.files import Files
from hflint.source.document import Document
from hflint.source.parser import Parser
from hflint.source.stored import SourceError, decode
from hflint.source.syntax import Syntax

LARGEST_MODULE = 2 << 20
_KEPT_PARSES = 256


class Sources:
    def __init__(self, files: Files) -> None:
        self.buffers: dict[str, str] = {}
        self._files = files
        self._parsed: dict[str, tuple[str, Syntax]] = {}

    def exists(self, path: str) -> bool:
        return self._files.is_file(path) or path in self.buffers

    def text(self, path: str) -> str | None:
        if path in self.buffers:
            return self.buffers[path]
        return self._files.cached(("source", path), lambda: self._stored(path))

    def syntax(self, path: str) -> Syntax | None:
        text = self.text(path)
        if text is None:
            return None
        entry = self._parsed.pop(path, None)
        if entry is None or entry[0] != text:
            # A parser of its own, because other analyses may still hold the previous syntax.
            entry = (text, Parser().parse(Document.script(path, text)))
        self._parsed[path] = entry
        if len(self._parsed) > _KEPT_PARSES:
            del self._parsed[next(iter(self._parsed))]
        return entry[1]

    def _stored(self, path: str) -> str | None:
        data = self._files.read(path, LARGEST_MODULE + 1)
        if data is None or len(data) > LARGEST_MODULE:
            return None
        try:
            return decode(path, data).document.cells[0].text
        except SourceError:
            return None
