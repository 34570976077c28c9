"""Workflow commands, which GitHub Actions shows as annotations."""

from collections.abc import Iterator

from hflint.cli.formats import Report, place
from hflint.cli.terminal import Style, harmless
from hflint.results import Finding, Related

_COMMANDS = {"error": "error", "warning": "warning", "information": "notice"}


def lines(report: Report, style: Style) -> Iterator[str]:
    for finding in report.findings:
        properties = ",".join(f"{key}={_property(str(v))}" for key, v in _where(finding).items())
        # The log shows only the message, so that must name the place too.
        items: list[Finding | Related] = [finding, *finding.related]
        text = [f"{place(item)}: {harmless(item.message)}" for item in items]
        yield f"::{_COMMANDS[finding.severity]} {properties}::{'%0A'.join(map(_data, text))}"


def _where(finding: Finding) -> dict[str, object]:
    where: dict[str, object] = {"title": f"hflint ({finding.code})", "file": finding.filename}
    start, end = finding.location, finding.end_location
    # A row of a cell is not a line of the notebook's file.
    if finding.cell is None:
        where |= {"line": start.row, "endLine": end.row}
        if start.row == end.row:
            where |= {"col": start.column, "endColumn": end.column}
    return where


def _data(text: str) -> str:
    return text.replace("%", "%25")


def _property(text: str) -> str:
    return _data(harmless(text)).replace(":", "%3A").replace(",", "%2C")
