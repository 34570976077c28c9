import json

import pytest

from hflint.project.checkpoints import generate, token_filter
from hflint.project.checkpoints.reader import Checkpoints
from hflint.project.files import Files
from hflint.project.locations import Location
from tests.support.files import write
from tests.support.hub import cache_model, use_empty_cache

WORDS = [f'w{index}":],' for index in range(2500)]
IDS = {word: index for index, word in enumerate(WORDS)}
LLAMA = {"model_type": "llama", "vocab_size": 2600, "max_position_embeddings": 64}
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": {"content": "</s>"}}


@pytest.fixture
def checkpoints(tmp_path, monkeypatch):
    use_empty_cache(monkeypatch, tmp_path / "home")
    return Checkpoints(Files(), Location(str(tmp_path), str(tmp_path)))


@pytest.fixture
def local(tmp_path, checkpoints):
    def read(contents, name="model"):
        write(tmp_path / name, contents)
        return checkpoints.checkpoint(f"./{name}")

    return read


def tokenizer_json(vocab, added=(), indent=None, **model):
    tokens = [{"id": len(vocab) + i, "content": token} for i, token in enumerate(added)]
    return json.dumps({"added_tokens": tokens, "model": {"vocab": vocab, **model}}, indent=indent)


def test_both_spellings_name_one_checkpoint(checkpoints):
    gpt2 = checkpoints.checkpoint("gpt2")
    assert gpt2 == checkpoints.checkpoint("openai-community/gpt2")
    assert (gpt2.positions, gpt2.config["pad_token_id"]) == (1024, None)
    assert gpt2.tokenizer.special_tokens["pad_token"] is None
    assert gpt2.tokenizer.has_chat_template is False


@pytest.mark.parametrize("name", ["someone/gpt2", "my-gpt2", "./gpt2", "", "a\0b", "flan-t5-base"])
def test_a_similar_name_proves_nothing(checkpoints, name):
    assert checkpoints.checkpoint(name) is None


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("bert-base-uncased", "distilbert-base-uncased-finetuned-sst-2-english", True),
        ("gpt2", "distilgpt2", True),
        ("roberta-base", "facebook/bart-base", True),
        ("bert-base-uncased", "bert-base-cased", False),
        ("gpt2", "roberta-base", False),
    ],
)
def test_shipped_vocabularies_compare(checkpoints, first, second, same):
    one, other = (checkpoints.checkpoint(name).tokenizer.vocabulary for name in (first, second))
    assert None not in (one, other)
    assert (one == other) is same


@pytest.mark.parametrize(
    ("name", "token", "expected"),
    [
        ("gpt2", "[PAD]", False),
        ("gpt2", "sourdough starter", False),
        ("gpt2", "<|endoftext|>", True),
        ("gpt2", "hello", None),
        ("bert-base-uncased", "[unused7]", None),
        ("xlm-roberta-base", "[E1]", False),
        ("xlm-roberta-base", "qqzzqq", None),
        ("gpt2-xl", "[PAD]", None),
    ],
)
def test_tokens_without_files(checkpoints, name, token, expected):
    assert checkpoints.has_token(name, token) is expected


def test_every_form_of_a_vocabulary_has_one_fingerprint(local, checkpoints):
    forms = [
        {"vocab.txt": "\r\n".join(WORDS)},
        {"vocab.json": IDS},
        {"tokenizer.json": tokenizer_json(IDS)},
        {"tokenizer.json": tokenizer_json(IDS, ["<new>"], indent=2, merges=["a b"])},
        {"tokenizer.json": tokenizer_json([[word, -1.5] for word in WORDS], indent=2)},
    ]
    found = [local(form, f"m{index}").tokenizer for index, form in enumerate(forms)]
    other = local({"vocab.txt": "\n".join(WORDS[1:])}).tokenizer
    assert [tokenizer.size for tokenizer in found] == [2500, 2500, 2500, 2501, 2500]
    assert len({tokenizer.vocabulary for tokenizer in found} - {None, other.vocabulary}) == 1
    assert [checkpoints.has_token(f"m{index}", WORDS[9]) for index in range(5)] == [True] * 5
    assert [checkpoints.has_token(name, "<new>") for name in ("m2", "m3")] == [False, True]


@pytest.mark.parametrize(
    ("model_type", "settings", "expected"),
    [
        ("bert", {}, "[PAD]"),
        ("gpt2", {}, None),
        ("llama", GENERIC, None),
        ("llama", {**GENERIC, "pad_token": "</s>"}, "</s>"),
        ("qwen2", GENERIC, "unknown"),
        ("gpt_neox", {}, "unknown"),
        ("novel", {}, "unknown"),
        ("gpt2", {"auto_map": {"AutoTokenizer": ["own.Tokenizer", None]}}, "unknown"),
    ],
)
def test_pad_token(local, model_type, settings, expected):
    found = local({"config.json": {"model_type": model_type}, "tokenizer_config.json": settings})
    assert found.tokenizer.special_tokens.get("pad_token", "unknown") == expected


