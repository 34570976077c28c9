"""Generates the shipped facts from wheels, or from folders that libraries are installed in."""

import argparse
import gc
import os
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from packaging.version import Version

from hflint.project.library_facts import shipped
from hflint.project.library_facts.survey import Survey
from hflint.project.pins import LIBRARIES


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m hflint.project.library_facts", description=__doc__)
    parser.add_argument("places", nargs="+", metavar="WHEEL_OR_FOLDER")
    parser.add_argument("--output", default=shipped.DATA, help="the folder to write to")
    options = parser.parse_args(arguments)
    places: dict[str, dict[str, str]] = {}
    for place in options.places:
        releases = list(_releases(place))
        if not releases:
            parser.error(f"{place} holds none of {', '.join(LIBRARIES)}")
        for library, version in releases:
            places.setdefault(library, {})[version] = place
    os.makedirs(options.output, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        for library, by_version in places.items():
            versions = sorted(by_version, key=Version)
            dumps = pool.map(partial(_survey, library), [by_version[v] for v in versions])
            path = os.path.join(options.output, f"{library}.zip")
            shipped.write(path, dict(zip(versions, dumps, strict=True)))
            print(f"Wrote {path}: {', '.join(versions)}")


def _survey(library: str, place: str) -> shipped.Dump:
    # Syntax trees hold no cycles, and searching them for some takes long.
    gc.set_threshold(1_000_000)
    return Survey(library, place).records()


def _releases(place: str) -> Iterator[tuple[str, str]]:
    if os.path.isdir(place):
        names = [name for name in os.listdir(place) if name.endswith(".dist-info")]
    else:
        is_wheel = place.endswith(".whl") and zipfile.is_zipfile(place)
        names = [os.path.basename(place)] if is_wheel else []
    for name in names:
        library, _, rest = name.removesuffix(".dist-info").partition("-")
        if library in LIBRARIES:
            yield library, rest.partition("-")[0]


if __name__ == "__main__":
    main()
