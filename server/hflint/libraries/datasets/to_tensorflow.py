"""`to_tf_dataset`. What it does is loaded when it is first called."""

from hflint.flow.calls import Call
from hflint.flow.machine import Flow
from hflint.flow.values import Value
from hflint.libraries.datasets.state import METHODS, Dataset


@METHODS("to_tf_dataset")
def _to_tf_dataset(flow: Flow, me: Value, dataset: Dataset, call: Call) -> Value:
    from hflint.libraries.keras.feeding import to_tf_dataset

    return to_tf_dataset(flow, me, call)
