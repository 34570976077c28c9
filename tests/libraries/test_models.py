"""What is inferred of configs, models, their outputs and their adapters."""

import pytest

from hflint.flow.scalars import Const
from hflint.flow.values import Unknown
from hflint.libraries.transformers.models import heads
from hflint.libraries.transformers.models.events import AbsentField, ModelCalled
from hflint.project.library_facts import shipped
from hflint.project.library_facts.release import Release
from tests.support.programs import TARGETS, events, infer

IMPORTS = "import peft, torch, transformers as t\nids = torch.tensor([[1, 2, 3]])\n"
CLASSIFIER = 't.AutoModelForSequenceClassification.from_pretrained("bert-base-uncased"{})'
GPT2 = 't.AutoModelForCausalLM.from_pretrained("distilgpt2")'


def value(*lines, under="5"):
    return infer(IMPORTS + "\n".join(lines), under)


def classifier(*lines, keywords=""):
    return value(f"model = {CLASSIFIER.format(keywords)}", *lines)


@pytest.mark.parametrize(
    ("source", "name", "head"),
    [
        (GPT2, "GPT2LMHeadModel", "causal-lm"),
        ("t.AutoModelForMaskedLM.from_pretrained(name)", "AutoModelForMaskedLM", "masked-lm"),
        ("t.BartForConditionalGeneration.from_pretrained(name)", None, "seq2seq-lm"),
        ("t.BertForTokenClassification(t.BertConfig())", None, "token-classification"),
        ('t.AutoModel.from_config(t.AutoConfig.from_pretrained("t5-small"))', "T5Model", "base"),
        ("t.AutoModel.from_config(t.GPT2Config())", "GPT2Model", "base"),
        ("t.CLIPModel.from_pretrained(name)", None, "other"),
        ("t.AutoModel.from_pretrained(name, trust_remote_code=True)", "AutoModel", None),
        ("peft.AutoPeftModelForCausalLM.from_pretrained(name)", None, "causal-lm"),
        (f"torch.nn.DataParallel({GPT2}.half().to(device).eval()).module", None, "causal-lm"),
        (f"{GPT2}.transformer", "GPT2Model", "base"),
    ],
)
def test_class_and_head(source, name, head):
    model = value(source)
    assert model.head == head
    assert name in (None, model.name)


def test_tensorflow_classes():
    model = value('t.TFAutoModelForSeq2SeqLM.from_pretrained("t5-small")', under="tf")
    assert (model.name, model.framework) == ("TFT5ForConditionalGeneration", "tf")


def test_an_annotation_gives_the_head():
    source = IMPORTS + "def score(model: t.BertForMaskedLM):\n    return model(ids)"
    assert [called.model.head for called in events(source, ModelCalled)] == ["masked-lm"]


def test_unsloth_gives_a_pair():
    loading = "model, tokenizer = unsloth.FastLanguageModel.from_pretrained(name)"
    patched = "unsloth.FastLanguageModel.get_peft_model(model, r=8)"
    assert value("import unsloth", loading, patched).head == "causal-lm"


@pytest.mark.parametrize(
    ("keywords", "later", "count"),
    [
        ("", "", 2),
        (", num_labels=5", "", 5),
        (', id2label={0: "a", 1: "b", 2: "c"}', "", 3),
        (', label2id={"a": 0, "b": 1, "c": 2}', "", 2),
        (', config=t.AutoConfig.from_pretrained("bert-base-uncased", num_labels=4)', "", 4),
        ("", "model.config.num_labels = 7", 2),
        ("", "model.save_pretrained(folder); print(model.num_parameters())", 2),
        (", **options", "", None),
        ("", "model.classifier = torch.nn.Linear(768, 9)", None),
        ("", "prepare(model)", None),
    ],
)
def test_size_of_the_head(keywords, later, count):
    labels = classifier(later, "model", keywords=keywords).num_labels
    assert (labels.value if isinstance(labels, Const) else None) == count


def test_config_is_read_and_written():
    assert classifier("model.config.model_type").value == "bert"
    assert classifier("model.config.pad_token_id = 9", "model.config.pad_token_id").value == 9
    updated = classifier('model.config.update({"problem_type": "regression"})', "model")
    assert updated.problem_type.value == "regression"


def test_from_pretrained_copies_its_config():
    lines = ["config = t.BertConfig()", "model = t.BertModel.from_pretrained(name, config=config)"]
    flag = value(*lines, "config.output_attentions = True", "model.config.output_attentions")
    assert flag.value is False


