"""`--diff`: what the fixes would change."""

import difflib
import io
import os
import sys
from collections.abc import Iterator

from hflint.cli.formats import Report
from hflint.cli.terminal import Style, counted, harmless, shown_code
from hflint.runner import Change
from hflint.source.stored import decode

_ROLES = {"+++": "bold", "---": "bold", "@@": "note", "+": "added", "-": "removed"}


def print_diff(report: Report) -> None:
    """In a pipe, the diff of a script holds its exact bytes, so that `patch -p0` applies it."""
    style = Style.of(sys.stdout)
    changes = [(outcome.filename, outcome.change) for outcome in report.outcomes if outcome.change]
    for filename, change in changes:
        for line in _diff(filename, change):
            if style.colour or sys.stdout.isatty():
                print(_painted(line.decode(errors="replace").rstrip("\r\n"), style))
            else:
                sys.stdout.buffer.write(line)
    sys.stdout.flush()
    fixes, files = counted(report.fixed, "fix", "fixes"), counted(len(changes), "file")
    print(f"Would apply {fixes} to {files}." if changes else "Nothing to fix.", file=sys.stderr)


def _diff(filename: str, change: Change) -> Iterator[bytes]:
    name = harmless(filename)
    if not filename.lower().endswith(".ipynb"):
        yield from _unified(name, change.before, change.after)
        return
    before, after = (decode(filename, data).document for data in (change.before, change.after))
    for old, new in zip(before.cells, after.cells, strict=True):
        texts = (cell.text.removesuffix("\n") + "\n" for cell in (old, new))
        yield from _unified(
            f"{name}:cell {old.number}", *(t.encode(errors="replace") for t in texts)
        )


def _unified(name: str, before: bytes, after: bytes) -> Iterator[bytes]:
    # The tab tells `patch` where a name with spaces ends.
    label = os.fsencode(f"{name}\t" if " " in name else name)
    old, new = io.BytesIO(before).readlines(), io.BytesIO(after).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, old, new, label, label):
        if line.endswith(b"\n"):
            yield line
        else:
            yield from (line + b"\n", b"\\ No newline at end of file\n")


def _painted(line: str, style: Style) -> str:
    role = next((role for start, role in _ROLES.items() if line.startswith(start)), None)
    return style.paint(role, shown_code(line)) if role else shown_code(line)