def test_padding_saved_in_tokenizer_json_may_supply_the_pad_token(local):
    saved = {"padding": {"pad_token": "a", "direction": "Left"}, "model": {"vocab": {"a": 0}}}
    tokenizer = local({"config.json": {"model_type": "gpt2"}, "tokenizer.json": saved}).tokenizer
    assert "pad_token" not in tokenizer.special_tokens
    assert tokenizer.padding_side is None


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"model_type": "bert"}, 514),
        ({"model_type": "roberta"}, 512),
        ({"model_type": "roberta", "pad_token_id": 600}, None),
        ({"model_type": "llama"}, None),
        ({"model_type": "deberta-v2", "position_biased_input": False}, None),
        ({"model_type": "bert", "auto_map": {"AutoModel": "own.Model"}}, None),
    ],
)
def test_positions(local, config, expected):
    assert local({"config.json": {**config, "max_position_embeddings": 514}}).positions == expected


def test_a_file_that_was_not_downloaded_is_unknown(tmp_path, checkpoints):
    contents = {"config.json": LLAMA, "tokenizer_config.json": GENERIC}
    absent = ["chat_template.jinja", "special_tokens_map.json", "generation_config.json"]
    cache_model(tmp_path / "home/hub", "lab/partial", contents)
    cache_model(tmp_path / "home/hub", "lab/marked", contents, absent)
    partial, marked = map(checkpoints.checkpoint, ["lab/partial", "lab/marked"])
    assert (partial.generation, partial.tokenizer.has_chat_template) == (None, None)
    assert partial.tokenizer.special_tokens == {"eos_token": "</s>"}
    assert (marked.generation, marked.tokenizer.has_chat_template) == ({}, False)
    assert marked.tokenizer.special_tokens["pad_token"] is None


def test_the_table_completes_the_cache(tmp_path, checkpoints, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "other"))
    cache_model(tmp_path / "other", "gpt2", {"config.json": {"model_type": "gpt2", "n_layer": 12}})
    found = checkpoints.checkpoint("openai-community/gpt2")
    assert (found.config["n_layer"], found.tokenizer.size) == (12, 50257)


def test_a_folder_hides_the_hub_name(tmp_path, checkpoints):
    (tmp_path / "gpt2").mkdir()
    assert checkpoints.checkpoint("gpt2") is None


def test_generation_and_template(local):
    generation = {"do_sample": True, "eos_token_id": [2, 3], "transformers_version": "5"}
    files = {"generation_config.json": generation, "chat_template.jinja": "{{ messages }}"}
    found = local({"config.json": LLAMA, "tokenizer_config.json": GENERIC, **files})
    assert found.generation == {"do_sample": True, "eos_token_id": 2}
    assert found.tokenizer.has_chat_template is True


def test_an_adapter_describes_its_base_with_its_own_tokenizer(local):
    adapter = {"base_model_name_or_path": "distilgpt2"}
    found = local({"adapter_config.json": adapter, "tokenizer_config.json": {"pad_token": "<p>"}})
    assert (found.adapter_base, found.model_type) == ("distilgpt2", "gpt2")
    assert found.tokenizer.special_tokens["pad_token"] == "<p>"
    assert local({"adapter_config.json": {"base_model_name_or_path": "a"}}, "a").model_type is None


@pytest.mark.parametrize("content", ["", "[1]", "{", b"\xff\xfe\0", "[" * 100_000], ids=range(5))
def test_damaged_files_are_unknown(local, content):
    names = ["config.json", "tokenizer_config.json", "tokenizer.json"]
    assert local(dict.fromkeys(names, content)) is None


@pytest.mark.parametrize("vocab", [IDS, [[word, -1.5] for word in WORDS]], ids=["ids", "scores"])
def test_a_vocabulary_that_was_cut_short_has_no_size(local, vocab):
    text = tokenizer_json(vocab, indent=2)
    start = text[: text.index('"w2400')].rstrip(", [\n")
    assert local({"tokenizer.json": start}).tokenizer.size is None


def test_damaged_added_tokens_leave_the_vocabulary_open(local, checkpoints):
    assert local({"vocab.json": IDS, "added_tokens.json": '{"<new>": 25'}).tokenizer.size is None
    assert checkpoints.has_token("./model", "<new>") is None


def test_generating_the_table(tmp_path):
    folder = write(tmp_path / "m", {"config.json": LLAMA, "vocab.json": IDS})
    generate.write_table({"lab/m": str(folder)}, tmp_path)
    entry = json.loads((tmp_path / "generated.json").read_text())["lab/m"]
    bits = (tmp_path / entry["filter"]).read_bytes()
    assert (entry["embedding_rows"], entry["tokenizer"]["size"]) == (2600, 2500)
    assert all(token_filter.may_hold(bits, word) for word in WORDS)
    assert sum(token_filter.may_hold(bits, f"other{n}") for n in range(1000)) < 30
