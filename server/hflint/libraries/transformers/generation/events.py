"""The events that `generate` and pipelines emit."""

import ast
from typing import NamedTuple

from hflint.flow.fields import Fields
from hflint.libraries.arguments import Arguments
from hflint.libraries.transformers.models.state import Model


class Generated(NamedTuple):
    """`generate` is called."""

    model: Model
    inputs: Fields
    """Snapshots of the arguments that go to the model. The first positional one is `input_ids`."""
    arguments: Arguments
    """All arguments. The first positional one is `inputs`."""
    settings: Fields
    """The settings in force: the call's, over its GenerationConfig's, over the model's. Closed if
    every other setting has the library's default."""
    node: ast.AST


class PipelineRan(NamedTuple):
    """A pipeline that does not generate hands a text to its model."""

    model: Model
    inputs: Fields


class SettingsBuilt(NamedTuple):
    """A GenerationConfig is made, which validates its arguments."""

    settings: Fields
    node: ast.AST
