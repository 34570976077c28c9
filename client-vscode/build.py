"""Builds the VS Code extension, with the server and its dependencies, for each platform."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

CLIENT = Path(__file__).resolve().parent
CHECKOUT = CLIENT.parent
SIZE_LIMIT = 15_000_000


class Platform(NamedTuple):
    wheel_tag: str
    libcst: str = "1.10.0"
    pythons: tuple[str, ...] = ("3.11", "3.12", "3.13", "3.14", "3.15")


PLATFORMS = {
    "linux-x64": Platform("manylinux_2_28_x86_64"),
    "linux-arm64": Platform("manylinux_2_28_aarch64"),
    "alpine-x64": Platform("musllinux_1_2_x86_64"),
    "alpine-arm64": Platform("musllinux_1_2_aarch64"),
    "darwin-arm64": Platform("macosx_11_0_arm64"),
    # The last LibCST with wheels for Intel Macs.
    "darwin-x64": Platform("macosx_11_0_x86_64", "1.8.6", ("3.11", "3.12", "3.13", "3.14")),
    "win32-x64": Platform("win_amd64"),
    "win32-arm64": Platform("win_arm64"),
}

# hflint never asks jedi about third-party stubs, and they would take up a third of the limit.
_UNUSED = ("jedi/third_party/typeshed/stubs/", "jedi/third_party/django-stubs/")
_IMAGES = "../docs/images"
_NO_IMAGE = "**Welcome: Open Walkthrough...** > **hflint** shows a finding with its quick fix."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", action="append", choices=PLATFORMS, help="default: all")
    parser.add_argument("--out", type=Path, default=CHECKOUT / "dist", help="default: dist/")
    parser.add_argument("--images-url", help="the https address at which docs/images is published")
    options = parser.parse_args()
    if options.images_url and not options.images_url.startswith("https://"):
        parser.error("--images-url must start with https://")
    options.out.mkdir(parents=True, exist_ok=True)
    if not (CLIENT / "node_modules").is_dir():
        _run("npm", "ci")
    with tempfile.TemporaryDirectory() as scratch:
        common = Path(scratch, "common")
        _stage_client(common)
        _stage_page(common, options.images_url)
        _stage_server(common / "bundled")
        for index, target in enumerate(dict.fromkeys(options.target or PLATFORMS)):
            stage = shutil.copytree(common, Path(scratch, target))
            _stage_libcst(stage / "bundled" / "libs", PLATFORMS[target])
            # The search for secrets takes most of the time, and our files are the same in each.
            vsix = _package(stage, target, options.out.resolve(), scan=index == 0)
            print(f"{vsix} ({vsix.stat().st_size / 1e6:.1f} MB)", flush=True)


def _stage_client(stage: Path) -> None:
    _run("npm", "run", "--silent", "bundle", "--", f"--outfile={stage / 'out' / 'extension.js'}")
    _stage_licences(stage / "licenses")
    shutil.copy(CLIENT / "package.json", stage)


def _stage_page(stage: Path, images_url: str | None) -> None:
    """An extension's page shows only images from the web. A walkthrough shows bundled ones."""
    shutil.copytree(CLIENT / _IMAGES, stage / "images")
    page = (CLIENT / "README.md").read_text("utf-8")
    if images_url:
        page = page.replace(_IMAGES, images_url.rstrip("/"))
    else:
        page = re.sub(r"!\[.*\)", _NO_IMAGE, page)
    (stage / "README.md").write_text(page, "utf-8")


def _stage_licences(folder: Path) -> None:
    """Those of the npm packages in the script. Python packages have theirs in `.dist-info`."""
    packages = json.loads((CLIENT / "package-lock.json").read_bytes())["packages"]
    for place, package in packages.items():
        if not place or package.get("dev"):
            continue
        name = place.rpartition("node_modules/")[2]
        files = (CLIENT / place).iterdir()
        licences = [file for file in files if file.name.lower().startswith("licen")]
        if not licences:
            sys.exit(f"error: the npm package {name} has no licence file")
        (folder / name).mkdir(parents=True, exist_ok=True)
        for licence in licences:
            shutil.copy(licence, folder / name)


def _stage_server(bundled: Path) -> None:
    caches = shutil.ignore_patterns("__pycache__", ".*")
    for package in (CHECKOUT / "server" / "hflint", CHECKOUT / "rules" / "hflint_rules"):
        shutil.copytree(package, bundled / "libs" / package.name, ignore=caches)
    shutil.copy(CLIENT / "bundled" / "launch.py", bundled)
    requirements = CLIENT / "bundled" / "requirements.txt"
    _unpack_wheels(bundled / "libs", "any", "3.11", f"--requirement={requirements}")


def _stage_libcst(libs: Path, platform: Platform) -> None:
    """Its wheels differ only in the native module, whose name tells each Python its own."""
    for python in platform.pythons:
        _unpack_wheels(libs, platform.wheel_tag, python, f"libcst=={platform.libcst}")


def _unpack_wheels(libs: Path, tag: str, python: str, requirement: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
        wanted = [f"--platform={tag}", f"--python-version={python}", "--implementation=cp"]
        _run(*pip, "--no-deps", "--only-binary=:all:", f"--dest={folder}", *wanted, requirement)
        for path in Path(folder).iterdir():
            with zipfile.ZipFile(path) as wheel:
                wheel.extractall(libs, [name for name in wheel.namelist() if _is_needed(name)])


def _is_needed(member: str) -> bool:
    return not member.startswith(_UNUSED) and "/tests/" not in member


def _package(stage: Path, target: str, out: Path, *, scan: bool) -> Path:
    version = json.loads((stage / "package.json").read_bytes())["version"]
    vsix = out / f"hflint-{version}-{target}.vsix"
    vsce = CLIENT / "node_modules" / "@vscode" / "vsce" / "vsce"
    flags = ["--no-dependencies", "--allow-missing-repository", "--skip-license"]
    flags += [f"--target={target}", f"--out={vsix}"]
    if not scan:
        flags += ["--allow-package-all-secrets", "--allow-package-env-file"]
    _run("node", str(vsce), "package", *flags, folder=stage)
    if (size := vsix.stat().st_size) > SIZE_LIMIT:
        vsix.unlink()
        sys.exit(f"error: {vsix.name} would take {size:,} bytes; the limit is {SIZE_LIMIT:,}")
    return vsix


def _run(program: str, *arguments: str, folder: Path = CLIENT) -> None:
    path = shutil.which(program) or sys.exit(f"error: {program} is needed, and is not on PATH")
    done = subprocess.run([path, *arguments], cwd=folder, capture_output=True)
    if done.returncode:
        sys.stderr.buffer.write(done.stdout + done.stderr)
        sys.exit(f"error: `{program} {' '.join(arguments)}` failed")


if __name__ == "__main__":
    main()
