"""The versions that a project's files, or a notebook's `pip install` lines, ask for."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from hflint.project.environment import project_folders
from hflint.project.files import Files
from hflint.project.version_range import VersionRange

LIBRARIES = ("transformers", "datasets", "trl", "peft")
Pins = dict[str, VersionRange]

_LARGEST_FILE = 16_000_000
_MAX_INCLUDES = 4
_NAME = f"({'|'.join(LIBRARIES)})"
_SPECIFIER = r"[=<>!~]+ *[\w.*+]+(?: *, *[=<>!~]+ *[\w.*+]+)*"
_REQUIREMENT = rf"(?i:{_NAME})(?:\[[^\]]*\])? *\(?({_SPECIFIER})"
_FILES = (
    "uv.lock",
    "poetry.lock",
    "pdm.lock",
    "pylock.toml",
    "Pipfile.lock",
    "requirements.txt",
    "pyproject.toml",
    "environment.yml",
    "environment.yaml",
)
_WATCHED_WHILE_ABSENT = ("requirements.txt", "uv.lock")


def project_pins(files: Files, folder: str) -> dict[str, tuple[VersionRange, str]]:
    """Each library's range and the file that sets it: the nearest, and a lock file first."""
    found: dict[str, tuple[VersionRange, str]] = {}
    for parent in project_folders(files, folder):
        for name in _FILES:
            path = os.path.join(parent, name)
            if name in _WATCHED_WHILE_ABSENT or os.path.exists(path):
                for library, allowed in _agreed(_read(files, path)).items():
                    found.setdefault(library, (allowed, name))
    return found


@lru_cache(64)
def cell_pins(text: str) -> Pins:
    """A later `pip install` replaces what an earlier one installed."""
    joined = re.sub(r"\\\r?\n", " ", text)
    commands = re.findall(
        r"(?m)^[ \t]*[!%]?(?:\S+ +-m +|uv +)?pip3? [^\n#]*?install ([^\n#]*)", joined
    )
    pairs = re.findall(rf"(?<![\w./-]){_REQUIREMENT}", " ".join(commands))
    parsed = ((library.lower(), VersionRange.parse(specifier)) for library, specifier in pairs)
    return {library: allowed for library, allowed in parsed if allowed}


def _agreed(pairs: Iterable[tuple[str, str]]) -> Pins:
    """A library listed twice, as for two platforms, may have any version that either allows."""
    found: Pins = {}
    for name, specifier in pairs:
        library = name.lower()
        if library in LIBRARIES and (allowed := VersionRange.parse(specifier)):
            other = found.get(library, allowed)
            either = VersionRange(min(allowed.low, other.low), max(allowed.high, other.high))
            found[library] = allowed if allowed == other else either
    return found


def _read(files: Files, path: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    text = _decode(files.read(path, _LARGEST_FILE) or b"")
    name = os.path.basename(path)
    if not text:
        return
    if name == "pyproject.toml":
        yield from _of_pyproject(text)
    elif name == "Pipfile.lock":
        yield from re.findall(rf'"{_NAME}": *\{{[^{{}}]*?"version": *"([^"]+)"', text)
    elif name.endswith((".lock", ".toml")):
        # Lock files reach megabytes, and parsing one as TOML would take a second.
        yield from re.findall(rf'\nname = "{_NAME}"\r?\nversion = "([^"]+)"', text)
    else:
        yield from _requirements(line.strip().removeprefix("- ") for line in text.splitlines())
        included = re.findall(r"(?m)^(?:-r|-c|--requirement|--constraint)[ =]+(\S+)", text)
        for other in included if depth < _MAX_INCLUDES else ():
            yield from _read(files, os.path.join(os.path.dirname(path), other), depth + 1)


def _of_pyproject(text: str) -> Iterator[tuple[str, str]]:
    if not any(library in text for library in LIBRARIES):
        return
    import tomllib

    try:
        settings = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return
    required = _at(settings, "project", "dependencies")
    yield from _requirements(map(str, required if isinstance(required, list) else ()))
    for library in LIBRARIES:
        entry = _at(settings, "tool", "poetry", "dependencies", library)
        if isinstance(specifier := _at(entry, "version") or entry, str):
            yield library, specifier


def _at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _requirements(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    matches = (re.match(_REQUIREMENT, line) for line in lines)
    return ((match[1], match[2]) for match in matches if match)


def _decode(content: bytes) -> str:
    # PowerShell writes `pip freeze > requirements.txt` as UTF-16.
    wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return content.decode("utf-16" if wide else "utf-8-sig", "replace")
