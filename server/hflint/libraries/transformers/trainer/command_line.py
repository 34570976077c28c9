"""`HfArgumentParser`, which fills dataclasses from the command line or a file."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from hflint.flow.calls import Call
from hflint.flow.classes import Class
from hflint.flow.functions import imagined_call
from hflint.flow.machine import Flow
from hflint.flow.sequences import Seq
from hflint.flow.values import INERT, NEVER, UNKNOWN, Methods, Symbol, Unknown, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.registry import models

METHODS: Methods[DataclassParser] = Methods()


@dataclass(frozen=True)
class DataclassParser(Value):
    types: tuple[Value, ...] | None
    has_own_options: bool | None = False
    """Options added by hand come back in a namespace of their own."""

    mutable: ClassVar[bool] = True
    methods: ClassVar[Methods[Any]] = METHODS


@models("transformers.HfArgumentParser")
def make_parser(flow: Flow, call: Call) -> Value:
    given = call.get("dataclass_types", 0)
    types = flow.view(given.value) if given else UNKNOWN
    if isinstance(types, Seq):
        return DataclassParser(types.items if types.is_exact and types.ordered else None)
    return DataclassParser((types,) if isinstance(types, Class | Symbol) else None)


@METHODS("add_argument")
def _add_argument(flow: Flow, me: Value, parser: DataclassParser, call: Call) -> Value:
    flow.update(me, replace(parser, has_own_options=True))
    return INERT


@METHODS("parse_args_into_dataclasses", "parse_args_and_config")
def _parse_command_line(flow: Flow, me: Value, parser: DataclassParser, call: Call) -> Value:
    arguments = Arguments.of(flow, call, "args", "return_remaining_strings")
    extras = (parser.has_own_options, arguments.flag("return_remaining_strings"))
    if parser.types is None or None in extras:
        return UNKNOWN
    parsed = _instances(flow, parser.types, call, defaults=not arguments.view("args").truth())
    return Seq.of("tuple", [*parsed, *(INERT for extra in extras if extra)])


@METHODS("parse_json_file", "parse_yaml_file")
def _parse_file(flow: Flow, me: Value, parser: DataclassParser, call: Call) -> Value:
    if parser.types is None:
        return UNKNOWN
    return Seq.of("tuple", _instances(flow, parser.types, call, defaults=True))


@METHODS("parse_dict")
def _parse_dict(flow: Flow, me: Value, parser: DataclassParser, call: Call) -> Value:
    if parser.types is None:
        return UNKNOWN
    return Seq.of("tuple", _instances(flow, parser.types, call, defaults=False))


@METHODS("parse_args")
def _parse_args(flow: Flow, me: Value, parser: DataclassParser, call: Call) -> Value:
    return Unknown(key=flow.token())


@METHODS("error", "exit")
def _error(flow: Flow, me: Value, parser: DataclassParser, call: Call) -> Value:
    return NEVER


def _instances(flow: Flow, types: tuple[Value, ...], call: Call, *, defaults: bool) -> list[Value]:
    """With `defaults` each field is assumed to keep its default. Without, all are unknown."""
    any_call = imagined_call(call.node)._replace(imagined=defaults)
    return [flow.call(cls, any_call) for cls in types]
