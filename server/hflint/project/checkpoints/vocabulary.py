"""A tokenizer's vocabulary. Its files reach tens of MB, so `outline` only skims them."""

import json
import re
import zlib
from typing import NamedTuple

from hflint.project.checkpoints.folder import Folder
from hflint.project.json_files import JsonObject, as_count, as_list, as_object, parse

FILES = ("tokenizer.json", "vocab.txt", "vocab.json")

# The tokens at these ids identify a vocabulary. They lie past the special and reserved ones that
# fine-tuning renames, and before any that it adds.
_SAMPLE = range(2000, 2064)
# In bytes. Most vocabularies end within the first limit, so that is tried first.
_SHORT_SKIM, _LONG_SKIM = 1 << 20, 6 << 20
_WHOLE_LIMIT = 64 << 20
_SMALL_ENOUGH_TO_PARSE = 20_000
_LONGEST_SAMPLE = 10_000
_TAIL = 40
_SCORED_TOKEN = rb'\s*\[\s*"(?:[^"\\]++|\\.)*+"[^\]]*+\]\s*,'


class Outline(NamedTuple):
    fingerprint: str | None = None
    """A checksum of the tokens at the sampled ids."""
    size: int | None = None
    """Without the added tokens."""
    header: JsonObject | None = None
    """What precedes the vocabulary in tokenizer.json: `added_tokens`, `padding` and so on."""


def outline(folder: Folder) -> Outline:
    if folder.has("tokenizer.json"):
        return _skim_tokenizer(folder)
    if text := folder.read("vocab.txt", _LONG_SKIM):
        tokens = text.rstrip(b"\r\n").split(b"\n", _SAMPLE.stop)
        sample = tokens[_SAMPLE.start : _SAMPLE.stop] if len(tokens) > _SAMPLE.stop else tokens
        size = text.count(b"\n") + (not text.endswith(b"\n"))
        return Outline(
            _fingerprint([token.rstrip(b"\r").decode(errors="replace") for token in sample]),
            size if len(text) < _LONG_SKIM else None,
        )
    if text := folder.read("vocab.json", _LONG_SKIM):
        return _skim_mapping(text, 0, text.rfind(b"}") if len(text) < _LONG_SKIM else -1)
    return Outline()


def all_tokens(folder: Folder) -> frozenset[str] | None:
    """Parses the whole vocabulary."""
    header: JsonObject = {}
    if folder.has("tokenizer.json"):
        header = as_object(parse(folder.read("tokenizer.json", _WHOLE_LIMIT)))
        vocabulary = as_object(header.get("model")).get("vocab")
        tokens = [*as_object(vocabulary), *_scored_tokens(vocabulary)]
    elif text := folder.read("vocab.txt", _WHOLE_LIMIT):
        tokens = text.decode(errors="replace").replace("\r\n", "\n").rstrip("\n").split("\n")
    else:
        tokens = list(as_object(parse(folder.read("vocab.json", _WHOLE_LIMIT))))
    added = added_tokens(folder, folder.json("tokenizer_config.json") or {}, header)
    return frozenset([*tokens, *added]) if tokens and added is not None else None


def added_tokens(folder: Folder, settings: JsonObject, header: JsonObject) -> dict[str, int] | None:
    """With their ids, from the three files that may list them. None if one of those is damaged."""
    listed = folder.json("added_tokens.json")
    if listed is None and folder.has("added_tokens.json"):
        return None
    pairs = list((listed or {}).items())
    for entry in map(as_object, as_list(header.get("added_tokens"))):
        pairs.append((entry.get("content", ""), entry.get("id")))
    for key, entry in as_object(settings.get("added_tokens_decoder")).items():
        if key.isdecimal() and len(key) < 10:
            pairs.append((as_object(entry).get("content", ""), int(key)))
    return {
        token: index
        for token, index in pairs
        if isinstance(token, str) and as_count(index) is not None
    }


def _skim_tokenizer(folder: Folder) -> Outline:
    found = Outline()
    for limit in (_SHORT_SKIM, _LONG_SKIM):
        text = folder.read("tokenizer.json", limit) or b""
        found = _skim_start(text, whole=len(text) < limit and _ends_properly(text))
        if found.size is not None or len(text) < limit:
            break
    return found


def _ends_properly(text: bytes) -> bool:
    """A download that was cut short does not close the vocabulary, the model and the file."""
    return b"".join(text[-_TAIL:].split()).endswith((b"}}}", b"]}}"))


def _skim_start(text: bytes, *, whole: bool) -> Outline:
    model = re.search(rb'"model"\s*:\s*\{', text)
    opening = model and re.compile(rb'"vocab"\s*:\s*([\[{])').search(text, model.end())
    if not model or not opening:
        return Outline()
    header = as_object(parse(text[: model.end()] + b"}}"))
    start = opening.start(1)
    if opening[1] == b"[":
        return _skim_scores(text, start, whole=whole)._replace(header=header)
    # A BPE's merges follow its vocabulary; in the other kinds the vocabulary comes last.
    merges = re.compile(rb'"merges"\s*:\s*\[').search(text, start)
    if merges:
        end = text.rfind(b"}", start, merges.start())
    else:
        end = len(text.rstrip(b"} \r\n\t")) if whole else -1
    return _skim_mapping(text, start, end)._replace(header=header)


def _skim_mapping(text: bytes, start: int, end: int) -> Outline:
    """For `{"token": id, ...}`, which closes at `end`, or past the text if that is negative."""
    if 0 <= end - start < _SMALL_ENOUGH_TO_PARSE:
        ids = as_object(parse(text[start:end] + b"}"))
        if 0 < len(ids) <= _SAMPLE.stop and all(type(index) is int for index in ids.values()):
            return Outline(_fingerprint(sorted(ids, key=ids.__getitem__)), len(ids))
    before = _entry_end(_SAMPLE.start - 1).search(text, start)
    last = before and _entry_end(_SAMPLE[-1]).search(
        text, before.end(), before.end() + _LONGEST_SAMPLE
    )
    if not before or not last:
        return Outline()
    sample = as_object(parse(b"{" + text[before.end() : last.end() - 1] + b"}"))
    if list(sample.values()) != list(_SAMPLE):
        return Outline()
    # The sample shows that the entries are in the order of their ids.
    highest = re.search(rb":\s*(\d{1,9})\s*\Z", text[max(end - _TAIL, 0) : max(end, 0)])
    return Outline(_fingerprint(list(sample)), int(highest[1]) + 1 if highest else None)


def _entry_end(token_id: int) -> re.Pattern[bytes]:
    return re.compile(rb'":\s*%d\s*,' % token_id)


def _skim_scores(text: bytes, start: int, *, whole: bool) -> Outline:
    """For `[["token", score], ...]`."""
    pattern = rb"\[(?:%b){%d}((?:%b){%d})"
    found = re.compile(pattern % (_SCORED_TOKEN, _SAMPLE.start, _SCORED_TOKEN, len(_SAMPLE))).match(
        text, start
    )
    sample = _scored_tokens(parse(b"[" + found[1][:-1] + b"]")) if found else []
    # No string holds a raw newline, so in an indented file the entries can be counted by it.
    indent = re.compile(rb"\r?(\n +\[)").match(text, start + 1)
    size = text.count(indent[1], start) if indent and whole else None
    return Outline(_fingerprint(sample) if sample else None, size)


def _scored_tokens(entries: object) -> list[str]:
    return [pair[0] for pair in as_list(entries) if as_list(pair) and isinstance(pair[0], str)]


def _fingerprint(tokens: list[str]) -> str:
    return f"{zlib.crc32(json.dumps(tokens).encode()):08x}"
