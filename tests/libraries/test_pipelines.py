"""What pipelines and the old Auto class load."""

import pytest

from hflint.flow.values import Unknown
from hflint.libraries.transformers.pipelines import PipelineUsed
from tests.support.programs import events, findings, infer

IMPORTS = "from transformers import *\n"


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ('"text-generation", "distilgpt2"', "GPT2LMHeadModel"),
        ('"ner", model="bert-base-uncased"', "BertForTokenClassification"),
        ('task="sentiment-analysis"', "AutoModelForSequenceClassification"),
        ('"translation_en_to_de", model="t5-small"', "T5ForConditionalGeneration"),
        ('"fill-mask", model=AutoModel.from_pretrained("bert-base-uncased")', "BertModel"),
    ],
)
def test_the_model_follows_the_task_and_the_checkpoint(call, name):
    assert infer(f"{IMPORTS}pipeline({call}).model", under="4").name == name


@pytest.mark.parametrize("call", ['model="distilgpt2"', '"text-generation", "t5-small"'])
def test_the_model_is_unknown_where_the_library_chooses_its_class(call):
    assert isinstance(infer(f"{IMPORTS}pipeline({call}).model"), Unknown)


def test_the_tokenizer_may_have_a_checkpoint_of_its_own():
    source = f'{IMPORTS}pipeline("fill-mask", "someone/tuned", tokenizer="distilgpt2").tokenizer'
    assert infer(source).has_pad_token is False


def test_calling_it_loses_nothing():
    source = 'write = pipeline("text-generation", "distilgpt2")\nwrite("Hi")\nwrite.tokenizer'
    assert infer(IMPORTS + source).has_pad_token is False


@pytest.mark.parametrize(("under", "side"), [("4", "right"), ("5", None)])
def test_text_generation_may_turn_the_tokenizer_to_left_padding(under, side):
    source = (
        'tokenizer = AutoTokenizer.from_pretrained("distilgpt2")\n'
        'pipeline("text-generation", "distilgpt2", tokenizer=tokenizer)\n'
        "tokenizer"
    )
    assert infer(IMPORTS + source, under).padding_side == side


def test_making_and_calling_it_are_events_under_the_usual_name_of_the_task():
    used = events(f'{IMPORTS}pipeline("ner")("Oslo")', PipelineUsed)
    assert [(each.task, each.is_call) for each in used] == [
        ("token-classification", False),
        ("token-classification", True),
    ]


def test_mistakes_are_followed_through_its_parts():
    source = (
        'reader = pipeline("question-answering", model="someone/reader")\n'
        'reader.model(**reader.tokenizer("Who?", "Nobody."))'
    )
    assert [each.code for each in findings(IMPORTS + source, "4")] == ["missing-return-tensors"]


@pytest.mark.parametrize(
    ("checkpoint", "name"),
    [("distilgpt2", "GPT2LMHeadModel"), ("bert-base-uncased", "BertForMaskedLM")],
)
def test_the_old_auto_class_loads_the_head_of_the_checkpoint(checkpoint, name):
    source = f'{IMPORTS}AutoModelWithLMHead.from_pretrained("{checkpoint}")'
    assert infer(source, under="4").name == name


def test_an_unknown_model_without_a_tokenizer_can_only_be_a_name():
    source = "from transformers import pipeline\npipeline('fill-mask', model=mystery{}).model"
    assert infer(source.format("")).head == "masked-lm"
    assert not hasattr(infer(source.format(", tokenizer=other")), "head")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("print(write.task)", ["invalid-generation-setting"]),
        ("write.generation_config.do_sample = False", []),
        ("write.generation_config = GenerationConfig(do_sample=False)", []),
        ("write._forward_params.update(do_sample=False)", []),
    ],
)
def test_its_options_may_be_changed_after_it_is_made(change, expected):
    source = f'write = pipeline("text-generation", "distilgpt2")\n{change}\n'
    found = findings(f'{IMPORTS}{source}write("Hi", temperature=0.0)', "4")
    assert [each.code for each in found] == expected