def test_the_head_alone_tells_what_forward_takes():
    model = value("t.AutoModelForSequenceClassification.from_pretrained(name)")
    names = ("labels", "token_type_ids", "sentiment", "start_positions")
    assert [model.accepts(name) for name in names] == [True, None, False, False]


@pytest.mark.parametrize("version", ["4.57.6", "5.27.1"])
def test_no_head_refuses_a_parameter_of_its_classes(version):
    source = shipped.Shipped(shipped.archive("transformers"), version)
    release = Release("transformers", source, None)
    refused = {
        (cls.name, parameter)
        for auto, head in heads.AUTO_CLASSES.items()
        for names in (release.table(auto) or {}).values()
        if (cls := release.model_class(f"transformers.{names[0]}")) and cls.forward
        for parameter in cls.forward.names
        if heads.head_accepts(head, parameter) is False
    }
    assert not refused


def test_positional_arguments_get_the_names_of_forward():
    (called,) = events(f"{IMPORTS}{CLASSIFIER.format('')}(ids, ids, labels=ids)", ModelCalled)
    assert called.inputs.names == ("input_ids", "attention_mask", "labels")


def test_logits_have_a_shape_and_a_gradient():
    logits = classifier("model(ids).logits", keywords=", num_labels=4")
    assert [size.exact for size in logits.shape] == [1, 4]
    assert logits.requires_grad
    assert classifier("with torch.no_grad(): out = model(ids)", "out[0]").requires_grad is False


def test_the_loss_comes_first_only_with_labels():
    assert isinstance(classifier("model(ids).loss"), AbsentField)
    assert classifier("model(ids)[0]").element.field == "logits"
    assert classifier("model(ids, labels=ids)[0]").element.field == "loss"
    assert isinstance(classifier("model(**batch)[0]"), Unknown)


def test_prompt_tuning_makes_the_sequence_longer():
    def length(config):
        return value(f"peft.get_peft_model({GPT2}, peft.{config})(ids).logits").shape[1].exact

    assert length("LoraConfig()") == 3
    assert length('PromptTuningConfig(task_type="CAUSAL_LM")') is None


def test_a_subclass_runs_its_own_constructor_and_forward():
    definition = """
class Tagger(t.BertPreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.bert = t.BertModel(config)
        self.post_init()

    def forward(self, ids):
        return self.bert(ids).pooler_output
"""
    pooled = value(definition, 'Tagger.from_pretrained("bert-base-uncased").to(device)(ids)')
    assert pooled.element.field == "pooler_output"


def test_a_patched_forward_is_unknown():
    assert isinstance(classifier("model.forward = other", "model(ids)"), Unknown)


@pytest.mark.parametrize(
    ("change", "trainable"),
    [
        ("print(sum(p.numel() for p in model.parameters() if p.requires_grad))", True),
        ("optimizer = torch.optim.AdamW(model.parameters())", True),
        ("for p in model.parameters(): p.requires_grad_(False)", False),
        ("for name, p in model.named_parameters(): p.requires_grad = False", False),
        ('for name, p in model.named_parameters(): p.requires_grad = "head" in name', None),
        ("for p in model.bert.parameters(): p.requires_grad = False", None),
        ("for p, _ in zip(model.parameters(), range(4)): p.requires_grad = False", None),
        ("next(model.parameters()).requires_grad = False", None),
        ("for p in model.parameters():\n  p.requires_grad = False\n  if done(p): break", None),
        ('dict(model.named_parameters())["bias"].requires_grad = False', None),
        ("before = model.classifier.weight.detach().clone()", True),
        ("model.requires_grad_(False); model.classifier.weight.requires_grad = True", None),
        ("model = peft.prepare_model_for_kbit_training(model)", False),
        ("model = peft.PeftModel.from_pretrained(model, folder)", False),
        ('model = peft.PeftModel.from_pretrained(model, folder); model.set_adapter("a")', None),
        ("model = peft.get_peft_model(model.requires_grad_(False), peft.LoraConfig())", True),
    ],
)
def test_what_is_trainable(change, trainable):
    assert classifier(change, "model").trainable is trainable


@pytest.mark.parametrize(("version", "trainable"), [("0.17.1", None), ("0.18.0", False)])
def test_older_peft_leaves_the_head_of_a_loaded_adapter_trainable(monkeypatch, version, trainable):
    monkeypatch.setitem(TARGETS["5"], "peft", version)
    assert classifier("peft.PeftModel.from_pretrained(model, folder)").trainable is trainable


def test_a_resize_keeps_its_argument():
    assert classifier("model").embedding_rows is None
    assert classifier("model.resize_token_embeddings(40000)", "model").embedding_rows.value == 40000
