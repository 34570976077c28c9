"""Naming a model's output and its fields."""

import ast

from hflint.libraries.transformers.models.outputs import Output

_MAIN_FIELDS = ("logits", "last_hidden_state", "start_logits")


def described(output: Output) -> str:
    return f"the output of {model_name(output)}"


def model_name(output: Output) -> str:
    return (output.called and output.called.model.name) or "the model"


def main_field(output: Output) -> str | None:
    return next((name for name in _MAIN_FIELDS if output.fields.has(name)), None)


def call_of(output: Output) -> list[ast.AST]:
    """For `Report.explains`: the same mistake with this output is reported once."""
    return [output.node] if output.node else []


def subject_of(node: ast.AST) -> ast.expr | None:
    """The object of an attribute access or a subscript."""
    return node.value if isinstance(node, ast.Attribute | ast.Subscript) else None
