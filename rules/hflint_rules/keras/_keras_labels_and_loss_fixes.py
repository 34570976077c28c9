"""Leaving the loss to the model, and giving it labels that it can take."""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Append, Intent, Remove, SetKeyword
from hflint.libraries.keras.state import Compilation, KerasRan
from hflint.libraries.transformers.models.state import Model
from hflint.rule import Remedy


def own_loss(event: KerasRan, compilation: Compilation) -> Iterator[Remedy]:
    entry = compilation.arguments.entry("loss")
    if entry is None or not event.model.label_names:
        return
    call = compilation.arguments.node
    # A positional argument can be removed only if no other would move up.
    is_last = isinstance(call, ast.Call) and call.args[-1:] == [entry.node]
    if node := entry.key_node or (entry.node if is_last else None):
        yield Remedy("Use the model's own loss", [Remove(node), *_labels_moved(event)])


def _labels_moved(event: KerasRan) -> list[Intent]:
    """Early releases of the library find the labels only among the inputs."""
    given = event.selection.arguments
    if given is None or [name.value for name in given.strings("label_cols") or ()] != ["labels"]:
        return []
    columns, entry = given.node_of("columns"), given.entry("label_cols")
    if not isinstance(columns, ast.List) or entry is None or entry.key_node is None:
        return []
    is_named = any(name.value == "labels" for name in given.strings("columns") or ())
    return [Remove(entry.key_node), *([] if is_named else [Append(columns, '"labels"')])]


def labels_selected(event: KerasRan, names: list[str]) -> Iterator[Remedy]:
    given = event.selection.arguments
    if given and given.node and names:
        listed = ", ".join(f'"{name}"' for name in names)
        yield Remedy(
            f"Pass `label_cols=[{listed}]`", [SetKeyword(given.node, "label_cols", f"[{listed}]")]
        )


def more_classes(model: Model, count: int) -> Iterator[Remedy]:
    loaded = model.loaded
    if loaded is None or loaded.node is None or loaded.given("config") is not False:
        return
    if loaded.given("id2label") is False:
        option = SetKeyword(loaded.node, "num_labels", str(count))
        yield Remedy(f"Load the model with `num_labels={count}`", [option])
