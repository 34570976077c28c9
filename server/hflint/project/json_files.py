"""JSON files of any shape or state, read without raising."""

import json
from typing import Any

from hflint.project.files import Files

JsonObject = dict[str, Any]

_LIMIT = 8 << 20


def read_object(files: Files, path: str) -> JsonObject | None:
    value = parse(files.read(path, _LIMIT))
    return value if isinstance(value, dict) else None


def parse(data: bytes | str | None) -> Any:
    """None if it is not JSON."""
    if data is None:
        return None
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def as_object(value: object) -> JsonObject:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_string(value: object) -> str | None:
    return value if isinstance(value, str) else None


def as_count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None
