"""Shapes, element types and gradients through torch and numpy."""

import pytest

from hflint.libraries.arrays import Stacked
from hflint.libraries.torch.events import TensorExpected, ToNumpy
from tests.support.programs import events, infer

PRELUDE = "import numpy as np\nimport torch\nx = torch.tensor([[1, 2, 3], [4, 5, 6]])\n"


@pytest.mark.parametrize(
    ("expression", "shape", "dtype"),
    [
        ("x", (2, 3), "int64"),
        ("x[0]", (3,), "int64"),
        ("x[:, -2:]", (2, 2), "int64"),
        ("x[..., None]", (2, 3, 1), "int64"),
        ("x[:1].squeeze(0).float()", (3,), "float32"),
        ("x.unsqueeze(1).to(torch.int)", (2, 1, 3), "int32"),
        ("x.float().softmax(-1).mean(dim=1)", (2,), "float32"),
        ("x.float().norm(1)", (), "float32"),
        ("torch.norm(x.float(), 1, 0)", (3,), "float32"),
        ("torch.argmax(x.float(), -1)", (2,), "int64"),
        ("torch.stack([x, x])", (2, 2, 3), "int64"),
        ("torch.full((4,), -1)", (4,), "int64"),
        ("torch.FloatTensor([1, 0])", (2,), "float32"),
        ("np.array([[0.5], [1]])", (2, 1), "float64"),
        ("np.zeros((5, 0), dtype=int)", (5, 0), "int64"),
        ("torch.nn.Linear(3, 7)(x.float())", (2, 7), None),
        ("torch.nn.Sequential(torch.nn.ReLU(), torch.nn.Linear(3, 4))(x.float())", (2, 4), None),
        ("torch.nn.CrossEntropyLoss()(x.float(), x[:, 0])", (), None),
    ],
)
def test_shape_and_dtype(expression, shape, dtype):
    tensor = infer(PRELUDE + expression)
    assert (tuple(size.exact for size in tensor.shape), tensor.dtype) == (shape, dtype)


def test_values_follow_arithmetic():
    assert infer(PRELUDE + "x - 1").element.occurs == {0, 1, 2, 3, 4, 5}


def test_ragged_lists():
    (even, ragged) = events(PRELUDE + "torch.tensor([[1, 2], [3]])", Stacked)
    assert (even.layout.ragged, ragged.layout.ragged.high) == (None, 2)


def test_only_what_is_known_not_to_be_a_tensor_is_refused():
    source = PRELUDE + "torch.softmax(x, 0)\ntorch.softmax(mystery, 0)\ntorch.softmax([1.0], 0)"
    assert [event.value.kind for event in events(source, TensorExpected)] == ["list"]


def test_numpy_converts_tensors():
    source = PRELUDE + "x.numpy()\nnp.argmax(x)\nnp.argmax(x.tolist())"
    assert [event.function for event in events(source, ToNumpy)] == ["numpy", "numpy.argmax"]


def test_a_module_runs_forward_under_its_decorator():
    source = """
        import torch

        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.head = torch.nn.Linear(2, 3)

            @torch.no_grad()
            def forward(self, x):
                return self.head(x)

        torch.nn.DataParallel(Net().eval())(torch.zeros(4, 2))
    """
    tensor = infer(source)
    assert ([size.exact for size in tensor.shape], tensor.requires_grad) == ([4, 3], False)


@pytest.mark.parametrize("line", ["torch.no_grad().__enter__()", "torch.nn.Sequential(model)"])
def test_gradients_may_be_off_by_other_means(line):
    source = f"""
        import torch, transformers
        model = transformers.BertModel.from_pretrained("bert-base-uncased")
        {line}
        model(torch.tensor([[1]])).last_hidden_state
    """
    assert infer(source).requires_grad is None
    assert infer(source.replace(line, "")).requires_grad
