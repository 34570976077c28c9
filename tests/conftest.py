import pytest


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch, tmp_path_factory):
    """No test may depend on the environment or the Hub cache of whoever runs it."""
    empty = tmp_path_factory.getbasetemp() / "empty"
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "HF_HUB_CACHE", "HF_DATASETS_CACHE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_HOME", str(empty))
    monkeypatch.setenv("HFLINT_CACHE_DIR", str(empty.with_name("cache")))
