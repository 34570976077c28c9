import pytest

from hflint.libraries.events import LibraryCalled
from tests.support.programs import events


@pytest.mark.parametrize(
    ("first", "checked"), [("", ["trl.SFTConfig"]), ("from unsloth import FastModel", [])]
)
def test_trl_has_other_signatures_once_unsloth_is_imported(first, checked):
    source = f"{first}\nfrom trl import SFTConfig\nSFTConfig(max_seq_length=8)"
    assert [each.name for each in events(source, LibraryCalled)] == checked
