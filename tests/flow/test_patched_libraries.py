import pytest

from hflint.libraries.events import LibraryCalled
from tests.support.programs import events, findings


@pytest.mark.parametrize(
    ("first", "checked"), [("", ["trl.SFTConfig"]), ("from unsloth import FastModel", [])]
)
def test_trl_has_other_signatures_once_unsloth_is_imported(first, checked):
    source = f"{first}\nfrom trl import SFTConfig\nSFTConfig(max_seq_length=8)"
    assert [each.name for each in events(source, LibraryCalled)] == checked


@pytest.mark.parametrize(
    ("first", "found"), [("", ["chat-template-result"]), ("import unsloth", [])]
)
def test_a_chat_template_may_give_ids_once_unsloth_is_imported(first, found):
    source = f"""
        {first}
        from transformers import AutoTokenizer
        tokenizer = AutoTokenizer.from_pretrained("unsloth/Llama-3.2-1B-Instruct")
        chat = [{{"role": "user", "content": "Name a bird."}}]
        print(tokenizer.apply_chat_template(chat, return_tensors="pt").shape)
    """
    assert [each.code for each in findings(source, under="5")] == found


def test_an_import_in_one_function_may_have_patched_the_library_for_another():
    source = """
        def load():
            import unsloth
        def train():
            from trl import SFTConfig
            return SFTConfig(max_seq_length=8)
    """
    assert findings(source) == []
    assert [each.code for each in findings(source.replace("unsloth", "os"))] == ["removed-argument"]
