"""Each way of installing gives an hflint that works outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import BROKEN, MENDED, RULE, notebook
from tests.support.files import write

pytestmark = pytest.mark.packaging

CHECKOUT = Path(__file__).parent.parent
PACKAGED = (
    "server",
    "rules",
    "pyproject.toml",
    "README.md",
    ".gitignore",
    ".pre-commit-hooks.yaml",
)
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def run(*command, cwd, status=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def commit_all(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run("git", *identity, "-c", "commit.gpgsign=false", "commit", "-m", "Start", cwd=folder)
    return run("git", "rev-parse", "HEAD", cwd=folder).strip()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A copy of the working tree, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in PACKAGED:
        copy = shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy
        copy(CHECKOUT / name, folder / name)
    return folder, commit_all(folder)


def assert_installs_and_works(requirement, folder):
    run(sys.executable, "-m", "venv", "env", cwd=folder)
    python, hflint = (folder / "env" / SCRIPTS / name for name in ("python", "hflint"))
    run(python, "-m", "pip", "install", "--no-compile", requirement, cwd=folder)
    installed = run(python, "-m", "pip", "freeze", cwd=folder)
    assert not {"torch", "transformers"} & {line.split("=")[0] for line in installed.split()}

    write(folder, {"a.py": BROKEN, ".gitignore": "*.log"})
    check = [hflint, "check", "--target", "transformers==5.27.1"]
    found = json.loads(run(*check, "--output-format", "json", cwd=folder, status=1))
    assert [finding["code"] for finding in found] == [RULE]
    run(*check, "--fix", cwd=folder)
    assert (folder / "a.py").read_text() == MENDED
    assert "return_tensors" in run(hflint, "rule", RULE, cwd=folder)
    run(python, "-c", "import hflint.lsp.features", cwd=folder)


def test_a_wheel(repository, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", cwd=repository[0])
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    assert_installs_and_works(wheel, tmp_path)


def test_pip_install_from_git(repository, tmp_path):
    assert_installs_and_works(f"git+{repository[0].as_uri()}", tmp_path)


def test_the_pre_commit_hook(repository, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    folder, revision = repository
    hooks = [{"id": "hflint", "args": ["--fix"], "verbose": True}]
    config = {"repos": [{"repo": str(folder), "rev": revision, "hooks": hooks}]}
    project = tmp_path / "project"
    site = ".venv/lib/python3.11/site-packages"
    files = {
        ".pre-commit-config.yaml": json.dumps(config),
        ".gitignore": ".venv",
        ".venv/pyvenv.cfg": "version = 3.11.0",
        f"{site}/transformers/__init__.py": "",
        f"{site}/transformers-5.27.1.dist-info/METADATA": "Name: transformers\nVersion: 5.27.1\n",
        "a.py": BROKEN,
        "b.ipynb": notebook(BROKEN),
    }
    write(project, files)
    commit_all(project)
    pre_commit = [sys.executable, "-m", "pre_commit", "run", "--all-files"]
    output = run(*pre_commit, cwd=project, status=1)
    assert "applied 2 fixes" in output
    assert "version of transformers is unknown" not in output
    assert (project / "b.ipynb").read_text(encoding="utf-8") == notebook(MENDED)
    assert "Passed" in run(*pre_commit, cwd=project)
