"""`hflint check`."""

import argparse
import json
import os
import sys
from pathlib import Path

from hflint.analysis.fixing import settle
from hflint.checker import Checker
from hflint.project.settings import Overrides
from hflint.results import publish
from hflint.source.stored import decode


def run(options: argparse.Namespace) -> int:
    checker, overrides = Checker(), Overrides.from_mapping({"target": options.target})
    found, failed = [], False
    for path in map(os.path.abspath, options.paths):
        stored = decode(path, Path(path).read_bytes())
        if options.fix:
            fixed = settle(
                lambda d: checker.check(d, overrides), stored.document, options.unsafe_fixes
            )
            result = fixed.result
            Path(path).write_bytes(stored.encode(fixed.document))
        else:
            result = checker.check(stored.document, overrides)
        found += [publish(finding, str, with_fixes=True) for finding in result.findings]
        for problem in [*result.crashes, *(limit.message for limit in result.limits)]:
            failed = True
            print(f"{path}: {problem}", file=sys.stderr)
        checker.forget(path)
    print(json.dumps(_plain(tuple(found)), indent=2))
    return 2 if failed else int(any(f.severity != "information" for f in found))


def _plain(value: object) -> object:
    if hasattr(value, "_asdict"):
        return {key: _plain(item) for key, item in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
