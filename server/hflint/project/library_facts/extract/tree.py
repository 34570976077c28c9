"""The files of one library, in a folder or a wheel."""

import os
import zipfile
from collections import defaultdict
from typing import Protocol

_LARGEST_FILE = 8_000_000


class Tree(Protocol):
    """Paths start at the folder that holds the package, and use forward slashes."""

    def read(self, path: str) -> bytes | None: ...

    def list(self, folder: str) -> frozenset[str]: ...


class Folder:
    def __init__(self, root: str) -> None:
        self._root = root
        self._listings: dict[str, frozenset[str]] = {}

    def read(self, path: str) -> bytes | None:
        path = os.path.join(self._root, path)
        try:
            if not os.path.isfile(path):
                return None
            with open(path, "rb") as stream:
                return stream.read(_LARGEST_FILE)
        except OSError:
            return None

    def list(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            try:
                names = os.listdir(os.path.join(self._root, folder))
            except (OSError, ValueError):
                names = []
            self._listings[folder] = frozenset(names) - {"__pycache__"}
        return self._listings[folder]


class Wheel:
    def __init__(self, path: str) -> None:
        self._archive = zipfile.ZipFile(path)
        self._listings: dict[str, set[str]] = defaultdict(set)
        for member in self._archive.namelist():
            parts = member.rstrip("/").split("/")
            for depth, part in enumerate(parts):
                self._listings["/".join(parts[:depth])].add(part)

    def read(self, path: str) -> bytes | None:
        try:
            return self._archive.read(path)
        except KeyError:
            return None

    def list(self, folder: str) -> frozenset[str]:
        return frozenset(self._listings.get(folder, ()))
