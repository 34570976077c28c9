"""The tables of a library: Auto classes, pipeline tasks and default LoRA targets."""

import ast

from hflint.project.library_facts import records
from hflint.project.library_facts.extract import syntax
from hflint.project.library_facts.extract.classes import as_class
from hflint.project.library_facts.extract.modules import Module, Package

Table = dict[str, list[str]]

_AUTO = "transformers.models.auto"
_PLACES = {
    "AutoConfig": (f"{_AUTO}.configuration_auto", "CONFIG_MAPPING_NAMES"),
    "AutoTokenizer": (f"{_AUTO}.tokenization_auto", "TOKENIZER_MAPPING_NAMES"),
    records.LORA_TARGETS: (
        "peft.utils.constants",
        "TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING",
    ),
    records.TOKENIZER_OVERRIDES: (
        f"{_AUTO}.tokenization_auto",
        "MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS",
    ),
}
NAMED_TABLES = (*_PLACES, records.PIPELINE_TASKS)
_MAX_DEPTH = 12


class _UnreadableError(Exception):
    """The table is built in a way that is not understood, so that no entry is known absent."""


def table(package: Package, name: str) -> Table | None:
    try:
        return _table(package, name)
    except _UnreadableError:
        return None


def _table(package: Package, name: str) -> Table:
    if name == records.PIPELINE_TASKS:
        module = package.module("transformers.pipelines")
        tables = (_variable(package, module, each) for each in ("SUPPORTED_TASKS", "TASK_ALIASES"))
        return {task: [] for each in tables for task in each}
    if name in _PLACES:
        path, variable = _PLACES[name]
        return _variable(package, package.module(path), variable)
    auto = as_class(package.find(f"{package.name}.{name}"))
    mapping = auto.attribute("_model_mapping") if auto else None
    if auto is None or mapping is None:
        raise _UnreadableError
    return _evaluate(package, auto.module, mapping, {}, 0)


def _variable(package: Package, module: Module | None, name: str, depth: int = 0) -> Table:
    """Replays the module's statements that build or extend one variable."""
    if module is None or name not in module.bindings or depth > _MAX_DEPTH:
        raise _UnreadableError
    found: Table = {}
    if isinstance(imported := module.bindings[name], str):
        origin, _, original = imported.rpartition(".")
        found = _variable(package, package.module(origin), original, depth + 1)
    for node in syntax.statements(module.body):
        match node:
            case ast.Assign([ast.Name(to)], value) | ast.AnnAssign(ast.Name(to), _, value) if (
                to == name and value
            ):
                found = _evaluate(package, module, value, {name: found}, depth)
            case ast.Assign([ast.Subscript(ast.Name(to), ast.Constant(str(key)))], value) if (
                to == name
            ):
                found[key] = syntax.texts(value)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(to), "update"), [added])) if to == name:
                found |= _evaluate(package, module, added, {name: found}, depth)
    return found


def _evaluate(
    package: Package, module: Module, node: ast.expr, known: dict[str, Table], depth: int
) -> Table:
    def merged(parts: list[ast.expr]) -> Table:
        tables = (_evaluate(package, module, part, known, depth) for part in parts)
        return {key: value for each in tables for key, value in each.items()}

    match node:
        case ast.Name(name):
            return known[name] if name in known else _variable(package, module, name, depth + 1)
        case ast.Constant(str(key)):
            return {key: []}
        case ast.Tuple([ast.Constant(str(key)), value]):
            return {key: syntax.texts(value)}
        case ast.List(parts) | ast.Set(parts):
            return merged(parts)
        case ast.Starred(inner) | ast.Call(ast.Attribute(inner, "items" | "copy")):
            return merged([inner])
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return merged([ast.Tuple([key, value]) if key else value for key, value in pairs])
        case ast.Call(_, [_, names]) if syntax.last_name(node) == "_LazyAutoMapping":
            return merged([names])
        case ast.Call(_, parts, named) if syntax.last_name(node) in ("OrderedDict", "dict", "list"):
            return merged([*parts, *(each.value for each in named)])
    raise _UnreadableError
