"""Where huggingface_hub and datasets keep what they have downloaded."""

import os
import re
from typing import Literal

from hflint.project.files import Files


def is_repository_name(name: str) -> bool:
    return re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name, re.ASCII) is not None


def snapshot(files: Files, kind: Literal["models", "datasets"], name: str) -> str | None:
    """The folder of a cached repository's main branch."""
    hub = _variable("HF_HUB_CACHE") or _variable("HUGGINGFACE_HUB_CACHE") or _in_home("hub")
    repository = os.path.join(hub, "--".join([kind, *name.split("/")]))
    commit = (files.read(os.path.join(repository, "refs", "main"), 100) or b"").strip()
    if not commit.isalnum():
        return None
    return os.path.join(repository, "snapshots", commit.decode())


def absence_marks(snapshot_folder: str) -> str:
    """The folder with an empty file for each name that the Hub was found not to have."""
    snapshots, commit = os.path.split(snapshot_folder)
    return os.path.join(os.path.dirname(snapshots), ".no_exist", commit)


def prepared_datasets() -> str:
    return _variable("HF_DATASETS_CACHE") or _in_home("datasets")


def _in_home(name: str) -> str:
    caches = _variable("XDG_CACHE_HOME") or os.path.expanduser(os.path.join("~", ".cache"))
    return os.path.join(_variable("HF_HOME") or os.path.join(caches, "huggingface"), name)


def _variable(name: str) -> str:
    return os.path.expandvars(os.path.expanduser(os.environ.get(name, "")))
