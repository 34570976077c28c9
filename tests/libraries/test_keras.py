"""What reaches a TensorFlow model through Keras."""

import pytest

from hflint.libraries.events import LossNeeded
from hflint.libraries.keras.state import KerasRan
from hflint.libraries.transformers.models.events import ModelCalled
from tests.support.programs import events

START = """
import tensorflow as tf
from datasets import Dataset
from transformers import TFAutoModelForSequenceClassification
table = Dataset.from_dict({"input_ids": [[5, 6]] * 2, "label": [0, 1], "idx": [7, 8]})
model = TFAutoModelForSequenceClassification.from_pretrained("distilbert-base-uncased")
"""
SLICES = 'tf.data.Dataset.from_tensor_slices(({"input_ids": [[5, 6]]}, [1])).shuffle(2).batch(2)'


def last(source, kind):
    return events(START + source, kind, under="tf")[-1]


@pytest.mark.parametrize("data", ["model.prepare_tf_dataset(table)", SLICES])
@pytest.mark.parametrize(
    ("loss", "names"), [("", ("input_ids", "labels")), (', loss="mse"', ("input_ids",))]
)
def test_the_model_gets_the_labels_only_under_its_own_loss(data, loss, names):
    inputs = last(f'model.compile("adam"{loss})\nmodel.fit({data})', ModelCalled).inputs
    assert inputs.names == names
    assert inputs.value("input_ids").framework == "tf"


def test_predict_leaves_the_labels_out():
    assert last(f"model.predict({SLICES})", ModelCalled).inputs.has("labels") is False


def test_to_tf_dataset_tells_what_it_left_out():
    ran = last('model.fit(table.to_tf_dataset(2, ["input_ids", "idx"]))', KerasRan)
    assert ran.selection.left_out.names == ("label",)
    assert ran.targets is None


def test_fit_needs_the_own_loss():
    assert last(f'model.compile("adam")\nmodel.fit({SLICES})', LossNeeded).loss.is_none() is False


@pytest.mark.parametrize(
    "loss",
    [
        '"sparse_categorical_crossentropy"',
        "tf.keras.losses.sparse_categorical_crossentropy",
        "[tf.losses.SparseCategoricalCrossentropy()]",
    ],
)
def test_each_spelling_of_a_loss(loss):
    ran = last(f'model.compile("adam", {loss})\nmodel.fit({SLICES})', KerasRan)
    assert ran.compilation.loss.name == "sparse_categorical_crossentropy"
    assert ran.compilation.loss.takes_logits is False


def test_unknown_code_may_compile_the_model_again():
    source = f'model.compile("adam", "mse")\nprepare(model)\nmodel.fit({SLICES})'
    assert last(source, KerasRan).compilation is None
