"""The examples on the rules' pages, and the further ones in tests/rules/TOPIC/RULE.md."""

import difflib
import re
from pathlib import Path
from typing import NamedTuple

from hflint import pages
from hflint.catalogue import all_rules
from hflint.source.document import Document
from hflint.source.lines import apply_edits
from tests.support.programs import analyse_in

_MARK = re.compile(r"[ \t]*# <-.*$", re.MULTILINE)
MAX_ROUNDS = 10


class Case(NamedTuple):
    rule: str
    example: pages.Example
    under: str
    name: str
    on_page: bool

    @property
    def is_correct(self):
        return "ok" in self.example.program.options

    @property
    def source(self):
        return _MARK.sub("", self.example.program.text)

    @property
    def marked_lines(self):
        return [
            at
            for at, line in enumerate(self.example.program.text.split("\n"))
            if _MARK.search(line)
        ]

    @property
    def files(self):
        return {block.options["file"]: block.text for block in self.example.files}

    @property
    def error(self):
        return self._for_target(self.example.errors)

    @property
    def diff(self):
        return self._for_target(self.example.diffs)

    def _for_target(self, blocks):
        return next((b for b in blocks if self.under in (b.targets or [self.under])), None)


def all_cases():
    texts = [(rule.name, "page", rule.page) for rule in all_rules()]
    for path in sorted(Path(__file__).parents[1].glob("rules/*/*.md")):
        texts.append((path.stem, "tests", path.read_text(encoding="utf-8")))
    return [
        Case(
            rule,
            example,
            under,
            f"{rule}-{origin}:{example.program.line}-v{under}",
            origin == "page",
        )
        for rule, origin, text in texts
        for example in pages.examples(text)
        for under in example.program.targets or pages.DEFAULT_TARGETS
    ]


def with_fix(folder, source, fix):
    return apply_edits(Document.script(str(folder / "main.py"), source), fix.edits).cells[0].text


def fixed(folder, source, under, rule):
    """After the preferred fix of each of the rule's findings."""
    for _ in range(MAX_ROUNDS):
        found = analyse_in(folder, source, under)[0].findings
        fixes = [fix for finding in found if finding.code == rule for fix in finding.fixes()]
        if not fixes:
            return source
        source = with_fix(folder, source, fixes[0])
    raise AssertionError(f"the fixes do not settle:\n{source}")


def changed_lines(before, after):
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm="")
    return "".join(f"{line}\n" for line in list(lines)[2:] if not line.startswith("@@"))


def patched(source, diff):
    """Apply a manual remedy: runs of `-`, `+` and context lines, parted by `@@` lines."""
    for hunk in re.split(r"(?m)^@@.*\n", diff):
        lines = hunk.splitlines(keepends=True)
        old = "".join(line[1:] or "\n" for line in lines if line[0] != "+")
        new = "".join(line[1:] or "\n" for line in lines if line[0] != "-")
        assert source.count(old) == 1, f"the diff must match exactly one place:\n{old}"
        source = source.replace(old, new)
    return source


def mended(folder, case):
    if case.diff and "manual" in case.diff.options:
        return patched(case.source, case.diff.text)
    return fixed(folder, case.source, case.under, case.rule)
