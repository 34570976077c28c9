"""The ways in which programs turn class names into numbers."""

import pytest

from tests.support.programs import infer

SETUP = """
from datasets import Dataset
from sklearn.preprocessing import LabelEncoder
names = ["low", "mid", "high", "unused"]
data = Dataset.from_dict({"level": ["low", "high", "mid"]})
"""


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("names.index(row['level'])", {0, 1, 2}),
        ("{name: at for at, name in enumerate(names, 1)}[row['level']]", {1, 2, 3}),
    ],
)
def test_only_the_classes_that_occur_are_numbered(number, expected):
    data = infer(f"{SETUP}data.map(lambda row: {{'label': {number}}})")
    assert data.columns.value("label").occurs == expected


def test_a_label_encoder_counts_from_zero():
    labels = infer(SETUP + "LabelEncoder().fit_transform(data['level'])")
    assert (labels.dtype, labels.element.occurs) == ("int64", {0, 1, 2})


@pytest.mark.parametrize(
    ("fitting", "expected"),
    [
        ("encoder.fit(data['level'])", {0, 1, 2}),
        ("encoder.fit_transform(['high', 'least', 'low', 'mid'])", {0, 2, 3}),
        ("encoder = encoder.fit(names); encoder.classes_ = load()", set()),
        ("encoder.fit(names); refit(encoder)", set()),
        ("encoder.fit(names)\nif unknown(): encoder.fit(['high', 'least', 'low', 'mid'])", set()),
    ],
)
def test_a_label_encoder_remembers_its_classes(fitting, expected):
    labels = infer(f"{SETUP}encoder = LabelEncoder()\n{fitting}\nencoder.transform(data['level'])")
    assert labels.element.occurs == expected
