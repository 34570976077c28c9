"""What tokenizer classes supply when a checkpoint's files say nothing."""

from collections.abc import Mapping
from typing import NamedTuple

ROLES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")


class Defaults(NamedTuple):
    tokens: Mapping[str, str | None]
    """A role is left out where versions of transformers disagree."""
    padding_side: str | None = "right"


def _defaults(*, side: str | None = "right", varies: str = "", **tokens: str) -> Defaults:
    """`varies` names a role on which versions disagree. Other roles not given have no token."""
    roles = (role for role in ROLES if role != varies)
    return Defaults({role: tokens.get(role.removesuffix("_token")) for role in roles}, side)


_END = "<|endoftext|>"
_BRACKETS = {"unk": "[UNK]", "sep": "[SEP]", "pad": "[PAD]", "cls": "[CLS]", "mask": "[MASK]"}
_ANGLES = {"eos": "</s>", "unk": "<unk>", "pad": "<pad>"}
_BERT = _defaults(**_BRACKETS)
_DEBERTA = _defaults(**_BRACKETS, bos="[CLS]", eos="[SEP]")
_ROBERTA = _defaults(**_ANGLES, bos="<s>", sep="</s>", cls="<s>", mask="<mask>")
_GPT2 = _defaults(bos=_END, eos=_END, unk=_END)

# Each class, the model types that AutoTokenizer loads it for, and its defaults.
_CLASSES: tuple[tuple[str, tuple[str, ...], Defaults], ...] = (
    ("PreTrainedTokenizer", (), _defaults()),
    ("TokenizersBackend", (), _defaults()),
    (
        "AlbertTokenizer",
        ("albert",),
        Defaults({**_DEBERTA.tokens, "pad_token": "<pad>", "unk_token": "<unk>"}),
    ),
    ("BartTokenizer", ("bart",), _ROBERTA),
    ("BertTokenizer", ("bert",), _BERT),
    ("CamembertTokenizer", ("camembert",), _ROBERTA),
    ("CodeGenTokenizer", ("codegen",), _GPT2),
    ("DebertaTokenizer", ("deberta",), _DEBERTA),
    ("DebertaV2Tokenizer", ("deberta-v2",), _DEBERTA),
    ("DistilBertTokenizer", ("distilbert",), _BERT),
    ("ElectraTokenizer", ("electra",), _BERT),
    ("GPT2Tokenizer", ("gpt2", "gpt_neo", "gptj"), _GPT2),
    (
        "GPTNeoXTokenizer",
        ("gpt_neox",),
        _defaults(varies="pad_token", bos=_END, eos=_END, unk=_END),
    ),
    (
        "GemmaTokenizer",
        ("gemma", "gemma2"),
        _defaults(
            side="left", varies="mask_token", bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>"
        ),
    ),
    ("LayoutLMTokenizer", ("layoutlm",), _BERT),
    ("LlamaTokenizer", (), _defaults(side=None, bos="<s>", eos="</s>", unk="<unk>")),
    ("LongformerTokenizer", ("longformer",), _ROBERTA),
    ("MBartTokenizer", ("mbart",), _ROBERTA),
    ("MPNetTokenizer", ("mpnet",), Defaults({**_ROBERTA.tokens, "unk_token": "[UNK]"})),
    ("MarianTokenizer", ("marian",), _defaults(**_ANGLES)),
    ("PegasusTokenizer", ("pegasus",), _defaults(**_ANGLES, mask="<mask_2>")),
    ("Qwen2Tokenizer", ("qwen2", "qwen3"), _defaults(eos=_END, unk=_END, pad=_END)),
    ("RobertaTokenizer", ("roberta",), _ROBERTA),
    ("T5Tokenizer", ("t5", "mt5"), _defaults(**_ANGLES)),
    ("Wav2Vec2CTCTokenizer", ("wav2vec2",), _defaults(**_ANGLES, bos="<s>")),
    ("WhisperTokenizer", ("whisper",), _GPT2),
    ("XLMRobertaTokenizer", ("xlm-roberta",), _ROBERTA),
    (
        "XLNetTokenizer",
        ("xlnet",),
        _defaults(side="left", **_ANGLES, bos="<s>", sep="<sep>", cls="<cls>", mask="<mask>"),
    ),
)
_BY_CLASS = {name: defaults for name, _, defaults in _CLASSES}
_BY_MODEL_TYPE = {kind: defaults for _, kinds, defaults in _CLASSES for kind in kinds}
_UNKNOWN = Defaults({}, None)


def class_defaults(class_name: str | None, model_type: str | None) -> Defaults:
    usual = _BY_MODEL_TYPE.get(model_type or "")
    if class_name is None:
        return usual or _UNKNOWN
    named = _BY_CLASS.get(class_name, _UNKNOWN)
    if usual is None:
        return named
    # Some versions of AutoTokenizer prefer the model type's class to the one that is named.
    return Defaults(
        dict(item for item in named.tokens.items() if item in usual.tokens.items()),
        named.padding_side if named.padding_side == usual.padding_side else None,
    )
