"""How soon servers answer: python -m tests.benchmarks.keystrokes 'hflint server' 'ty server'"""

import sys
import textwrap
import time
from statistics import median

from tests.benchmarks.client import Server
from tests.benchmarks.workload import script
from tests.support.programs import folder_with

NAME = "train.py"
ROUNDS = range(30)


def first_answer(command, folder, text):
    began = time.perf_counter()
    with Server(command, folder) as server:
        server.open(NAME, text)
        return 1000 * (time.perf_counter() - began)


def rewrite_the_end(server, ending):
    start = server.texts[NAME].rindex('"The end"')
    return server.replace(NAME, start, len(server.texts[NAME]) - start, f'"The end"{ending}\n')


def measure(command, text):
    # pyrefly checks less in a folder that has no settings for it.
    with folder_with({NAME: text, "pyrefly.toml": ""}) as folder:
        figures = {"first": median(first_answer(command, folder, text) for _ in range(5))}
        with Server(command, folder) as server:
            server.open(NAME, text)
            figures["top"] = median(server.replace(NAME, 0, 0, f"n = {n}\n")[0] for n in ROUNDS)
            endings = [f", max_length={n + 9}" + ', return_tensors="pt"' * (n % 2) for n in ROUNDS]
            answers = [rewrite_the_end(server, f"{ending}))") for ending in endings]
            figures["end"] = median(milliseconds for milliseconds, _ in answers)
            figures["broken"] = median(rewrite_the_end(server, f", x{n}=")[0] for n in ROUNDS)
            megabytes = server.megabytes()
        with Server(command, folder) as server:
            server.open(NAME, f"def main():\n{textwrap.indent(text, '    ')}\nmain()\n")
            at = server.texts[NAME].index('.from_pretrained("') + len('.from_pretrained("')
            figures["in a function"] = median(server.replace(NAME, at, 0, "x")[0] for _ in ROUNDS)
    follows = all(
        wrong[1] > right[1] for wrong, right in zip(answers[::2], answers[1::2], strict=True)
    )
    times = ", ".join(f"{name} {value:.1f} ms" for name, value in figures.items())
    return f"{times}, {megabytes:.0f} MB, {'follows' if follows else 'misses'} the mistake"


if __name__ == "__main__":
    for command in sys.argv[1:] or ["hflint server"]:
        print(f"{command}: {measure(command, script(1000))}", flush=True)
