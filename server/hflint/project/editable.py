"""Where editable installs keep their source. Their hooks are read as text, never run."""

import ast
import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from hflint.project.files import Files


class Editables(NamedTuple):
    roots: tuple[str, ...]
    """Folders that `.pth` files add to the search path."""
    packages: Mapping[str, str]
    """Names that setuptools' finders map to a package's folder, or to a module without `.py`."""


def find_editables(files: Files, site_packages: tuple[str, ...]) -> Editables:
    return files.cached(("editables", site_packages), lambda: _find(files, site_packages))


def _find(files: Files, site_packages: tuple[str, ...]) -> Editables:
    roots: list[str] = []
    packages: dict[str, str] = {}
    for site in site_packages:
        for name in files.list(site):
            if name.endswith(".pth"):
                lines = files.small_text(os.path.join(site, name)).splitlines()
                paths = (line for line in lines if not re.match(r"#|import\s|\s*$", line))
                roots += (os.path.normpath(os.path.join(site, path.rstrip())) for path in paths)
            elif name.startswith("__editable__") and name.endswith("_finder.py"):
                packages.update(_mapping(files.small_text(os.path.join(site, name))))
    return Editables(tuple(roots), packages)


def _mapping(finder: str) -> dict[str, str]:
    found = re.search(r"^MAPPING\b[^=\n]*= *(\{.*\})", finder, re.MULTILINE)
    try:
        mapping = ast.literal_eval(found[1]) if found else None
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return {}
    if not isinstance(mapping, dict):
        return {}
    return {name: path for name, path in mapping.items() if isinstance(path, str)}
