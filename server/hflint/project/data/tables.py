"""Reads the start of a data file in the way that the program's own call would.

Each reader of text gets that start, whether it is the `whole` file, and the call's options.
"""

import codecs
from collections.abc import Callable, Mapping
from typing import Any

from hflint.facts import Reader, Table
from hflint.project.data import delimited, parquet, records
from hflint.project.data.columns import summarise
from hflint.project.files import Files

SAMPLE_BYTES = 256 << 10

_IRRELEVANT_OPTIONS = frozenset(
    {"cache_dir", "data_files", "download_mode", "engine", "keep_in_memory", "low_memory"}
    | {"memory_map", "newline", "num_proc", "save_infos", "split", "streaming", "token"}
    | {"trust_remote_code", "use_auth_token", "verification_mode"}
)
_DECODING_OPTIONS = frozenset({"encoding", "encoding_errors"})
_ARCHIVES = (".bz2", ".gz", ".tar", ".xz", ".zip", ".zst")

_TextReader = Callable[[str, bool, Mapping[str, Any]], Table | None]


def read_table(files: Files, path: str, reader: Reader) -> Table | None:
    options = {name: value for name, value in reader.options if name not in _IRRELEVANT_OPTIONS}
    if reader.format == "parquet":
        return parquet.read(files, path, reader.library, options)
    if (reader.library, reader.format) == ("pandas", "jsonl"):
        options.setdefault("lines", True)
    found = _READERS.get((reader.library, "json" if reader.format == "jsonl" else reader.format))
    if found is None or path.lower().endswith(_ARCHIVES):
        return None
    read, understood = found
    if not options.keys() <= understood | _DECODING_OPTIONS:
        return None
    sample = _sample(files, path, options.get("encoding"), options.get("encoding_errors"))
    return read(*sample, options) if sample else None


def read_text(files: Files, path: str) -> str | None:
    """As `open(path).read()` gives it, if it is small."""
    sample = _sample(files, path, None, None)
    return _with_newlines(sample[0]) if sample and sample[1] else None


def _sample(files: Files, path: str, encoding: Any, errors: Any) -> tuple[str, bool] | None:
    """The start of the file, and whether that is all of it."""
    data = files.read(path, SAMPLE_BYTES + 1)
    if data is None:
        return None
    whole = len(data) <= SAMPLE_BYTES
    try:
        # Unlike the incremental decoders, this refuses codecs that are not for text, such as zlib.
        b" ".decode(encoding or "utf-8", "ignore")
        decoder = codecs.getincrementaldecoder(encoding or "utf-8")(errors or "strict")
        text = decoder.decode(data, final=whole)
    except (LookupError, TypeError, ValueError):
        return None
    is_placeholder = text.startswith("version https://git-lfs")
    return None if "\0" in text or is_placeholder else (text, whole)


def _read_lines(text: str, whole: bool, options: Mapping[str, Any]) -> Table | None:
    lines = _with_newlines(text).split("\n")
    if not whole or not lines[-1]:
        lines.pop()
    if not lines or options.get("sample_by", "line") != "line":
        return None
    columns = {"text": summarise(lines, whole=whole)}
    return Table(columns, len(lines) if whole else None, sampled=not whole)


def _with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


# By library and format: the reader, and the options that it understands.
_READERS: Mapping[tuple[str, str], tuple[_TextReader, frozenset[str]]] = {
    ("csv", "csv"): (delimited.read_as_module, delimited.MODULE_OPTIONS),
    ("pandas", "csv"): (delimited.read_as_pandas, delimited.PANDAS_OPTIONS - {"column_names"}),
    ("pandas", "json"): (records.read_as_pandas, records.PANDAS_OPTIONS),
    ("datasets", "csv"): (
        delimited.read_as_pandas,
        delimited.PANDAS_OPTIONS - {"dtype", "index_col"},
    ),
    ("datasets", "json"): (records.read_as_datasets, records.DATASETS_OPTIONS),
    ("datasets", "text"): (_read_lines, frozenset({"sample_by"})),
}
