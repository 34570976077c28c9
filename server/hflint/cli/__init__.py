"""The `hflint` command. Each subcommand imports only what it needs."""

import argparse
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="hflint")
    commands = parser.add_subparsers(dest="command", required=True)
    check = commands.add_parser("check")
    check.add_argument("paths", nargs="+")
    check.add_argument("--fix", action="store_true")
    check.add_argument("--unsafe-fixes", action="store_true")
    check.add_argument("--output-format", choices=["json"])
    check.add_argument("--target", action="append")
    commands.add_parser("server").add_argument("--stdio", action="store_true")
    options = parser.parse_args(arguments)
    if options.command == "server":
        from hflint import lsp

        return lsp.main() or 0
    from hflint.cli.check import run

    return run(options)
