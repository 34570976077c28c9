"""The last lines of the formats that people read."""

from collections import Counter

from hflint.cli.formats import Report
from hflint.cli.terminal import counted

_NOUNS = {"error": "error", "warning": "warning", "information": "note"}


def summary(report: Report) -> str:
    if not report.outcomes:
        return "No scripts or notebooks to check."
    severities = Counter[str](finding.severity for finding in report.findings)
    tally = [counted(severities[key], noun) for key, noun in _NOUNS.items() if key in severities]
    found = ", ".join(tally) or "no mistakes found"
    failed = sum(bool(outcome.problems) for outcome in report.outcomes)
    files = counted(len(report.outcomes) - failed, "file")
    trouble = f", and had trouble with {failed:,}" if failed else ""
    if report.fixed:
        fixes = counted(report.fixed, "fix", "fixes")
        return f"Checked {files}{trouble}: applied {fixes}, {', '.join(tally) or 'nothing'} left."
    return f"Checked {files}{trouble}: {found}."


def hints(report: Report) -> list[str]:
    preferred = [finding.fixes[0] for finding in report.findings if finding.fixes]
    safe = sum(fix.safe for fix in preferred)
    offers = [f"`--fix` mends {safe:,}"] if safe else []
    if len(preferred) > safe:
        offers.append(f"`--fix --unsafe-fixes` mends {len(preferred):,}")
    lines = ["; ".join(offers) + "."] if offers else []
    if report.findings:
        lines.append(f"`hflint rule {report.findings[0].code}` explains the rule.")
    if any(outcome.lacks_version for outcome in report.outcomes):
        lines.append(
            "The version of transformers is unknown; `--python` or `--target` turns on more checks."
        )
    return lines
