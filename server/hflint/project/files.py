"""Reads from disk that are bounded, and remembered so that a later change is noticed."""

import os
import stat
from collections.abc import Callable, Hashable, Iterable
from typing import BinaryIO, NamedTuple, TypeVar, cast

T = TypeVar("T")

_SMALL_FILE = 64_000


class Stamp(NamedTuple):
    """What differs after a file was written, replaced or given other permissions."""

    mode: int
    modified: int
    size: int
    inode: int


# A change of a folder's entries is noticed through `Files.list`, and only where it matters.
_FOLDER = Stamp(stat.S_IFDIR, 0, 0, 0)


def _stamp(path: str) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if stat.S_ISDIR(status.st_mode):
        return _FOLDER
    return Stamp(status.st_mode, status.st_mtime_ns, status.st_size, status.st_ino)


def unwatched_listing(path: str) -> tuple[str, ...]:
    """Sorted, and empty if the folder cannot be read."""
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
        self._stamps: dict[str, Stamp | None] = {}
        self._listings: dict[str, tuple[str, ...]] = {}
        self._derived: dict[Hashable, object] = {}

    def refresh(self) -> None:
        if any(_stamp(path) != seen for path, seen in self._stamps.items()) or any(
            unwatched_listing(path) != seen for path, seen in self._listings.items()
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

    def stamp(self, path: str) -> Stamp | None:
        """None if nothing is there."""
        if path not in self._stamps:
            self._stamps[path] = _stamp(path)
        return self._stamps[path]

    def exists(self, path: str) -> bool:
        return self.stamp(path) is not None

    def is_file(self, path: str) -> bool:
        """True for a regular file only: opening a pipe or a device could block for ever."""
        stamp = self.stamp(path)
        return stamp is not None and stat.S_ISREG(stamp.mode)

    def is_folder(self, path: str) -> bool:
        return self.stamp(path) is _FOLDER

    def list(self, folder: str) -> tuple[str, ...]:
        if folder not in self._listings:
            self._listings[folder] = unwatched_listing(folder)
        return self._listings[folder]

    def open(self, path: str) -> BinaryIO | None:
        if not self.is_file(path):
            return None
        try:
            return open(path, "rb")
        except OSError:
            return None

    def read(self, path: str, limit: int) -> bytes | None:
        """The first `limit` bytes. None unless it is a regular file that can be read."""
        stream = self.open(path)
        if stream is None:
            return None
        try:
            with stream:
                return stream.read(limit)
        except OSError:
            return None

    def small_text(self, path: str) -> str:
        """For a file of a few lines, such as pyvenv.cfg. Empty if it cannot be read."""
        return (self.read(path, _SMALL_FILE) or b"").decode("utf-8-sig", "replace")
