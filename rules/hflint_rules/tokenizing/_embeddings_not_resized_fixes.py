"""Where to resize the embeddings."""

import ast
from collections.abc import Iterator

from hflint.edits.intents import InsertAfter, InsertBefore, Replace
from hflint.libraries.transformers.models.state import Model
from hflint.libraries.transformers.tokenizers.state import TokenCount, Tokenizer
from hflint.libraries.transformers.tokenizers.vocabulary import added_tokens
from hflint.rule import Names, Remedy, Site
from hflint.source.syntax import path_of, span_of
from hflint_rules._tokenizers import assigned_to, checked_path, function_of, outside_loops, places


def fixes(
    model: Model, tokenizer: Tokenizer, last_addition: ast.AST | None, site: Site, names: Names
) -> Iterator[Remedy]:
    title = "Resize the embeddings to `len(tokenizer)`"
    resize = model.embedding_rows
    if isinstance(resize, TokenCount) and resize.tokenizer and resize.trace:
        argument = resize.trace[-1].node
        is_late_enough = added_tokens(resize.tokenizer) == added_tokens(tokenizer)
        if is_late_enough and (name := names.of(tokenizer.ref, argument)):
            yield Remedy(title, [Replace(argument, f"len({name})")])
            return
    # An optimizer or a Trainer that is made later must see the new weights.
    candidates = [] if resize else [last_addition, model.loaded.node if model.loaded else None]
    for node in candidates:
        is_usable = node and path_of(node) == checked_path(site) and _is_last(node, candidates)
        if node and is_usable and (line := _resizing(model, tokenizer, node, names)):
            # A loop that adds tokens needs one resize at its end.
            is_in_both = all(
                other and outside_loops(other) is outside_loops(node) for other in candidates
            )
            yield Remedy(title, [InsertAfter(node if is_in_both else outside_loops(node), line)])
            return
    for node in places(site):
        for place in (outside_loops(node), node):
            if line := _resizing(model, tokenizer, place, names):
                yield Remedy(title, [InsertBefore(place, line)])
                return


def _resizing(model: Model, tokenizer: Tokenizer, at: ast.AST, names: Names) -> str | None:
    load = model.loaded and model.loaded.node
    model_name = assigned_to(at) if at is load else names.of(model.ref, at)
    tokenizer_name = names.of(tokenizer.ref, at)
    if not model_name or not tokenizer_name:
        return None
    return f"{model_name}.resize_token_embeddings(len({tokenizer_name}))"


def _is_last(node: ast.AST, nodes: list[ast.AST | None]) -> bool:
    """Whether it runs after the others, as far as their order in one function tells."""
    others = [other for other in nodes if other and other is not node]
    return all(
        function_of(other) is function_of(node)
        and path_of(other) == path_of(node)
        and _position(other) < _position(node)
        for other in others
    )


def _position(node: ast.AST) -> tuple[int, int]:
    span = span_of(node)
    return span.cell or 0, span.start.line
