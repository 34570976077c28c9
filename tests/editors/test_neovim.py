"""Headless Neovim, set up with the very lines of the manual."""

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from hflint.pages import blocks
from tests.support.scripts import FLAGGED, LISTS, RULE, TENSORS

pytestmark = pytest.mark.editor

MANUAL = Path(__file__).parents[2] / "docs" / "neovim.md"


@pytest.mark.parametrize(("blocks_used", "severity"), [(1, "ERROR"), (2, "WARN")])
def test_neovim_shows_a_finding_fixes_it_and_hovers(tmp_path, blocks_used, severity):
    neovim = os.environ.get("HFLINT_NVIM") or shutil.which("nvim")
    assert neovim, "Neovim 0.11+ is needed: put nvim on PATH or name it in HFLINT_NVIM"
    lua = [block.text for block in blocks(MANUAL.read_text("utf-8")) if block.language == "lua"]
    config, script = tmp_path / "init.lua", tmp_path / "train.py"
    config.write_text("".join(lua[:blocks_used]), "utf-8")
    script.write_text(LISTS, "utf-8")
    homes = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA", "STATE", "CACHE")}
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

    run = subprocess.run(
        [neovim, "--clean", "--headless", "-l", Path(__file__).with_suffix(".lua"), config, script],
        env={**os.environ, **homes, "PATH": path},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )

    assert run.returncode == 0, run.stderr
    seen = json.loads(run.stdout)
    assert seen["diagnostics"] == [{"code": RULE, "severity": severity, "text": FLAGGED}]
    assert script.read_text("utf-8") == TENSORS
    assert "**BatchEncoding** · PyTorch tensors" in seen["hover"]
