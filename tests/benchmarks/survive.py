"""Analyse every Python file below some folders: python -m tests.benchmarks.survive FOLDER...

No file is skipped for having nothing to do with Hugging Face. It prints crashes, limits that were
passed, and the slowest files.
"""

import sys
import time
from multiprocessing import Pool
from pathlib import Path

from hflint.checker import Checker
from hflint.project.settings import Overrides
from hflint.source.stored import SourceError, decode

CHECKER = Checker()
OVERRIDES = Overrides.from_mapping({"target": ["transformers==5.27.1"]})


def analyse(path):
    try:
        document = decode(path, Path(path).read_bytes()).document
    except SourceError:
        return 0.0, path, [], []
    began = time.process_time()
    result = CHECKER.check(document, OVERRIDES)
    CHECKER.forget(path)
    return (
        time.process_time() - began,
        path,
        result.crashes,
        [limit.message for limit in result.limits],
    )


if __name__ == "__main__":
    paths = [
        str(path.resolve())
        for folder in sys.argv[1:]
        for path in Path(folder).rglob("*.py")
        if path.is_file()
    ]
    outcomes = []
    with Pool() as pool:
        for outcome in pool.imap_unordered(analyse, paths, chunksize=16):
            outcomes.append(outcome)
            for trouble in (*outcome[2], *outcome[3]):
                print(f"{outcome[1]}: {trouble}", flush=True)
    for seconds, path, _, _ in sorted(outcomes)[-5:]:
        print(f"{seconds:.1f} s {path}")
    crashed, limited = (sum(bool(outcome[at]) for outcome in outcomes) for at in (2, 3))
    print(f"{len(paths)} files: {crashed} crashed, {limited} passed a limit")
    sys.exit(crashed > 0)
