"""What a model class takes, returns and is built from."""

import ast
from collections.abc import Iterator
from typing import Any

from hflint.project.library_facts.extract import signatures, syntax
from hflint.project.library_facts.extract.classes import Class, as_class, local_lineage
from hflint.project.library_facts.extract.modules import Module, Package

_ROOTS = ("PreTrainedModel", "TFPreTrainedModel", "FlaxPreTrainedModel")
_LAYERS = ("Linear", "Embedding", "Conv1D", "Conv1d", "Conv2d", "Conv3d")
_CONTAINERS = ("ModuleDict", "OrderedDict", "add_module", "setattr")
_MAX_DEPTH = 3


def model(package: Package, owner: Class) -> dict[str, Any] | None:
    """The `model` record. None if the class is not a pretrained model."""
    ancestry = local_lineage(package, owner)
    root = next((each for each in ancestry[1:] if each.node.name in _ROOTS), None)
    if root is None:
        return None
    own = ancestry[: ancestry.index(root)]
    forward = _forward(own)
    signature = signatures.of_function(forward[1], is_method=True) if forward else None
    config = _config(package, own)
    has_decoder = _has_decoder(forward[1], config) if forward else None
    outputs = _outputs(package, owner, 0)
    fields = [name for each in outputs for name in _output_fields(package, each)]
    fields += [name for each in outputs for name in _served_aliases(package, each, fields)]
    return {
        "module": owner.module.name,
        "type": syntax.text(_inherited(config, "model_type")) or None,
        "forward": signature,
        "output": outputs[0].node.name if outputs else None,
        "fields": list(dict.fromkeys(fields)) or None,
        "generates": _generates(own, root),
        "encoder_decoder": has_decoder,
        "shifts": any(each.method("prepare_decoder_input_ids_from_labels") for each in own),
        "from_source": _decodes_source(package, owner, 0) if forward else None,
    }


def layers(package: Package, module: Module) -> dict[str, list[str] | None]:
    """Covers the classes of a modeling file, and those of other files that they build on."""
    pending = [Class(module, node) for node in module.body if isinstance(node, ast.ClassDef)]
    seen = {(module.name, each.node.name) for each in pending}
    layer_names: set[str] = set()
    module_names: set[str] = set()
    complete = module.readable
    while pending:
        owner = pending.pop()
        used = [syntax.dotted(base) for base in owner.node.bases]
        for method in owner.methods():
            for target, value in syntax.assignments(method.body):
                if isinstance(target, ast.Attribute) and _may_be_module(value):
                    module_names.add(target.attr)
                    if _is_layer(owner.module, value):
                        layer_names.add(target.attr)
        for call in syntax.calls(owner.method("__init__") or ast.Pass()):
            used.append(syntax.dotted(call.func).removesuffix("._from_config"))
            if syntax.last_name(call) in _CONTAINERS:
                module_names.update(filter(str.isidentifier, syntax.texts(call)))
        # The parts of a composite model are chosen by its config.
        if not owner.node.name.startswith("Generic"):
            complete &= not any(name.startswith(("Auto", "load_backbone", "timm")) for name in used)
        for name in used:
            part = as_class(package.find_in(owner.module, name))
            if part is None or (part.module.name, part.node.name) in seen:
                continue
            seen.add((part.module.name, part.node.name))
            if part.node.name not in _ROOTS and "modeling" in part.module.name:
                pending.append(part)
    return {"layers": sorted(layer_names), "modules": sorted(module_names) if complete else None}


def tokenizer_inputs(package: Package, owner: Class) -> list[str] | None:
    value = _inherited(local_lineage(package, owner), "model_input_names")
    return syntax.texts(value) if isinstance(value, ast.List) else None


def _inherited(ancestry: list[Class], name: str) -> ast.expr | None:
    return next(filter(None, (each.attribute(name) for each in ancestry)), None)


def _forward(ancestry: list[Class]) -> tuple[Class, syntax.Function] | None:
    for each in ancestry:
        if method := each.method("forward") or each.method("call") or each.method("__call__"):
            return each, method
    return None


def _config(package: Package, ancestry: list[Class]) -> list[Class]:
    for each in ancestry:
        named = each.attribute("config_class") or each.annotation("config")
        written = syntax.text(named) or syntax.dotted(named)
        if config := as_class(package.find_in(each.module, written)):
            return local_lineage(package, config)
    return []


def _has_decoder(forward: syntax.Function, config: list[Class]) -> bool | None:
    parameters, is_declared = _parameter_names(forward), _declares_decoder(config)
    if "decoder_input_ids" in parameters:
        return is_declared or None
    # A model that takes no text may name its decoder's inputs in another way.
    return None if is_declared and "input_ids" not in parameters else False


def _parameter_names(function: syntax.Function) -> list[str]:
    return [each.arg for each in function.args.args]


