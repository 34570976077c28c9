"""Tells, without parsing, whether a file can have anything to do with the modelled libraries."""

import os
import re
from collections.abc import Iterator

from hflint.project.environment import find_environment
from hflint.project.files import Files
from hflint.project.locations import Location
from hflint.project.modules import Modules
from hflint.project.sources import Sources
from hflint.source.document import Document

_LIBRARIES = (
    "transformers", "torch", "datasets", "peft", "trl", "accelerate", "evaluate", "unsloth",
    "tensorflow", "keras", "tf_keras", "lightning", "pytorch_lightning",
)  # fmt: skip
_IMPORT = r"\b(?:from[ \t]*(\.*)[ \t]*([\w.]*)[ \t]+)?import\b[ \t]*(\([^)]*|[^\n;]*)"

Import = tuple[str, int]
"""A module's name and the number of dots before it."""


class LibraryFilter:
    """It errs towards yes: what looks like an import counts, even in a string."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._sources = Sources(files)

    def reaches_a_library(self, document: Document, python: str | None) -> bool:
        """Itself, or through any chain of the user's own modules."""
        imports = _imports_unless_of_a_library("\n".join(cell.text for cell in document.cells))
        if imports is None:
            return True
        folder = os.path.dirname(document.path)
        modules = self._modules(folder, python)
        harmless: set[str] = self._files.cached(("harmless modules", folder, python), set)
        seen = {document.path}
        pending = [(document.path, imports)]
        for importer, imports in pending:
            for name, level in imports:
                module = modules.find(name, level, importer)
                if module is None or module.path in seen or module.path in harmless:
                    continue
                seen.add(module.path)
                further = _imports_unless_of_a_library(self._sources.text(module.path) or "")
                if further is None:
                    return True
                pending.append((module.path, further))
        harmless |= seen
        return False

    def _modules(self, folder: str, python: str | None) -> Modules:
        environment = find_environment(self._files, folder, python)
        site_packages = environment.site_packages if environment else ()
        return Modules(self._files, self._sources, Location.of(self._files, folder), site_packages)


def _imports_unless_of_a_library(text: str) -> list[Import] | None:
    """None at the first import of a modelled library, as the rest then does not matter."""
    found: list[Import] = []
    for name, level in _imports(text):
        if not level and name in _LIBRARIES:
            return None
        found.append((name, level))
    return found


def _imports(text: str) -> Iterator[Import]:
    """Each module that an import may run: its packages, and the names that may be submodules."""
    text = re.sub(r"\r\n?", "\n", text)
    text = re.sub(r"(?m)(?<=[\s,(])#.*|^#.*", "", text).replace("\\\n", " ")
    for match in re.finditer(_IMPORT, text):
        dots, package, names = match.groups("")
        if dots:
            yield "", len(dots)
        for name in ["", *re.findall(r"(?:^|[(,])\s*([\w.]+)", names)]:
            parts = [part for part in f"{package}.{name}".split(".") if part]
            for depth in range(1, len(parts) + 1):
                yield ".".join(parts[:depth]), len(dots)
