"""Telling a slip of the pen from another word."""

import re
from collections.abc import Collection

_SHORT_NAME, _LONG_NAME = 5, 14
# Names that some models do take, a letter or two from one that all do, such as `eos_token_id`.
_LOOKALIKES = r"encoder_(attention_mask|input_ids)|[be]o[a-z]_token_id|architecture|decoder|n_token"


def near_miss(name: str, known: Collection[str]) -> str | None:
    """The known name that differs by a letter or so. Strict, since other names may be legal."""
    if re.fullmatch(_LOOKALIKES, name):
        return None
    plain = _plain(name)
    allowed = _allowed_slips(plain)
    scored = (
        (_distance(plain, other, allowed), candidate)
        for candidate in known
        if not candidate.startswith("_")
        and abs(len(other := _plain(candidate)) - len(plain)) <= allowed
        and _digits(other) == _digits(plain)
    )
    distance, best = min(scored, default=(allowed + 1, None))
    return best if distance <= allowed else None


def _allowed_slips(name: str) -> int:
    if len(name) < _SHORT_NAME:
        return 0
    return 1 if len(name) < _LONG_NAME else 2


def _plain(name: str) -> str:
    """Without case, underscores and plurals."""
    return "".join(word.removesuffix("s") for word in name.lower().replace("-", "_").split("_"))


def _digits(name: str) -> list[str]:
    return [letter for letter in name if letter.isdigit()]


def _distance(left: str, right: str, limit: int) -> int:
    """Letters to add, drop, change or swap. Anything above the limit stands for "too many"."""
    while left and left[:1] == right[:1]:
        left, right = left[1:], right[1:]
    if not left or not right:
        return len(left) + len(right)
    if limit == 0:
        return 1
    rests = [(left[1:], right), (left, right[1:]), (left[1:], right[1:])]
    if left[:2] == right[1::-1]:
        rests.append((left[2:], right[2:]))
    return 1 + min(_distance(*rest, limit - 1) for rest in rests)
