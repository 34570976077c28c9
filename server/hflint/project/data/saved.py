"""Folders written by `save_to_disk`."""

import os

from hflint.facts import Table
from hflint.project.data import features
from hflint.project.files import Files
from hflint.project.json_files import as_list, read_object


def read_saved(files: Files, folder: str) -> Table | dict[str, Table] | None:
    index = read_object(files, os.path.join(folder, "dataset_dict.json"))
    if index is None:
        return _split(files, folder)
    splits = {}
    for name in map(str, as_list(index.get("splits"))):
        table = (
            _split(files, os.path.join(folder, name)) if name == os.path.basename(name) else None
        )
        if table is None:
            return None
        splits[name] = table
    return splits or None


def _split(files: Files, folder: str) -> Table | None:
    state = read_object(files, os.path.join(folder, "state.json"))
    info = read_object(files, os.path.join(folder, "dataset_info.json")) or {}
    columns = features.columns(info.get("features"))
    # A saved format comes back with the data, and changes what rows hold.
    if state is None or state.get("_format_type"):
        return None
    shown = as_list(state.get("_format_columns"))
    if shown and any(name not in shown for name in columns):
        return None
    # The row counts in the info are those from before any `filter` or `select`.
    return Table(columns, None) if columns else None
