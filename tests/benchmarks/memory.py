"""The server's memory over a long day: python -m tests.benchmarks.memory"""

import random
import re
import sys

from tests.benchmarks.client import Server
from tests.benchmarks.workload import programs, script
from tests.support.programs import folder_with


def edit(server, number):
    """Change some string of the script, so that no two texts are alike."""
    strings = list(re.finditer(r'"[\w ]+"(?=[,\]])', server.texts["a.py"]))
    chosen = random.Random(number).choice(strings)
    server.replace("a.py", chosen.end() - 2, 1, chr(ord("a") + number % 26))


def open_and_close(server, number):
    server.open(f"b{number}.py", programs()[number % len(programs())] * 5)
    server.close(f"b{number}.py")


if __name__ == "__main__":
    with folder_with() as folder, Server(f"{sys.executable} -m hflint server", folder) as server:
        server.open("a.py", script(1000))
        for action, count in ((edit, 5000), (open_and_close, 500)):
            readings = []
            for number in range(1, count + 1):
                action(server, number)
                if number % (count // 5) == 0:
                    readings.append(f"{server.megabytes('VmRSS'):.0f} MB after {number}")
            print(f"{action.__name__}: {', '.join(readings)}", flush=True)
