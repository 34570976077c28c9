"""Keywords of a trainer that belong to its config."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from hflint.edits.intents import InsertBefore, Intent, Remove, Replace, SetKeyword
from hflint.edits.spelling import spell
from hflint.edits.statements import block_of
from hflint.facts import Facts
from hflint.flow.values import Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.transformers.trainer.settings import Settings
from hflint.rule import Remedy
from hflint.source.syntax import statement_of, text_of
from hflint_rules._wording import listing
from hflint_rules.versions._keywords import Keyword, target_of
from hflint_rules.versions._release import families
from hflint_rules.versions._retired_arguments import change_of


class Move(NamedTuple):
    old: Keyword
    name: str
    """What the config calls it."""


def config_class(trainer: str, facts: Facts) -> str | None:
    if not trainer.endswith("Trainer"):
        return None
    suffix = "Config" if trainer.startswith("trl.") else "TrainingArguments"
    config = trainer.removesuffix("Trainer") + suffix
    return config if facts.exists(config) else None


def move_of(old: Keyword, config: str, facts: Facts) -> Move | None:
    signature = facts.signature(config)
    change = change_of(families(facts, config), old.name)
    is_rename = change is not None and not change.switch and not any(change.around)
    names = (old.name, change.successor) if change and is_rename else (old.name,)
    found = (name for name in names if name and signature and name in signature.names)
    return next((Move(old, name) for name in found), None)


def moved(moves: list[Move], config: str, arguments: Arguments, facts: Facts) -> Iterator[Remedy]:
    call = arguments.node
    if not isinstance(call, ast.Call) or not all(move.old.key in call.keywords for move in moves):
        return
    library, _, cls = config.partition(".")
    title = f"Move {listing(move.old.name for move in moves)} to `{cls}`"
    removals: list[Intent] = [Remove(move.old.key) for move in moves if move.old.key]
    values = {move.name: move.old.written for move in moves if move.old.written}
    given = _given_config(call, config)
    if given is None:
        if arguments.fields.has("args") is False:
            name, imports = spell(call, library, cls)
            pairs = ", ".join(f"{key}={text_of(value)}" for key, value in values.items())
            added = SetKeyword(call, "args", f"{name}({pairs})")
            yield Remedy(title, [*imports, *removals, added], safe=True)
        return
    made = _construction(given, arguments.view("args"))
    if made is None:
        return
    intents = [*removals, *_converted(made, config, facts)]
    for key, value in values.items():
        if _is_ready(value, made, call):
            intents.append(SetKeyword(made, key, text_of(value)))
        else:
            intents.append(InsertBefore(call, f"{text_of(given)}.{key} = {text_of(value)}"))
    overwrites = any(each.arg in values for each in made.keywords)
    yield Remedy(title, intents, safe=not overwrites)


def _given_config(trainer: ast.Call, config: str) -> ast.expr | None:
    named = next((each.value for each in trainer.keywords if each.arg == "args"), None)
    position = 2 if config.endswith(("DPOConfig", "KTOConfig")) else 1
    return named or next(iter(trainer.args[position:]), None)


def _construction(given: ast.expr, config: Value) -> ast.Call | None:
    """The call that makes the config. For a positional one, the latest assignment beside it."""
    found: ast.AST | None = given
    if isinstance(config, Settings) and isinstance(config.arguments, Arguments):
        found = config.arguments.node
    elif not isinstance(given, ast.Call):
        block = block_of(statement_of(given))
        earlier = block[: block.index(statement_of(given))]
        values = (getattr(statement, "value", None) for statement in reversed(earlier))
        found = next((value for value in values if target_of(value) == ast.unparse(given)), None)
    return found if isinstance(found, ast.Call) and _is_config(found) else None


def _is_config(call: ast.Call) -> bool:
    return ast.unparse(call.func).endswith(("TrainingArguments", "Config"))


def _converted(made: ast.Call, config: str, facts: Facts) -> list[Intent]:
    """trl's settings are not among those of `TrainingArguments`."""
    library, _, cls = config.partition(".")
    if library != "trl" or not ast.unparse(made.func).endswith("TrainingArguments"):
        return []
    name, imports = spell(made, library, cls)
    intents: list[Intent] = [*imports, Replace(made.func, name)]
    signature, given = facts.signature(config), {each.arg for each in made.keywords}
    turns_on_bf16 = signature is not None and signature.defaults.get("bf16") is not False
    if turns_on_bf16 and not given & {"bf16", None}:
        intents.append(SetKeyword(made, "bf16", "False"))
    return intents


def _is_ready(value: ast.expr, made: ast.Call, trainer: ast.Call) -> bool:
    """Whether the value means the same where the config is made."""
    names = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
    first, last = statement_of(made), statement_of(trainer)
    if not names or first is last:
        return True
    block = block_of(last)
    if first not in block:
        return False
    return not any(
        isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id in names
        for statement in block[block.index(first) : block.index(last)]
        for node in ast.walk(statement)
    )
