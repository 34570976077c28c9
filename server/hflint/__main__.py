"""`python -m hflint`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working folder first, where a project's files would stand in for our imports.
    if sys.path[0] == os.getcwd() != os.path.dirname(os.path.dirname(__file__)):
        del sys.path[0]

    from hflint.cli import main

    sys.exit(main())
