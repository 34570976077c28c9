"""Each example fails as its page says under the real libraries, and runs once it is mended."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.examples import all_cases, mended
from tests.support.programs import folder_with

pytestmark = pytest.mark.execution

# The Hub cache of whoever runs the tests, before the fixtures hide it from hflint.
ENVIRONMENT = dict(os.environ)
PROVEN = sorted(
    (case for case in all_cases() if case.error or "run" in case.example.program.options),
    key=lambda case: case.under,
)


@pytest.fixture(scope="session")
def execute():
    workers = {}

    def run(folder, source, under):
        if under not in workers:
            variable = f"HFLINT_PYTHON_{under.upper()}"
            assert variable in ENVIRONMENT, f"set {variable}; see docs/development.md"
            workers[under] = subprocess.Popen(
                [ENVIRONMENT[variable], Path(__file__).with_name("worker.py"), under],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=ENVIRONMENT,
            )
        (folder / "main.py").write_text(source, encoding="utf-8")
        print(folder / "main.py", file=workers[under].stdin, flush=True)
        return json.loads(workers[under].stdout.readline())

    yield run
    for worker in workers.values():
        worker.communicate()


def shows(expected, text):
    parts = (re.escape(" ".join(part.split())) for part in expected.split("..."))
    return re.search(".*".join(parts), " ".join((text or "").split())) is not None


@pytest.mark.parametrize("case", PROVEN, ids=[case.name for case in PROVEN])
def test_example(case, execute):
    stream = "warnings" if case.error and "warning" in case.error.options else "error"
    with folder_with(case.files) as folder:
        if case.error:
            outcome = execute(folder, case.source, case.under)
            assert shows(case.error.text, outcome[stream]), outcome[stream]
    with folder_with(case.files) as folder:
        source = mended(folder, case)
        outcome = execute(folder, source, case.under)
    assert outcome["error"] is None, source
    assert not (case.error and shows(case.error.text, outcome[stream]))
