"""Reads the code cells of an .ipynb file, and writes them back without touching anything else."""

import codecs
import json
import re
from collections.abc import Iterator

from hflint.source.document import Cell, Document, SourceError

_SEPARATORS = re.compile(r"[\s,:]*")
_SOURCE_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_DECODER = json.JSONDecoder()


class StoredNotebook:
    def __init__(self, path: str, data: bytes) -> None:
        self._data = data
        try:
            notebook = json.loads(data.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise SourceError("the notebook is not valid UTF-8") from None
        except ValueError as error:
            raise SourceError(f"the notebook is not valid JSON: {error}") from None
        except RecursionError:
            raise SourceError("the notebook's JSON is nested too deeply") from None
        self.document = Document(path, tuple(_code_cells(notebook)))

    def encode(self, document: Document) -> bytes:
        old = dict(self.document.cells)
        changed = {number: text for number, text in document.cells if text != old[number]}
        if not changed:
            return self._data
        text = self._data.decode("utf-8-sig")
        cells_start, _ = _member(text, text.index("{"), "cells")
        pieces: list[str] = []
        done = 0
        for number, (cell_start, _) in enumerate(_values(text, cells_start), 1):
            if number in changed:
                start, end = _member(text, cell_start, "source")
                pieces += (text[done:start], _source(text[start:end], changed[number], text))
                done = end
        bom = codecs.BOM_UTF8 if self._data.startswith(codecs.BOM_UTF8) else b""
        return bom + ("".join(pieces) + text[done:]).encode()


def _code_cells(notebook: object) -> Iterator[Cell]:
    if not isinstance(notebook, dict):
        raise SourceError("the file is not a notebook: its JSON is not an object")
    if (version := notebook.get("nbformat", 4)) != 4:
        raise SourceError(f"the notebook has nbformat {version}, and only 4 is supported")
    cells = notebook.get("cells")
    if not isinstance(cells, list):
        raise SourceError('the file is not a notebook: it has no list of "cells"')
    language = _at(notebook, "metadata", "kernelspec", "language") or _at(
        notebook, "metadata", "language_info", "name"
    )
    if not _is_python(language):
        return
    for number, cell in enumerate(cells, 1):
        if not isinstance(cell, dict):
            raise SourceError(f"cell {number} is not an object")
        if cell.get("cell_type") != "code":
            continue
        source = cell.get("source")
        if isinstance(source, list) and all(isinstance(line, str) for line in source):
            source = "".join(source)
        if not isinstance(source, str):
            raise SourceError(f"the source of cell {number} is not text")
        if _is_python(_at(cell, "metadata", "vscode", "languageId")):
            yield Cell(number, source)


def _at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _is_python(language: object) -> bool:
    return not language or not isinstance(language, str) or "python" in language.lower()


def _values(text: str, opening: int) -> Iterator[tuple[int, int]]:
    """Where each element of a valid JSON array stands; for an object, keys and values by turns."""
    end = opening + 1
    while (gap := _SEPARATORS.match(text, end)) and text[gap.end()] not in "]}":
        _, end = _DECODER.raw_decode(text, gap.end())
        yield gap.end(), end


def _member(text: str, opening: int, name: str) -> tuple[int, int]:
    spans = list(_values(text, opening))
    keys = [json.loads(text[start:end]) for start, end in spans[::2]]
    return dict(zip(keys, spans[1::2], strict=True))[name]


def _source(old: str, code: str, notebook: str) -> str:
    """The JSON for a cell's new code, in the layout of its old JSON."""
    escapes = _Escapes(old, notebook)
    if old.startswith('"'):
        return escapes.literal(code)
    spans = list(_values(old, 0))
    known = {json.loads(old[start:end]): old[start:end] for start, end in spans}
    lines = [known.get(line) or escapes.literal(line) for line in _SOURCE_LINE.findall(code)]
    if not spans or not lines:
        return f"[{', '.join(lines)}]"
    opening, closing = old[: spans[0][0]], old[spans[-1][1] :]
    if len(spans) > 1:
        separator = old[spans[0][1] : spans[1][0]]
    else:
        separator = "," + (opening[1:] or (" " if '"cells": ' in notebook else ""))
    return opening + separator.join(lines) + closing


class _Escapes:
    """Writes each character as the cell wrote it: tools differ on `é`, `<` and `/`."""

    def __init__(self, old: str, notebook: str) -> None:
        self._only_ascii = notebook.isascii()
        spelled = {json.loads(f'"{escape}"'): escape for escape in _ESCAPE.findall(old)}
        self._spelled = {
            character: escape for character, escape in spelled.items() if character != "\\"
        }

    def literal(self, text: str) -> str:
        return '"' + "".join(self._spelled.get(c) or self._character(c) for c in text) + '"'

    def _character(self, character: str) -> str:
        escape = self._only_ascii or bool(_SURROGATE.match(character))
        return json.dumps(character, ensure_ascii=escape)[1:-1]
