"""Builds checkpoints and Hub caches on disk."""

import json


def write(folder, contents):
    """`contents` maps relative paths to bytes, to text, or to a value to store as JSON."""
    for name, content in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def cache_model(hub, name, contents, absent=()):
    repository = hub / f"models--{name.replace('/', '--')}"
    write(repository, {"refs/main": "c0ffee", **{f".no_exist/c0ffee/{n}": "" for n in absent}})
    write(repository / "snapshots" / "c0ffee", contents)


def use_empty_cache(monkeypatch, home):
    for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_DATASETS_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(home))
