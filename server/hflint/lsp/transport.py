"""The connection to the client: message framing, and noticing that the client has gone."""

import asyncio
import os
import re
import sys
from collections.abc import Iterator
from typing import BinaryIO

# Not anchored at the start: after a length that was too short, the rest of that body comes first.
_LENGTH = re.compile(rb"content-length:[ \t]*(\d{1,10})\s*$", re.IGNORECASE)
_LARGEST_MESSAGE = 1 << 30
_SECONDS_BETWEEN_LOOKS = 1.0


def message_bodies(stream: BinaryIO) -> Iterator[bytes]:
    """Ends with the stream. Whatever is not a message is skipped."""
    length = None
    while line := stream.readline():
        if match := _LENGTH.search(line):
            length = int(match[1])
        elif length is not None and not line.strip():
            if length <= _LARGEST_MESSAGE:
                yield stream.read(length)
            length = None


def can_watch(pid: int) -> bool:
    """Not from inside a container, nor on Windows. There, the end of input has to do."""
    return sys.platform != "win32" and pid > 0 and _is_alive(pid)


async def process_ended(pid: int) -> None:
    while _is_alive(pid):
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except PermissionError:
        return True
    except OSError:
        return False
    return True
