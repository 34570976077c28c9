"""What `forward` and `generate` have in common, and the syntax of the call that runs them."""

import ast
from collections.abc import Iterator

from hflint.edits.intents import Intent, Remove, SetKeyword
from hflint.flow.fields import Entry
from hflint.libraries.transformers.generation.events import Generated
from hflint.libraries.transformers.models.events import ModelCalled
from hflint.libraries.transformers.models.state import KERAS_RUNS
from hflint.source.syntax import ancestors, parent_of, span_of, syntax_of

Run = ModelCalled | Generated
"""An event in which a model gets inputs."""


def is_direct(run: Run) -> bool:
    """Whether the program itself makes the call, rather than a Trainer, Keras or a pipeline."""
    if isinstance(run, Generated):
        # When a library generates, the ids are not among the arguments that the program wrote.
        return any(name in run.arguments.fields for name in ("inputs", *run.inputs))
    method = getattr(getattr(run.node, "func", None), "attr", None)
    if run.model.framework != "pt" and method in KERAS_RUNS:
        return False
    return run.step is None or method not in ("train", "evaluate", "predict", "compute_loss")


def callee(run: Run) -> str:
    return "`generate`" if isinstance(run, Generated) else run.model.name or "the model"


def written_in(call: ast.AST | None, entry: Entry | None) -> ast.expr | None:
    """The argument's expression, if it stands in the call and does not come through `**`."""
    node = entry and entry.node
    if not isinstance(call, ast.Call) or not isinstance(node, ast.expr):
        return None
    named = [keyword.value for keyword in call.keywords if keyword.arg]
    return node if node in call.args or node in named else None


def spread_in(call: ast.AST | None) -> ast.expr | None:
    """The first mapping that the call unpacks."""
    keywords = call.keywords if isinstance(call, ast.Call) else []
    return next((keyword.value for keyword in keywords if keyword.arg is None), None)


def argument_around(node: ast.expr) -> ast.AST:
    """The expression with its keyword, if it has one."""
    above = parent_of(node)
    return above if isinstance(above, ast.keyword) else node


def as_keyword(call: ast.AST, old: ast.expr, name: str, code: str) -> list[Intent]:
    return [Remove(argument_around(old)), SetKeyword(call, name, code)]


def is_reference(node: ast.AST) -> bool:
    """Whether it can be written twice without doing anything twice."""
    return not any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(node))


def function_around(node: ast.AST) -> ast.AST | None:
    kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    return next((above for above in ancestors(node) if isinstance(above, kinds)), None)


def nodes_in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Those of the enclosing function, then those of the module's top level."""
    if function := function_around(node):
        yield from ast.walk(function)
    for statement in syntax_of(node).body:
        if not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield from ast.walk(statement)


def runs_before(node: ast.AST, later: ast.AST) -> bool:
    """By their order in the text. Code in another function is taken to have run."""
    if function_around(node) is not function_around(later):
        return True
    first, second = span_of(node), span_of(later)
    return (first.cell or 0, first.end) <= (second.cell or 0, second.start)
