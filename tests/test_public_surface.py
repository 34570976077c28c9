"""Names that users have written into their settings, comments and programs. They only grow."""

from pathlib import Path

import hflint
from hflint.checker import listed_rules


def test_no_rule_is_renamed_or_missing_from_the_released_list():
    released = Path(__file__).with_name("released_rules.txt").read_text().split()
    assert sorted(rule.name for rule in listed_rules()) == released


def test_the_python_api_keeps_its_names():
    functions = {"check_path", "check_text"}
    classes = {"CheckError", "Edit", "Finding", "Fix", "Location", "Related"}
    assert functions | classes <= set(hflint.__all__)
    assert all(callable(getattr(hflint, name)) for name in functions | classes)
