"""An array of findings, field for field as the Python API gives them."""

import json
from collections.abc import Iterator

from hflint.cli.formats import Report
from hflint.cli.terminal import Style


def lines(report: Report, style: Style) -> Iterator[str]:
    yield json.dumps([_plain(finding) for finding in report.findings], indent=2)


def _plain(value: object) -> object:
    if not isinstance(value, tuple):
        return value
    items = [_plain(item) for item in value]
    return dict(zip(value._fields, items, strict=True)) if hasattr(value, "_fields") else items
