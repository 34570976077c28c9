"""Watches tokenizer classes load checkpoints, which may have been saved by another class."""

from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.libraries.arguments import Arguments
from hflint.libraries.registry import models_family
from hflint.libraries.transformers.models.config import SOURCE, load_config
from hflint.libraries.transformers.models.events import TokenizerLoaded


@models_family("transformers")
def _watch(flow: Flow, name: str, call: Call) -> None:
    """The model of tokenizers, which comes later, gives the result."""
    if not name.endswith(("Tokenizer.from_pretrained", "TokenizerFast.from_pretrained")):
        return
    arguments = Arguments.of(flow, call, SOURCE)
    config = load_config(flow, arguments)
    if config.checkpoint:
        flow.emit(TokenizerLoaded(name.split(".")[1], config.checkpoint, config.trace))
