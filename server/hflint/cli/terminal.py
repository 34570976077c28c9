"""Text for people: colour, widths, and keeping the user's text from steering the terminal."""

import os
import re
import shutil
import sys
import textwrap
import time
import unicodedata
from typing import NamedTuple, TextIO

_CODES = {
    "error": "1;31",
    "warning": "1;33",
    "information": "1;36",
    "help": "1;36",
    "frame": "1;34",
    "note": "34",
    "bold": "1",
    "dim": "2",
    "added": "32",
    "removed": "31",
}
_WIDEST = 120
_NARROWEST = 50
_WITHOUT_TERMINAL = 100
_JOINERS = "\u200c\u200d"


class Style(NamedTuple):
    colour: bool = False
    columns: int = _WITHOUT_TERMINAL

    @classmethod
    def of(cls, stream: TextIO) -> "Style":
        is_terminal = stream.isatty()
        wanted = bool(os.environ.get("FORCE_COLOR")) or (is_terminal and _takes_escapes())
        columns = shutil.get_terminal_size().columns if is_terminal else _WITHOUT_TERMINAL
        colour = wanted and not os.environ.get("NO_COLOR")
        return cls(colour, min(max(columns, _NARROWEST), _WIDEST))

    def paint(self, role: str, text: str) -> str:
        return f"\x1b[{_CODES[role]}m{text}\x1b[0m" if self.colour and text else text

    def wrap(self, text: str, indent: int, first: int | None = None) -> list[str]:
        """Harmless lines that fit after an indentation, or after `first` columns at the start."""
        lead = " " * max((indent if first is None else first) - indent, 0)
        # Quoted code stays on one line, so that it can be copied.
        tied = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), harmless(text))
        lines = textwrap.wrap(
            tied,
            max(self.columns - indent, 20),
            initial_indent=lead,
            break_long_words=False,
            break_on_hyphens=False,
        )
        return [line.lstrip().replace("\0", " ") for line in lines] or [""]


class Progress:
    """A counter on the terminal, once a run has lasted long enough to wonder about."""

    DELAY = 0.5
    _INTERVAL = 0.1

    def __init__(self, total: int) -> None:
        self._total = total
        self._done = 0
        self._shown = ""
        self._due = time.monotonic() + self.DELAY if sys.stderr.isatty() else float("inf")

    def advance(self) -> None:
        self._done += 1
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + self._INTERVAL
            self._shown = f"Checking {self._done:,} of {self._total:,} files"
            print(f"\r{self._shown}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", file=sys.stderr, flush=True)


def harmless(text: str) -> str:
    """One line, with control and direction characters spelled out as in a Python string."""
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if _is_hidden(c) else c for c in text)


def shown_code(text: str) -> str:
    return harmless(text.replace("\t", "    ").replace("\f", ""))


def width(text: str) -> int:
    """The columns that harmless text takes."""
    if text.isascii():
        return len(text)
    return sum(map(_character_width, text))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def complain(message: str, details: str = "") -> None:
    lines = [harmless(message), *map(shown_code, details.splitlines())]
    label = Style.of(sys.stderr).paint("error", "hflint:")
    print(label, "\n    ".join(lines), file=sys.stderr)


def _takes_escapes() -> bool:
    if os.name == "nt":
        return any(name in os.environ for name in ("WT_SESSION", "TERM_PROGRAM", "TERM"))
    return os.environ.get("TERM") != "dumb"


def _is_hidden(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cf", "Cs", "Zl", "Zp") and character not in _JOINERS


def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
