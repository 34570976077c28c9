"""Reads from disk that are bounded, and remembered so that a later change is noticed."""

import os
import stat
from collections.abc import Callable, Hashable, Iterable
from typing import BinaryIO, TypeVar, cast

T = TypeVar("T")
Stamp = tuple[int, int, int, int] | None


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if stat.S_ISDIR(status.st_mode):
        return (stat.S_IFDIR, 0, 0, 0)
    return (stat.S_IFMT(status.st_mode), status.st_mtime_ns, status.st_size, status.st_ino)


def _listing(path: str) -> tuple[str, ...]:
    try:
        return tuple(sorted(os.listdir(path)))
    except (OSError, ValueError):
        return ()


class Files:
    """Every path that was asked about is watched, absent ones too.

    `refresh` drops all that was derived from the disk as soon as one of them differs.
    """

    def __init__(self) -> None:
        self.generation = 0
        self._stamps: dict[str, Stamp] = {}
        self._listings: dict[str, tuple[str, ...]] = {}
        self._derived: dict[Hashable, object] = {}

    def refresh(self) -> None:
        if any(_stamp(path) != seen for path, seen in self._stamps.items()) or any(
            _listing(path) != seen for path, seen in self._listings.items()
        ):
            self.invalidate()

    def invalidate(self) -> None:
        self.generation += 1
        self._stamps.clear()
        self._listings.clear()
        self._derived.clear()

    def watched(self) -> Iterable[str]:
        return self._stamps.keys()

    def cached(self, key: Hashable, derive: Callable[[], T]) -> T:
        if key not in self._derived:
            self._derived[key] = derive()
        return cast(T, self._derived[key])

    def stamp(self, path: str) -> Stamp:
        if path not in self._stamps:
            self._stamps[path] = _stamp(path)
        return self._stamps[path]

    def is_file(self, path: str) -> bool:
        """True for a regular file only: opening a pipe or a device could block for ever."""
        stamp = self.stamp(path)
        return stamp is not None and stamp[0] == stat.S_IFREG

    def is_folder(self, path: str) -> bool:
        stamp = self.stamp(path)
        return stamp is not None and stamp[0] == stat.S_IFDIR

    def list(self, folder: str) -> tuple[str, ...]:
        if folder not in self._listings:
            self._listings[folder] = _listing(folder)
        return self._listings[folder]

    def open(self, path: str) -> BinaryIO | None:
        if not self.is_file(path):
            return None
        try:
            return open(path, "rb")
        except OSError:
            return None

    def read(self, path: str, limit: int) -> bytes | None:
        """The first `limit` bytes."""
        stream = self.open(path)
        if stream is None:
            return None
        try:
            with stream:
                return stream.read(limit)
        except OSError:
            return None
