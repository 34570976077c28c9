"""`hflint rule`, and the generator of docs/rules/."""

import pytest

from hflint import pages
from hflint.checker import listed_rules
from hflint.cli import rule_docs
from hflint.cli.lookup import explaining
from hflint.rule import Rule
from tests.support.command import RULE

ERRORS = {
    "length": "ValueError: expected sequence of length 7 at dim 1 (got 5)",
    "column": "ValueError: Column name txt not in the dataset. Current columns: ['text', 'label']",
    "lists": "AttributeError: 'list' object has no attribute 'size'",
    "loss": "AttributeError: 'NoneType' object has no attribute 'backward'",
    "keras": "'TF...' has no `to`",
    "bare": "KeyError",
    "key": "KeyError: 'eval_loss'",
}
RULES = [Rule(name, f"Summary.\n\n```text error\n{text}\n```\n") for name, text in ERRORS.items()]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("ValueError: expected sequence of length 128 at dim 1 (got 97)", ["length"]),
        ("Column name body not in the dataset. Current columns: ['a', 'b', 'c', 'd']", ["column"]),
        ("'list' object has no attribute 'shape'", ["lists"]),
        ("no attribute 'backward'", ["loss"]),
        ("Traceback:\n  File \"a.py\", line 3\n    x['list']\nKeyError: 'eval_loss'", ["key"]),
        ("AttributeError: 'TFBertModel' has no `to`", ["keras"]),
        ("KeyError: 'price'", []),
        ("ModuleNotFoundError: No module named 'torch'", []),
        ("!!!", []),
    ],
)
def test_an_error_is_recognised_with_other_names_and_numbers(text, names):
    assert [match.rule.name for match in explaining(text, RULES)] == names


def test_the_list_has_every_rule(hflint):
    names = [line.split()[0] for line in hflint("rule").out.splitlines()]
    assert names == [rule.name for rule in listed_rules()]
    assert {RULE, "unused-suppression"} <= set(names)


def test_a_page_is_printed(hflint):
    assert hflint("rule", RULE).out.startswith(f"# {RULE}\n\n")
    run = hflint("rule", "missing-lables")
    assert run.status == 1
    assert "did you mean `missing-labels`?" in run.err


def test_an_error_leads_to_its_rule(hflint):
    text = "grad can be implicitly created only for scalar outputs"
    assert "missing-labels" in hflint("rule", text).out.splitlines()
    (page,) = [rule.page for rule in listed_rules() if rule.name == RULE]
    assert RULE in hflint("rule", "-", stdin=pages.error_texts(page)[0]).out.splitlines()
    assert hflint("rule", "the disk is on fire").status == 1


def test_generated_docs_are_kept_current(tmp_path):
    folder = str(tmp_path)
    assert rule_docs.main([folder, "--check"]) == 1
    assert not list(tmp_path.iterdir())
    rule_docs.main([folder])
    assert rule_docs.main([folder, "--check"]) == 0
    assert f"[{RULE}]({RULE}.md)" in (tmp_path / "README.md").read_text(encoding="utf-8")

    (tmp_path / f"{RULE}.md").rename(tmp_path / "former-name.md")
    (tmp_path / "notes.md").write_text("Not generated.")
    assert rule_docs.main([folder, "--check"]) == 1
    rule_docs.main([folder])
    assert not (tmp_path / "former-name.md").exists()
    assert (tmp_path / "notes.md").exists()
