"""Events that any library may emit. The others are defined beside the model that emits them."""

from typing import NamedTuple

from hflint.flow.values import Value
from hflint.libraries.arguments import Arguments


class NameMissing(NamedTuple):
    """A module, export or class member that the user's version does not have."""

    name: str
    owner: Value | None = None
    """The object on which a member was looked up."""


class LibraryCalled(NamedTuple):
    """A call into a versioned library, under the name by which `Facts` knows its signature."""

    name: str
    arguments: Arguments


class LossNeeded(NamedTuple):
    """A library is about to back-propagate this value."""

    loss: Value
    skips_none: bool = False
    """If the loss is None, the step is left out and nothing is raised."""


class Unmodelled(NamedTuple):
    """A library call that gave an unknown value because nothing models it."""

    name: str
