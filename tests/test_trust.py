"""Checking a project runs none of its code and opens no socket."""

import json
import os
import subprocess
import sys

import pytest

from hflint.cli.parallel import FILES_PER_PROCESS
from tests.support.command import SETUP
from tests.support.files import write

# Runs hflint as `python -m hflint` does. Forked processes inherit the hook.
AUDITED = """
import os, runpy, sys

log, project = os.open(sys.argv.pop(1), os.O_WRONLY | os.O_APPEND), os.getcwd()
FORBIDDEN = ("socket.", "subprocess.", "os.exec", "os.system", "os.posix_spawn", "os.spawn")

def audit(event, arguments):
    runs_project = event == "exec" and getattr(arguments[0], "co_filename", "").startswith(project)
    if runs_project or event.startswith(FORBIDDEN):
        os.write(log, f"{event} {arguments}\\n".encode())

sys.addaudithook(audit)
sys.path.insert(0, project)
runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
"""
SITE = ".venv/lib/python3.11/site-packages"
# Names that hflint or its dependencies import.
NAMESAKES = ("argparse", "jedi", "json", "libcst", "pathspec", "tomllib", "typing", "yaml")


@pytest.fixture
def project(tmp_path):
    """Each piece of its code leaves a mark when it runs."""
    marks = f"import os; os.close(os.open({str(tmp_path / 'ran')!r}, os.O_CREAT))\n"
    program = f"{marks}from package.models import *\nmodel(**tokenizer('Hi'))\n"
    startup = ["sitecustomize.py", "usercustomize.py", "start.pth", "transformers/__init__.py"]
    files = {
        **{f"{name}.py": marks for name in (*NAMESAKES, "sitecustomize", "setup", "conftest")},
        **{f"{SITE}/{name}": marks for name in startup},
        **{f"empty{n}.py": "" for n in range(2 * FILES_PER_PROCESS)},
        "main.py": program,
        f"{SITE}/transformers-5.27.1.dist-info/METADATA": "Name: transformers\nVersion: 5.27.1\n",
        ".venv/pyvenv.cfg": "home = /nowhere\nversion = 3.11.0\n",
        ".venv/bin/python": f"#!/bin/sh\n: > '{tmp_path / 'ran'}'\n",
        "package/__init__.py": marks,
        "package/models.py": marks + SETUP,
        "hflint.toml": 'python = ".venv/bin/python"\nexclude = ["old"]',
    }
    write(tmp_path / "project", files)
    (tmp_path / "project/.venv/bin/python").chmod(0o755)
    return tmp_path / "project"


def audited(project, *arguments):
    log = project.parent / "audit.log"
    log.touch()
    done = subprocess.run(
        [sys.executable, "-P", "-c", AUDITED, log, *arguments],
        cwd=project,
        env=os.environ | {"VIRTUAL_ENV": str(project / ".venv")},
        capture_output=True,
        text=True,
    )
    return done, log.read_text()


def test_checking_and_fixing_run_nothing(project):
    done, events = audited(project, "hflint", "check", "--fix", "--output-format", "json")
    assert (done.returncode, json.loads(done.stdout), done.stderr) == (0, [], "")
    assert "return_tensors" in (project / "main.py").read_text()
    assert events == ""
    assert not (project.parent / "ran").exists()


def test_the_traps_work(project):
    write(project, {"control.py": "import _socket, setup\n_socket.socket().close()"})
    _, events = audited(project, "control")
    assert "socket.__new__" in events
    assert "setup.py" in events
    assert (project.parent / "ran").exists()
