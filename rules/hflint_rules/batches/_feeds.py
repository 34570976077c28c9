"""Wording and edits that the rules about batches share."""

import ast
from collections.abc import Iterator, Sequence

from hflint.edits.intents import InsertBefore, Intent, Remove, Replace, SetKeyword, Wrap
from hflint.edits.spelling import spell
from hflint.flow.mappings import Dict
from hflint.flow.trace import Step, Trace
from hflint.flow.values import Value
from hflint.libraries.arrays import layout_of
from hflint.libraries.batching.collator import Collator
from hflint.libraries.batching.feed import Feed
from hflint.libraries.datasets.state import Dataset
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.tokenizers.state import TokenId, Tokenization, Tokenizer
from hflint.rule import Names, Remedy
from hflint.source.syntax import parent_of
from hflint_rules._wording import listing, quoted


def dataset_name(feed: Feed | None) -> str:
    return quoted(feed.dataset_node if feed else None, "the dataset")


def call_of(feed: Feed | None) -> ast.AST | None:
    """The call that put dataset and collator together."""
    return feed.arguments.node if feed and feed.arguments else None


def handed_over(feed: Feed | None) -> Trace:
    node = feed and feed.dataset_node
    return (Step(node, "Batches are made from this dataset."),) if node else ()


def later_batches(feed: Feed | None) -> list[ast.AST]:
    """For `explains`: whatever else fails on the batches of this dataset has the same cause."""
    return [step.node for step in handed_over(feed)]


def tokenization_of(cell: Value) -> Tokenization | None:
    element = layout_of(cell).element
    return element.source if isinstance(element, TokenId) else None


def model_of(feed: Feed) -> Model | None:
    model = feed.arguments and feed.arguments.view("model")
    return model if isinstance(model, Model) else None


def pad_token_set(tokenizer: Tokenizer, name: str, before: ast.AST) -> list[Intent]:
    if tokenizer.has_pad_token is not False:
        return []
    return [InsertBefore(before, f"{name}.pad_token = {name}.eos_token")]


def collator_given(feed: Feed, tokenizer: Value, cls: str, names: Names) -> Iterator[Remedy]:
    """Hand over a padding collator of this class, in place of any other."""
    call = call_of(feed)
    if call is None or not isinstance(tokenizer, Tokenizer):
        return
    # A collator that is made elsewhere is mended there, so that its other users follow.
    replaced = feed.collator.node if isinstance(feed.collator, Collator) else None
    place = replaced or call
    name = names.of(tokenizer.ref, place)
    if name is None:
        return
    spelled, imports = spell(place, "transformers", cls)
    arguments = [name]
    model = model_of(feed)
    is_shifting = cls == "DataCollatorForSeq2Seq" and model and model.encoder_decoder
    if is_shifting and model and (model_name := names.of(model.ref, place)):
        arguments.append(f"model={model_name}")
    if isinstance(feed.collator, Collator) and feed.collator.framework in ("np", "tf"):
        arguments.append('return_tensors="np"')
    code = f"{spelled}({', '.join(arguments)})"
    target = replaced or feed.collator_node
    keyword = feed.collator_keyword
    if target is None and keyword is None:
        return
    change = Replace(target, code) if target else SetKeyword(call, keyword or "", code)
    yield Remedy(
        f"Collate with `{code}`", [*imports, *pad_token_set(tokenizer, name, place), change]
    )


def columns_removed(feed: Feed, keys: Sequence[str]) -> Iterator[Remedy]:
    row = feed.row if isinstance(feed.row, Dict) else Dict()
    spelled = [entry.key_node for key in keys if (entry := row.fields.get(key))]
    if isinstance(feed.dataset, Dataset) and feed.dataset.format != "transform":
        if feed.dataset_node:
            listed = ", ".join(f'"{key}"' for key in keys)
            removal = Wrap(feed.dataset_node, after=f".remove_columns([{listed}])")
            yield Remedy(f"Remove {listing(keys)} from the dataset", [removal])
    elif spelled and all(node and _is_removable(node) for node in spelled):
        yield Remedy(
            f"Leave {listing(keys)} out of the rows", [Remove(node) for node in spelled if node]
        )


def _is_removable(key: ast.AST) -> bool:
    owner = parent_of(key)
    return isinstance(owner, ast.Dict) or (
        isinstance(owner, ast.Subscript) and isinstance(owner.ctx, ast.Store)
    )
