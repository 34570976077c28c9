import subprocess
import sys

DESCRIBE_ALL = """
import attrs
from lsprotocol import converters, types
converters.get_converter()
for kind in filter(attrs.has, types.ALL_TYPES_MAP.values()):
    print(kind, [(f.name, f.type, f.default, f.validator) for f in attrs.fields(kind)])
print(types.Range(types.Position(0, 1), types.Position(2, 3)), types.Color(1.0, 0.0, 0.0, 1.0))
"""
DEFER = """
from hflint.lsp.deferred import import_lsprotocol
import_lsprotocol()
from lsprotocol import converters, types
converters.get_converter()
assert not isinstance(vars(types.Color)["__attrs_attrs__"], tuple), "it was completed early"
"""


def described(program):
    command = [sys.executable, "-c", program]
    text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [word for word in text.split() if not word.startswith("0x")]


def test_deferred_classes_end_up_as_the_ordinary_ones():
    assert described(DEFER + DESCRIBE_ALL) == described(DESCRIBE_ALL)
