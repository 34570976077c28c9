"""The stretch of releases that a version or a requirement allows."""

import re
from typing import NamedTuple

Triple = tuple[int, int, int]
"""Major, minor and patch."""
_UNBOUNDED: Triple = (10**9, 0, 0)


class VersionRange(NamedTuple):
    low: Triple = (0, 0, 0)
    high: Triple = _UNBOUNDED
    """Not included."""
    exact: str | None = None
    """The version as it was written, if only one is allowed."""

    @classmethod
    def of_version(cls, version: str) -> "VersionRange":
        major, minor, patch = triple(version)
        return cls((major, minor, patch), (major, minor, patch + 1), version)

    @classmethod
    def parse(cls, specifier: str) -> "VersionRange | None":
        """Reads pip's, Poetry's and conda's forms. None if it is not one, or bounds nothing."""
        found: VersionRange | None = cls()
        for clause in specifier.split(","):
            parts = re.fullmatch(r"\s*([=<>!~^]*)\s*v?(\d{1,9}(?:\.\d{1,9})*)(\S*)\s*", clause)
            if parts is None or found is None:
                return None
            found = found.intersection(_of_clause(*parts.groups()))
        return None if found == cls() else found

    def intersection(self, other: "VersionRange") -> "VersionRange | None":
        """None if they have no version in common."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        return VersionRange(low, high, self.exact or other.exact) if low < high else None

    def at_least(self, version: str) -> bool | None:
        wanted = triple(version)
        if self.low >= wanted:
            return True
        return False if self.high <= wanted else None

    def __str__(self) -> str:
        if self.exact:
            return self.exact
        lower = f">={_shortest(self.low)}" if any(self.low) else ""
        upper = f"<{_shortest(self.high)}" if self.high < _UNBOUNDED else ""
        return ",".join(filter(None, (lower, upper)))


def triple(version: str) -> Triple:
    """A pre-release counts as the release that it leads to."""
    release = re.match(r"[\d.]*", version)
    parts = [int(part[:9]) for part in (release[0] if release else "").split(".") if part]
    major, minor, patch = [*parts, 0, 0, 0][:3]
    return major, minor, patch


def _shortest(version: Triple) -> str:
    return ".".join(map(str, version)).removesuffix(".0").removesuffix(".0")


def _of_clause(operator: str, release: str, suffix: str) -> VersionRange:
    low = triple(release)
    parts_given = min(release.count(".") + 1, 3)

    def bumped(part: int) -> Triple:
        """The next major (1), minor (2) or patch (3) release."""
        major, minor, patch = low
        return [(major + 1, 0, 0), (major, minor + 1, 0), (major, minor, patch + 1)][part - 1]

    match operator:
        case "==" | "===" | "" if "*" not in suffix:
            return VersionRange.of_version(release + suffix)
        case "==" | "=" | "":
            return VersionRange(low, bumped(parts_given), release if parts_given == 3 else None)
        case ">=" | ">":
            return VersionRange(low)
        case "<":
            return VersionRange(high=low)
        case "<=":
            return VersionRange(high=bumped(3))
        case "~=":
            return VersionRange(low, bumped(max(parts_given - 1, 1)))
        case "~":
            return VersionRange(low, bumped(min(parts_given, 2)))
        case "^":
            return VersionRange(low, bumped(1 if low[0] else min(parts_given, 2)))
    return VersionRange()
