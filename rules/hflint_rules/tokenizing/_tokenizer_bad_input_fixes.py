"""Turning what a tokenizer refuses into what it takes."""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Intent, Replace, Wrap
from hflint.flow.fields import Fields
from hflint.flow.mappings import Dict
from hflint.flow.scalars import Text, widened
from hflint.flow.sequences import Seq
from hflint.flow.values import Value
from hflint.libraries.datasets.cells import TextOrEmpty
from hflint.libraries.datasets.state import Dataset
from hflint.libraries.pandas.state import DataFrame
from hflint.libraries.python.files import Path, TextFile
from hflint.libraries.transformers.tokenizers.events import InputRefused
from hflint.rule import Remedy
from hflint.source.syntax import text_of
from hflint_rules._tokenizers import set_option, written_call


def fixes(event: InputRefused) -> Iterator[Remedy]:
    arguments = event.arguments
    node, call = arguments.node_of(event.parameter), written_call(arguments)
    if node is None or call is None:
        return
    if event.reason == "words":
        intents = set_option(arguments, "is_split_into_words", "True")
        yield Remedy("Add `is_split_into_words=True`", intents + _with_prefix_space(event))
    elif event.reason == "unsplit":
        yield Remedy("Split the text into words", [Wrap(node, after=".split()")])
    elif event.reason == "unpaired":
        partner = arguments.node_of("text_pair" if event.parameter == "text" else "text")
        if isinstance(partner, ast.Name | ast.Attribute | ast.Subscript):
            yield Remedy("Repeat the text", [Wrap(node, "[", f"] * len({text_of(partner)})")])
    elif event.reason == "container":
        yield from _as_lists(event)
    elif event.reason == "member":
        yield from _as_texts(event, node, call)
    elif event.reason == "batch":
        yield from _as_batch_call(call)


def _as_texts(event: InputRefused, node: ast.AST, call: ast.Call) -> Iterator[Remedy]:
    given = event.arguments.view(event.parameter)
    members = (given.items or (given.member(),)) if isinstance(given, Seq) else ()
    missing = [member.is_none() for member in members]
    if any(isinstance(member, TextOrEmpty) for member in members):
        filled = Wrap(node, '[text if isinstance(text, str) else "" for text in ', "]")
        yield Remedy("Use an empty text for an empty cell", [filled])
    elif any(missing) and not all(missing):
        yield Remedy("Use an empty text for None", [Wrap(node, '[text or "" for text in ', "]")])
    elif not members or not isinstance(first := members[0], Dict):
        return
    elif first.fields.has("role") and event.tokenizer.has_chat_template:
        options = ", tokenize=False, add_generation_prompt=True)"
        rendered = Wrap(node, f"{text_of(call.func)}.apply_chat_template(", options)
        yield Remedy("Apply the chat template", [rendered])
    elif column := _only_text(first.fields):
        yield Remedy(f"Take `{column}`", [Wrap(node, f'[row["{column}"] for row in ', "]")])


def _as_batch_call(call: ast.Call) -> Iterator[Remedy]:
    if not isinstance(call.func, ast.Attribute):
        return
    intents: list[Intent] = [Replace(call.func, text_of(call.func.value))]
    if call.func.attr == "encode":
        intents.append(Wrap(call, after='["input_ids"]'))
    yield Remedy("Call the tokenizer itself", intents)


def _with_prefix_space(event: InputRefused) -> list[Intent]:
    """In version 4, byte-level tokenizers take words only if they put a space before each."""
    tokenizer = event.tokenizer
    loaded = tokenizer.loaded
    is_byte_level = tokenizer.name in ("GPT2Tokenizer", "RobertaTokenizer", "BartTokenizer")
    if not is_byte_level or loaded is None or loaded.flag("add_prefix_space"):
        return []
    return set_option(loaded, "add_prefix_space", "True")


def _as_lists(event: InputRefused) -> Iterator[Remedy]:
    """Convert every input of the call, since the others usually come from the same table."""
    intents: list[Intent] = []
    for parameter in ("text", "text_pair", "text_target"):
        value, node = event.arguments.view(parameter), event.arguments.node_of(parameter)
        if node is not None:
            intents += _as_list(value, node)
    given = event.arguments.view(event.parameter)
    if intents:
        is_file = isinstance(given, Path | TextFile)
        is_guess = is_file or isinstance(given, Dict | Dataset | DataFrame)
        yield Remedy("Read the file" if is_file else "Pass a list", intents, safe=not is_guess)


def _as_list(value: Value, node: ast.AST) -> list[Intent]:
    if value.is_instance("pandas.Series") or value.is_instance("numpy.ndarray"):
        return [Wrap(node, after=".tolist()")]
    if isinstance(value, Path):
        return [Wrap(node, after=".read_text()")]
    if isinstance(value, TextFile):
        return [Wrap(node, after=".read()")]
    if isinstance(node, ast.GeneratorExp):
        return [Replace(node, f"[{text_of(node)[1:-1]}]")]
    is_lazy = isinstance(value, Seq) and value.kind in ("set", "iterator")
    if is_lazy or value.is_instance("datasets.Column"):
        return [Wrap(node, "list(", ")")]
    if not isinstance(value, Dict | Dataset | DataFrame):
        return []
    name = _only_text(value.fields if isinstance(value, Dict) else value.columns)
    if name is None:
        return []
    if isinstance(value, Dict):
        return [Wrap(node, after=f'["{name}"]')]
    return [Wrap(node, "list(", f'["{name}"])')]


def _only_text(columns: Fields) -> str | None:
    """The name of the one column that holds text, if there is just one."""
    texts = [name for name in columns.names if isinstance(_cell(columns.value(name)), Text)]
    return texts[0] if columns.exact and len(texts) == 1 else None


def _cell(value: Value) -> Value:
    return widened(value.member() if isinstance(value, Seq) else value)
