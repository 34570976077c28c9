"""The csv module. Every cell is a string."""

from hflint.facts import Reader
from hflint.flow.calls import Call
from hflint.flow.fields import OPEN, Fields
from hflint.flow.machine import Flow
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Text
from hflint.flow.sequences import Seq
from hflint.flow.sizes import ANY_SIZE
from hflint.flow.values import INERT, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.python.files import TextFile
from hflint.libraries.registry import models


@models("csv.DictReader")
def _dict_reader(flow: Flow, call: Call) -> Value:
    from hflint.libraries.datasets import files

    arguments = Arguments.of(flow, call, "f", "fieldnames")
    source, options = arguments.view("f"), arguments.fields.without("f")
    contents = None
    if isinstance(source, TextFile):
        contents = files.read(flow, source.path, Reader("csv", "csv"), options)
    if contents is None:
        return flow.sequence(Dict(Fields(rest=OPEN), call.node))
    columns, rows, trace = contents
    # The encoding that the file was opened with decides whether a BOM is part of the first name.
    is_sure = not any(name.startswith("\ufeff") for name in columns.names)
    row = Dict(columns if is_sure else Fields(rest=OPEN), call.node, trace=trace)
    return flow.sequence(row, rows)


@models("csv.reader")
def _reader(flow: Flow, call: Call) -> Value:
    if call.keywords.has("quoting") is not False:
        return INERT
    return flow.sequence(Seq("list", (), Text(), ANY_SIZE))
