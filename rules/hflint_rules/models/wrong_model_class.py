"""The class does not suit the checkpoint that it loads.

An Auto class refuses an architecture that has no such head: T5 is no causal language model, and
GPT-2 no sequence-to-sequence model. A concrete class of another architecture is worse. It finds
none of its weights in the checkpoint, and the model runs with random ones.

## Example

```python
from transformers import AutoModelForCausalLM

model = AutoModelForCausalLM.from_pretrained("t5-small")  # <-
```

```text error
ValueError: Unrecognized configuration class ... for this kind of AutoModel: AutoModelForCausalLM.
```

```diff
-from transformers import AutoModelForCausalLM
+from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM
-model = AutoModelForCausalLM.from_pretrained("t5-small")
+model = AutoModelForSeq2SeqLM.from_pretrained("t5-small")
```
"""

from collections.abc import Iterator

from hflint.facts import Facts
from hflint.flow.trace import assumptions
from hflint.libraries.transformers import CHECKPOINT_PARAMETER
from hflint.libraries.transformers.models.events import ModelLoaded
from hflint.libraries.transformers.models.heads import LANGUAGE_MODELS, auto_class_for
from hflint.libraries.transformers.models.state import Model
from hflint.rule import Remedy, Report, Rule, Site
from hflint_rules.models import _classes

rule = Rule("wrong-model-class", __doc__, order=10)
# Architectures of different groups give their weights different names.
_WEIGHT_NAMES = {
    **dict.fromkeys(("roberta", "xlm-roberta", "camembert"), "roberta"),
    **dict.fromkeys(("llama", "mistral", "qwen2"), "llama"),
    **dict.fromkeys(("t5", "mt5"), "t5"),
    **{name: name for name in ("bert", "distilbert", "albert", "electra", "gpt2", "bart")},
}
_LANGUAGE_LOADERS = ("AutoModelForSeq2SeqLM", "AutoModelForCausalLM", "AutoModelForMaskedLM")


@rule.on(ModelLoaded)
def check(event: ModelLoaded, site: Site) -> Iterator[Report]:
    loader, model = event
    checkpoint, facts = model.checkpoint, site.facts
    saved = checkpoint and not checkpoint.remote_code and checkpoint.model_type
    if not checkpoint or not saved or not model.loaded:
        return
    # A pipeline or a trainer that is given a name chooses the class itself.
    if model.loaded.node_of(CHECKPOINT_PARAMETER) is None:
        return
    name = model.loaded.constant(CHECKPOINT_PARAMETER, str)
    trace = model.loaded.assumed(CHECKPOINT_PARAMETER) or assumptions(model.trace)
    if "AutoModel" in loader:
        if model.loaded.entry("config") is None and facts.auto_class(loader, saved) is False:
            yield Report(
                f"{name} is a {saved} model, which {loader} does not support, so loading fails.",
                trace=trace,
                fixes=lambda _: _supported(model, saved, facts),
            )
    elif _shares_no_weights(model.model_type, saved, checkpoint.architecture):
        yield Report(
            f"{name} is a {saved} model, so {loader} finds none of its weights there and starts "
            "from random ones.",
            trace=trace,
            fixes=lambda _: _same_head(model, saved, facts),
            severity="warning",
        )


def _shares_no_weights(wanted: str | None, saved: str, architecture: str | None) -> bool:
    groups = {_WEIGHT_NAMES.get(wanted or ""), _WEIGHT_NAMES.get(saved)}
    if None in groups or len(groups) == 1:
        return False
    # These three differ only in the prefix of their names, and a bare model is saved without it.
    has_prefix = "For" in (architecture or "")
    return has_prefix or not groups <= {"bert", "roberta", "electra"}


def _supported(model: Model, saved: str, facts: Facts) -> Iterator[Remedy]:
    if model.head not in LANGUAGE_MODELS or not model.loaded:
        return
    for name in _LANGUAGE_LOADERS:
        auto = _classes.for_framework(model, name)
        if facts.auto_class(auto, saved):
            yield from _classes.loading_with(model.loaded.node, auto)


def _same_head(model: Model, saved: str, facts: Facts) -> Iterator[Remedy]:
    auto = _classes.for_framework(model, auto_class_for(model.head) or "")
    if model.loaded and (concrete := facts.auto_class(auto, saved)):
        yield from _classes.loading_with(model.loaded.node, concrete)
    else:
        yield from _supported(model, saved, facts)
