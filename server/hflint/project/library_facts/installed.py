"""The records of an installed release, extracted on demand and kept on disk."""

import contextlib
import hashlib
import json
import os
import zlib
from functools import cached_property
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hflint.project.library_facts.extract import Extractor
    from hflint.project.library_facts.extract.tree import Tree


class Extracted:
    """`place` is a wheel or the folder that holds the package.

    `identity` differs whenever the source does; without one, nothing is kept on disk.
    """

    def __init__(self, library: str, place: str, identity: str | None = None) -> None:
        self._library = library
        self._place = place
        self._identity = identity
        self._records: dict[tuple[str, str], Any] = {}

    def get(self, kind: str, name: str) -> Any:
        if (kind, name) not in self._records:
            self._records[kind, name] = self._load(kind, name)
        return self._records[kind, name]

    @cached_property
    def extractor(self) -> "Extractor":
        from hflint.project.library_facts.extract import Extractor
        from hflint.project.library_facts.extract.tree import Folder, Wheel

        place = self._place
        tree: Tree = Wheel(place) if place.endswith(".whl") else Folder(place)
        return Extractor(self._library, tree, self)

    def _load(self, kind: str, name: str) -> Any:
        if self._identity is None:
            return self.extractor.get(kind, name)
        # One file a record lets several processes share the cache without a lock.
        path = os.path.join(self._folder, _digest(f"{kind} {name}"))
        with contextlib.suppress(OSError, ValueError, zlib.error), open(path, "rb") as stream:
            # zlib's checksum turns any damage into an error.
            return json.loads(zlib.decompress(stream.read()))
        record = self.extractor.get(kind, name)
        with contextlib.suppress(OSError):
            os.makedirs(self._folder, exist_ok=True)
            partial = f"{path}.{os.getpid()}"
            with open(partial, "wb") as output:
                output.write(zlib.compress(json.dumps(record).encode(), 1))
            os.replace(partial, path)
        return record

    @cached_property
    def _folder(self) -> str:
        import platformdirs

        cache = os.environ.get("HFLINT_CACHE_DIR") or platformdirs.user_cache_dir("hflint")
        key = _digest(f"{self._place} {self._identity} {_extractor_checksum()}")
        return os.path.join(cache, "libraries", f"{self._library}-{key}")


def _extractor_checksum() -> int:
    """Records made by another edition of the extractor are not reused."""
    folder = os.path.join(os.path.dirname(__file__), "extract")
    checksum = 0
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py"):
            with open(os.path.join(folder, name), "rb") as stream:
                checksum = zlib.crc32(stream.read(), checksum)
    return checksum


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
