"""Writing the keyword that was meant."""

import ast
from collections.abc import Iterator

from hflint.flow.fields import Fields
from hflint.rule import Remedy
from hflint_rules.versions._keywords import Keyword
from hflint_rules.versions._vocabularies import Vocabulary


def corrected(
    wrong: Keyword, meant: str, vocabulary: Vocabulary, fields: Fields, call: ast.AST
) -> Iterator[Remedy]:
    if wrong.written is None:
        return
    is_padding_flag = wrong.name.startswith("pad_to_max")
    if not meant or meant in fields or (is_padding_flag and wrong.literal_truth is False):
        yield Remedy(f"Remove `{wrong.name}`", wrong.removed())
        return
    # A keyword that was ignored starts to have an effect.
    safe = vocabulary.raises is not None and wrong.is_private_to(call)
    if is_padding_flag:
        yield _padded(wrong, fields)._replace(safe=safe)
    else:
        is_certain = wrong.name not in vocabulary.confusions
        yield Remedy(f"Rename to `{meant}`", wrong.renamed(meant), safe and is_certain)


def _padded(flag: Keyword, fields: Fields) -> Remedy:
    """The old flag padded to the longest row if there was no limit, and a limit also cut."""
    has_limit = any(name.startswith("max_") for name in fields.names)
    code = '"max_length"' if has_limit else "True"
    if flag.is_literal:
        intents = flag.replaced("padding", code)
    else:
        intents = flag.renamed("padding", f"{code} if ", " else False")
    if has_limit and fields.has("truncation") is False:
        intents.append(flag.add_beside("truncation", "True"))
    return Remedy(f"Use `padding={code}`", intents)
