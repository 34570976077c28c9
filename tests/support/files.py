"""Putting files in a test's folder."""

import json


def write(folder, contents):
    """`contents` maps relative paths to bytes, to text, or to a value to store as JSON."""
    for name, content in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
