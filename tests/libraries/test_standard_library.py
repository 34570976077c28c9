import pytest

from hflint.flow.scalars import Text
from hflint.flow.trace import assumptions
from tests.support.programs import infer

IS_OLD = """
    import transformers
    from packaging import version
    version.parse(transformers.__version__) < version.parse("5")
"""


@pytest.mark.parametrize(("under", "expected"), [("4", True), ("5", False)])
def test_a_version_test_is_decided(under, expected):
    assert infer(IS_OLD, under).value is expected


def test_a_version_test_with_no_version_is_a_guard():
    assert infer(IS_OLD, "none").probe


def test_a_small_file_is_read_as_an_assumption():
    source = "from pathlib import Path\n(Path(__file__).parent / 'a.txt').read_text().strip()"
    text = infer(source, files={"a.txt": "one two\n"})
    assert text.value == "one two"
    assert assumptions(text.trace)


def test_a_file_that_the_program_writes_is_not_read():
    source = "open('a.txt', 'w').write(text)\nopen('a.txt').read()"
    assert isinstance(infer(source, files={"a.txt": "stale"}), Text)
