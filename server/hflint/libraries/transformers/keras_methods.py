"""The methods that a model has from Keras. What they do is loaded when one is first called."""

from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.flow.values import INERT, Handler, Value
from hflint.libraries.transformers.models.state import METHODS, ONLY_IN_KERAS, Model

_KERAS_OPTIONS = ("optimizer", "loss", "metrics", "run_eagerly", "jit_compile")


def _keras_method(name: str) -> Handler[Model]:
    def method(flow: Flow, me: Value, model: Model, call: Call) -> Value:
        from hflint.libraries.keras import feeding, training
        from hflint.libraries.keras.state import KerasMethodOnTorch

        # torch has a `compile` too, which takes other arguments.
        is_keras_call = name != "compile" or any(map(call.keywords.has, _KERAS_OPTIONS))
        if model.is_stock_torch and is_keras_call:
            return flow.fail(KerasMethodOnTorch(model, name))
        if model.framework != "tf" or name == "summary":
            return INERT
        if name == "compile":
            return training.compile_model(flow, me, model, call)
        if name == "prepare_tf_dataset":
            return feeding.prepare_tf_dataset(flow, model, call)
        return training.run(flow, me, model, call, name)

    return method


@METHODS("compute_loss")
def _compute_loss(flow: Flow, me: Value, model: Model, call: Call) -> Value:
    """It is registered only so that `compile(loss=model.compute_loss)` can be recognised."""
    return INERT


for _name in ("compile", *ONLY_IN_KERAS):
    METHODS(_name)(_keras_method(_name))
