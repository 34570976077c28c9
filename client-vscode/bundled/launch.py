"""Starts the bundled server, or with `--check` says whether this Python could.

The extension passes `-I -S`, so nothing that is installed in the interpreter is imported.
Any Python 3 must be able to parse this file.
"""

import importlib.machinery
import importlib.util
import os
import sys

LIBS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "libs")
OLDEST = (3, 11)


def check() -> None:
    release = ".".join(map(str, sys.version_info[:3]))
    if sys.version_info < OLDEST:
        sys.exit("Python " + release + " is too old")
    # Loading LibCST's parser tests the release, the implementation and the processor at once.
    parser = importlib.machinery.PathFinder.find_spec("native", [os.path.join(LIBS, "libcst")])
    if parser is None:
        sys.exit("this extension has no parser for this build of Python " + release)
    importlib.util.module_from_spec(parser)
    print("Python " + release)


def serve() -> None:
    sys.path.insert(0, LIBS)
    from hflint.lsp import main

    main()


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        check()
    else:
        serve()