def _declares_decoder(config: list[Class]) -> bool:
    values = [_inherited(config, "is_encoder_decoder")]
    for initializer in filter(None, (each.method("__init__") for each in config)):
        defaults = zip(
            _parameter_names(initializer)[::-1], initializer.args.defaults[::-1], strict=False
        )
        values.append(dict(defaults).get("is_encoder_decoder"))
        values += [syntax.keyword(c, "is_encoder_decoder") for c in syntax.calls(initializer)]
        pairs = syntax.assignments(initializer.body)
        values += [v for to, v in pairs if syntax.own_attribute(to) == "is_encoder_decoder"]
    return any(isinstance(value, ast.Constant) and value.value is True for value in values)


def _generates(own: list[Class], root: Class) -> bool | None:
    def mixes_in(each: Class) -> bool:
        return any("GenerationMixin" in syntax.last_name(base) for base in each.node.bases)

    if any(each.method("can_generate") for each in own):
        return None
    if any(map(mixes_in, own)):
        return True
    if any(each.method("generate") for each in own):
        return None
    return mixes_in(root) and any(each.method("prepare_inputs_for_generation") for each in own)


def _parts(package: Package, ancestry: list[Class], attribute: str | None) -> Iterator[Class]:
    """The classes that the constructor puts in `self.<attribute>`."""
    for each in ancestry:
        initializer = each.method("__init__")
        for target, value in syntax.assignments(initializer.body if initializer else []):
            if attribute and syntax.own_attribute(target) == attribute:
                written = syntax.dotted(value.func) if isinstance(value, ast.Call) else ""
                if part := as_class(package.find_in(each.module, written)):
                    yield part


def _outputs(package: Package, owner: Class, depth: int) -> list[Class]:
    """The output classes that `forward` builds, which its annotation often misstates."""
    ancestry = local_lineage(package, owner)
    forward = _forward(ancestry)
    if forward is None or depth > _MAX_DEPTH:
        return []
    home, method = forward
    returned = [n.value for n in syntax.statements(method.body) if isinstance(n, ast.Return)]
    returned += [arm for n in returned if isinstance(n, ast.IfExp) for arm in (n.body, n.orelse)]
    variables = {node.id for node in returned if isinstance(node, ast.Name)}
    pairs = syntax.assignments(method.body)
    returned += [value for to, value in pairs if isinstance(to, ast.Name) and to.id in variables]
    found: list[Class] = []
    for call in (node for node in returned if isinstance(node, ast.Call)):
        built = as_class(package.find_in(home.module, syntax.dotted(call.func)))
        if built and _output_fields(package, built):
            found.append(built)
        elif attribute := syntax.own_attribute(call.func):
            parts = list(_parts(package, ancestry, attribute))
            inner = [_outputs(package, part, depth + 1) for part in parts]
            found += [each for outputs in inner for each in outputs]
    return found


def _output_fields(package: Package, output: Class) -> list[str]:
    ancestry = local_lineage(package, output)
    if not any(each.node.name == "ModelOutput" for each in ancestry):
        return []
    body = (node for each in reversed(ancestry) for node in each.node.body)
    return [syntax.dotted(node.target) for node in body if isinstance(node, ast.AnnAssign)]


def _served_aliases(package: Package, output: Class, fields: list[str]) -> Iterator[str]:
    """Properties over its fields, as `past_key_values` is since it became `cache`."""
    for method in (m for each in local_lineage(package, output) for m in each.methods()):
        if "property" in map(syntax.last_name, method.decorator_list):
            read = set(filter(None, map(syntax.own_attribute, ast.walk(method))))
            if read.intersection(fields):
                yield method.name


def _decodes_source(package: Package, owner: Class, depth: int) -> bool:
    """Whether `forward`, or a part that it calls, makes `decoder_input_ids` from `input_ids`."""
    ancestry = local_lineage(package, owner)
    forward = _forward(ancestry)
    if (
        forward is None
        or depth > _MAX_DEPTH
        or "decoder_input_ids" not in _parameter_names(forward[1])
    ):
        return False
    for target, value in syntax.assignments(forward[1].body):
        if not isinstance(value, ast.Call):
            continue
        targets = target.elts if isinstance(target, ast.Tuple) else [target]
        if "decoder_input_ids" in map(syntax.dotted, targets):
            if "input_ids" in map(syntax.dotted, value.args):
                return True
        elif any(
            _decodes_source(package, part, depth + 1)
            for part in _parts(package, ancestry, syntax.own_attribute(value.func))
        ):
            return True
    return False


def _may_be_module(value: ast.expr) -> bool:
    if isinstance(value, ast.Attribute) and "config" in syntax.dotted(value):
        return False
    return not isinstance(value, ast.Constant | ast.BinOp | ast.Compare | ast.UnaryOp)


def _is_layer(module: Module, value: ast.expr) -> bool:
    if isinstance(value, ast.IfExp):
        return _is_layer(module, value.body) or _is_layer(module, value.orelse)
    if not isinstance(value, ast.Call):
        return False
    local = module.bindings.get(syntax.dotted(value.func))
    if isinstance(local, ast.ClassDef):
        return any(syntax.last_name(base) in _LAYERS for base in local.bases)
    return syntax.last_name(value) in _LAYERS
