"""What ten times the lines, cells or files cost: python -m tests.benchmarks.scaling"""

import json
import os
import subprocess
import sys
import time

from tests.benchmarks.workload import parts, script
from tests.support.programs import folder_with


def notebook(lines):
    cells = [{"cell_type": "code", "metadata": {}, "source": part} for part in parts(lines)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


SHAPES = {
    "lines": lambda size: {"a.py": script(size)},
    "cells": lambda size: {"a.ipynb": notebook(size)},
    "files": lambda size: {f"a{n}.py": part for n, part in enumerate(parts(size))},
}


def cost(files):
    """Seconds and peak megabytes of `hflint check`, at the best of three runs."""
    command = [sys.executable, "-m", "hflint", "check", "--output-format=concise"]
    runs = []
    with folder_with(files) as folder:
        for _ in range(3):
            began = time.perf_counter()
            process = subprocess.Popen(
                [*command, folder], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            assert process.returncode < 2
            runs.append((time.perf_counter() - began, usage.ru_maxrss / 1024))
    return min(runs)


if __name__ == "__main__":
    for name, make in SHAPES.items():
        (seconds, memory), (longer, more) = cost(make(2_000)), cost(make(20_000))
        print(
            f"{name}: {seconds:.2f} s and {memory:.0f} MB for 2,000 lines; "
            f"{longer / seconds:.1f} times the time and "
            f"{more / memory:.1f} times the memory for 20,000"
        )
