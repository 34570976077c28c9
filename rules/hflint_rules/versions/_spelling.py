"""Telling a slip of the pen from another word."""

from collections.abc import Collection

_LONG_NAME = 14
_SHORT_NAME = 5


def near_miss(name: str, known: Collection[str]) -> str | None:
    """The known name that differs by a letter or so. Strict, since other names may be legal."""
    plain = _plain(name)
    allowed = 0 if len(plain) < _SHORT_NAME else 1 if len(plain) < _LONG_NAME else 2
    scored = (
        (_distance(plain, other, allowed), candidate)
        for candidate in known
        if not candidate.startswith("_")
        and abs(len(other := _plain(candidate)) - len(plain)) <= allowed
        and _digits(other) == _digits(plain)
    )
    distance, best = min(scored, default=(allowed + 1, None))
    return best if distance <= allowed else None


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
