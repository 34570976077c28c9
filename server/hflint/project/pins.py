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
"""Those whose version hflint decides on."""

_LARGEST_FILE = 16_000_000
_MAX_INCLUDED_FILES = 32
_NAME = f"({'|'.join(LIBRARIES)})"
_SPECIFIER = r"[=<>!~]+ *[\w.*+]+(?: *, *[=<>!~]+ *[\w.*+]+)*"
_REQUIREMENT = rf"(?i:{_NAME})(?:\[[^\]]*\])? *\(?({_SPECIFIER})"
_PIP_INSTALL = r"(?m)^[ \t]*[!%]?(?:\S+ +-m +|uv +)?pip3? [^\n#]*?\binstall ([^\n#]*)"
_UPGRADE_FLAG = r"(?<!\S)(?:--upgrade|-[a-z]*U[a-z]*)(?!\S)"
_BARE_NAME = rf"(?<![\w.-]){_NAME}(?![\w-])"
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
# Each watched path costs every keystroke, so only the likeliest are watched before they exist.
_WATCHED_WHILE_ABSENT = ("requirements.txt", "uv.lock")


def project_pins(files: Files, folder: str) -> dict[str, tuple[VersionRange, str]]:
    """Each library's range and the file that sets it: the nearest, and a lock file first."""
    found: dict[str, tuple[VersionRange, str]] = {}
    for parent in project_folders(files, folder):
        for name in _FILES:
            path = os.path.join(parent, name)
            if name in _WATCHED_WHILE_ABSENT or os.path.exists(path):
                for library, allowed in _ranges(_read(files, path, set())).items():
                    found.setdefault(library, (allowed, name))
    return found


@lru_cache(64)
def cell_pins(text: str) -> dict[str, VersionRange | None]:
    """What the last `pip install` of each library leaves. None after an upgrade to any version."""
    joined = re.sub(r"\\\r?\n", " ", text)
    found: dict[str, VersionRange | None] = {}
    for command in re.findall(_PIP_INSTALL, joined):
        if re.search(_UPGRADE_FLAG, command):
            found.update(dict.fromkeys(re.findall(_BARE_NAME, command.lower())))
        for library, specifier in re.findall(rf"(?<![\w./-]){_REQUIREMENT}", command):
            found[library.lower()] = VersionRange.parse(specifier)
    return found


def _ranges(pairs: Iterable[tuple[str, str]]) -> dict[str, VersionRange]:
    """A library listed twice, as for two platforms, may have any version that either allows."""
    found: dict[str, VersionRange] = {}
    for name, specifier in pairs:
        library = name.lower()
        if library in LIBRARIES and (allowed := VersionRange.parse(specifier)):
            other = found.get(library, allowed)
            either = VersionRange(min(allowed.low, other.low), max(allowed.high, other.high))
            found[library] = allowed if allowed == other else either
    return found


def _read(files: Files, path: str, seen: set[str]) -> Iterator[tuple[str, str]]:
    """Each library and its specifier, here and in included files that were not yet `seen`."""
    if path in seen or len(seen) >= _MAX_INCLUDED_FILES:
        return
    seen.add(path)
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
        for other in included:
            yield from _read(files, os.path.join(os.path.dirname(path), other), seen)


def _of_pyproject(text: str) -> Iterator[tuple[str, str]]:
    if not any(library in text for library in LIBRARIES):
        return
    import tomllib

    try:
        settings = tomllib.loads(text)
    except (ValueError, RecursionError):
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
