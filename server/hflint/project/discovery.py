"""Finds the scripts and notebooks under the paths that a user names."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from hflint.project.environment import project_folders
from hflint.project.files import Files

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_SUFFIXES = (".py", ".ipynb")
_SKIPPED = frozenset(
    {".git", ".hg", ".svn", ".ipynb_checkpoints", ".virtual_documents", "__pycache__"}
    | {".nox", ".pixi", ".tox", ".venv", "dist-packages", "node_modules", "site-packages"}
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
_LARGEST_IGNORE_FILE = 1_000_000


class _Ignored(NamedTuple):
    folder: str
    patterns: "GitIgnoreSpec"


def find_sources(
    paths: Iterable[str],
    is_excluded: Callable[[str, bool], bool],
    on_error: Callable[[OSError], None],
) -> list[str]:
    """Absolute paths, each file once. `is_excluded` gets a path and whether it is a folder.

    A named path counts even if Git ignores it, and whatever its suffix. Links to folders are
    followed only when named.
    """
    found: dict[str, str] = {}
    for named in map(os.path.abspath, paths):
        is_folder = os.path.isdir(named)
        if not is_excluded(named, is_folder):
            for path in _walk(named, is_excluded, on_error) if is_folder else [named]:
                found.setdefault(os.path.realpath(path), path)
    return sorted(found.values())


def _walk(
    top: str, is_excluded: Callable[[str, bool], bool], on_error: Callable[[OSError], None]
) -> Iterator[str]:
    files = Files()
    inherited = {top: _inherited(files, top)}
    for folder, folders, names in os.walk(top, onerror=on_error):
        ignored = inherited.pop(folder)
        if folder != top and not _ENVIRONMENT_MARKS.isdisjoint(folders + names):
            folders.clear()
            continue
        if ".git" in folders + names:
            ignored = _read(files, folder, os.path.join(".git", "info", "exclude"))
        if ".gitignore" in names:
            ignored = ignored + _read(files, folder, ".gitignore")
        for name in names:
            path = os.path.join(folder, name)
            is_source = name.lower().endswith(_SUFFIXES) and not name.startswith((".#", "._"))
            if is_source and not _is_ignored(ignored, path) and not is_excluded(path, False):
                yield path
        for name in folders:
            path = os.path.join(folder, name)
            if not (name in _SKIPPED or _is_ignored(ignored, path + os.sep)):
                inherited[path] = ignored
        below = (os.path.join(folder, name) for name in folders)
        folders[:] = [
            os.path.basename(path)
            for path in below
            if path in inherited and not is_excluded(path, True)
        ]


def _inherited(files: Files, top: str) -> list[_Ignored]:
    """What the folders above say, within one repository."""
    *_, root = above = list(project_folders(files, top))
    if files.stamp(os.path.join(root, ".git")) is None:
        return []
    ignored = _read(files, root, os.path.join(".git", "info", "exclude"))
    for folder in reversed(above[1:]):
        ignored += _read(files, folder, ".gitignore")
    return [] if top == root or _is_ignored(ignored, top + os.sep) else ignored


def _read(files: Files, folder: str, name: str) -> list[_Ignored]:
    content = files.read(os.path.join(folder, name), _LARGEST_IGNORE_FILE)
    if not content:
        return []
    from pathspec import GitIgnoreSpec

    valid = []
    for line in content.decode("utf-8-sig", "surrogateescape").splitlines():
        # Git passes over a malformed pattern.
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return [_Ignored(folder, GitIgnoreSpec.from_lines(valid))]


def _is_ignored(ignored: list[_Ignored], path: str) -> bool:
    for folder, patterns in reversed(ignored):
        verdict = patterns.check_file(path[len(folder) :].lstrip(os.sep)).include
        if verdict is not None:
            return verdict
    return False
