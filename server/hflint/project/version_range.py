"""The stretch of releases that a version or a requirement allows."""

import re
from typing import NamedTuple

Number = tuple[int, int, int]
_BEYOND: Number = (10**9, 0, 0)


class VersionRange(NamedTuple):
    low: Number = (0, 0, 0)
    high: Number = _BEYOND
    """Not included."""
    exact: str | None = None

    @classmethod
    def of_version(cls, version: str) -> "VersionRange":
        major, minor, patch = number(version)
        return cls((major, minor, patch), (major, minor, patch + 1), version)

    @classmethod
    def parse(cls, specifier: str) -> "VersionRange | None":
        """Reads pip's, Poetry's and conda's forms. None if it is not one, or bounds nothing."""
        found: VersionRange | None = cls()
        for clause in specifier.split(","):
            parts = re.fullmatch(r"\s*([=<>!~^]*)\s*v?(\d{1,9}(?:\.\d{1,9})*)(\S*)\s*", clause)
            if parts is None or found is None:
                return None
            found = found.within(_of_clause(*parts.groups()))
        return None if found == cls() else found

    def within(self, other: "VersionRange") -> "VersionRange | None":
        """What both allow."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        return VersionRange(low, high, self.exact or other.exact) if low < high else None

    def at_least(self, version: str) -> bool | None:
        wanted = number(version)
        return True if self.low >= wanted else False if self.high <= wanted else None

    def __str__(self) -> str:
        bounds = [(">=", self.low)] * any(self.low) + [("<", self.high)] * (self.high < _BEYOND)
        return self.exact or ",".join(
            sign + ".".join(map(str, bound)).removesuffix(".0").removesuffix(".0")
            for sign, bound in bounds
        )


def number(version: str) -> Number:
    """A pre-release counts as the release that it leads to."""
    release = re.match(r"[\d.]*", version)
    parts = [int(part[:9]) for part in (release[0] if release else "").split(".") if part]
    major, minor, patch = [*parts, 0, 0, 0][:3]
    return major, minor, patch


def _of_clause(operator: str, release: str, suffix: str) -> VersionRange:
    low = number(release)
    given = min(release.count(".") + 1, 3)

    def after(digits: int) -> Number:
        return number(".".join(map(str, (*low[: digits - 1], low[digits - 1] + 1))))

    match operator:
        case "==" | "===" | "" if "*" not in suffix:
            return VersionRange.of_version(release + suffix)
        case "==" | "=" | "":
            return VersionRange(low, after(given), release if given == 3 else None)
        case ">=" | ">":
            return VersionRange(low)
        case "<":
            return VersionRange(high=low)
        case "<=":
            return VersionRange(high=after(3))
        case "~=":
            return VersionRange(low, after(max(given - 1, 1)))
        case "~":
            return VersionRange(low, after(min(given, 2)))
        case "^":
            return VersionRange(low, after(1 if low[0] else min(given, 2)))
    return VersionRange()
