"""Imports lsprotocol in a fraction of the usual time.

attrs compiles methods for each of lsprotocol's 554 classes, and a session uses about a fifth of
them. Here a class is completed when it is first instantiated or asked for its fields.
"""

import importlib
import sys
import threading
from typing import Any, get_type_hints

import attrs

_LOCK = threading.RLock()
_define = attrs.define


def import_lsprotocol() -> None:
    if "lsprotocol.types" in sys.modules:
        return
    attrs.define = _defer  # type: ignore[assignment]
    try:
        importlib.import_module("lsprotocol.types")
    finally:
        attrs.define = _define
    from lsprotocol import _hooks

    # Or else the first converter would ask every class for its fields.
    _hooks._resolved_forward_references = True


class _Fields:
    def __get__(self, instance: object, owner: type[Any]) -> object:
        return _completed(owner).__attrs_attrs__


def _defer(kind: type[Any]) -> type[Any]:
    kind.__attrs_attrs__ = _Fields()
    kind.__init__ = _initialise
    return kind


def _initialise(self: object, /, *arguments: object, **keywords: object) -> None:
    _completed(type(self)).__init__(self, *arguments, **keywords)


def _completed(kind: type[Any]) -> type[Any]:
    with _LOCK:
        if kind.__init__ is _initialise:
            names = sys.modules[kind.__module__].ALL_TYPES_MAP
            kind.__annotations__ = get_type_hints(kind, names, {})
            # Without slots, attrs completes the class in place and makes no new one.
            _define(kind, slots=False, init=True)
    return kind
