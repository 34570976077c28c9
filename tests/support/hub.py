"""Builds checkpoints and Hub caches on disk."""

from tests.support.files import write


def cache_model(hub, name, contents, absent=()):
    repository = hub / f"models--{name.replace('/', '--')}"
    write(repository, {"refs/main": "c0ffee", **{f".no_exist/c0ffee/{n}": "" for n in absent}})
    write(repository / "snapshots" / "c0ffee", contents)


def use_empty_cache(monkeypatch, home):
    for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_DATASETS_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(home))
