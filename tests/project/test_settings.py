import pytest

from hflint.project.files import Files
from hflint.project.settings import Overrides, SettingsError, is_excluded, resolve_settings
from tests.support.files import write

RULES = ("first-rule", "second-rule", "third-rule")


def resolved(folder, files=None, **overrides):
    return resolve_settings(files or Files(), str(folder), Overrides(**overrides), RULES)


def test_the_nearest_file_that_configures_hflint_wins_whole(tmp_path):
    write(
        tmp_path,
        {
            "pyproject.toml": '[tool.hflint]\nignore = ["first-rule"]\ntarget = ["trl==1.2"]',
            "plain/pyproject.toml": '[project]\ndependencies = ["hflint"]',
            "broken/pyproject.toml": "[project",
            "own/hflint.toml": 'select = ["first-rule"]',
            "own/pyproject.toml": "[tool.hflint]\nselect = []",
        },
    )
    for folder in ("plain/deep", "broken"):
        assert resolved(tmp_path / folder).enabled == {"second-rule", "third-rule"}
    own = resolved(tmp_path / "own")
    assert (own.enabled, own.targets) == ({"first-rule"}, {})


def test_overrides_win_over_the_file(tmp_path):
    text = """
        ignore = ["first-rule"]
        severity = { first-rule = "warning", second-rule = "warning" }
        target = { transformers = "4.57", trl = ">=0.20,<1" }
        python = "envs/a"
    """
    write(tmp_path, {"hflint.toml": text})
    assert resolved(tmp_path / "sub").python == str(tmp_path / "envs/a")
    assert resolved(tmp_path, ignore=("second-rule",)).enabled == {"third-rule"}
    settings = resolved(
        tmp_path,
        select=("first-rule",),
        severity={"first-rule": "error"},
        targets={"transformers": "5"},
        python="other",
    )
    assert settings.enabled == {"first-rule"}
    assert settings.severity == {"first-rule": "error", "second-rule": "warning"}
    assert settings.targets == {"transformers": "5", "trl": ">=0.20,<1"}
    assert settings.python == "other"


def test_an_editors_empty_settings_are_unset():
    given = {"select": [], "python": "", "severity": {}, "target": None, "inlayHints": True}
    assert Overrides.from_mapping(given) == Overrides()
    assert Overrides.from_mapping({"target": "peft == 0.22.0"}).targets == {"peft": "0.22.0"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ignores = []", "unknown setting `ignores`; did you mean `ignore`?"),
        (
            'select = ["frist-rule"]',
            "select: unknown rule `frist-rule`; did you mean `first-rule`?",
        ),
        ('select = "first-rule"', "select: expected a list of strings"),
        ('severity.first-rule = "warn"', "severity.first-rule: unknown severity `warn`; did you"),
        ('severity.x = "error"', "severity: unknown rule `x`; `hflint rule` lists them all"),
        ('severity = "error"', "severity: expected a table"),
        ("target.transformers = 4.50", "target: write each version in quotes"),
        ('target = ["torch==2"]', "target: unknown library `torch`; expected one of transformers"),
        ('target = ["trl==new"]', "target: expected a version of trl"),
        ("python = 3.11", "python: expected the path"),
        ("exclude = [1]", "exclude: expected a list of strings"),
        ("select = [", "not valid TOML"),
    ],
)
def test_an_error_names_the_file_the_key_and_the_nearest_name(tmp_path, text, message):
    write(tmp_path, {"pyproject.toml": f"[tool.hflint]\n{text}"})
    with pytest.raises(SettingsError) as raised:
        resolved(tmp_path)
    assert str(raised.value).startswith(f"{tmp_path / 'pyproject.toml'}: {message}")


def test_exclude_starts_from_the_settings_file(tmp_path):
    write(tmp_path, {"hflint.toml": 'exclude = ["/old/", "*_draft.py"]'})
    settings = resolved(tmp_path / "src")
    paths = ["old/deep/a.py", "src/a_draft.py", "src/old/a.py"]
    assert [is_excluded(Files(), settings, str(tmp_path / p)) for p in paths] == [True, True, False]


def test_a_new_file_is_noticed_on_refresh(tmp_path):
    files = Files()
    assert resolved(tmp_path, files) is resolved(tmp_path, files)
    write(tmp_path, {"hflint.toml": "select = []"})
    files.refresh()
    assert not resolved(tmp_path, files).enabled
