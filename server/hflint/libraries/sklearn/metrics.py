"""scikit-learn's metrics for classifiers."""

from typing import Literal, NamedTuple

from hflint.flow.calls import Call
from hflint.flow.fields import Entry
from hflint.flow.machine import Flow
from hflint.flow.scalars import Number, Text
from hflint.flow.sequences import Seq
from hflint.flow.values import INERT, Guard, Symbol, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.registry import CallModel, models

# These give one number. So do the averaged ones, unless they are given `average=None`.
_SCORES = ("accuracy_score", "balanced_accuracy_score", "matthews_corrcoef", "cohen_kappa_score")
_AVERAGED = ("f1_score", "fbeta_score", "precision_score", "recall_score", "jaccard_score")
_OTHERS = (
    "classification_report", "confusion_matrix", "hamming_loss", "multilabel_confusion_matrix",
    "precision_recall_fscore_support", "zero_one_loss",
)  # fmt: skip


class ClassesCompared(NamedTuple):
    """Event: a metric takes these for classes."""

    metric: str
    compared: tuple[Entry, ...]
    """Snapshots of the arguments."""
    library: Literal["sklearn", "evaluate"] = "sklearn"


class TwoClassesExpected(NamedTuple):
    """Event: a metric's `average` is "binary"."""

    metric: str
    labels: Value
    """A snapshot of the true classes."""
    path: Guard
    """The undecided tests that lead to the call."""


class ScoresRanked(NamedTuple):
    """Event: `roc_auc_score` is called in its default mode, which is for two classes."""

    labels: Value
    scores: Entry
    """A snapshot, and the argument."""


def takes_two_classes(arguments: Arguments, *, by_default: bool) -> bool:
    """Whether a metric's `average` is "binary"."""
    if arguments.entry("average") is None:
        return by_default
    is_assumed = bool(arguments.assumed("average"))
    return arguments.constant("average", str) == "binary" and not is_assumed


def metric_name(value: Value) -> str | None:
    """The bare name of the metric, or None if the value is none of these functions."""
    module, _, name = value.path.rpartition(".") if isinstance(value, Symbol) else ("", "", "")
    return name if module == "sklearn.metrics" and name in _SCORES + _AVERAGED + _OTHERS else None


def _metric(name: str) -> CallModel:
    def compare(flow: Flow, call: Call) -> Value:
        arguments = Arguments.of(flow, call, "y_true", "y_pred")
        given = (arguments.entry("y_pred"), arguments.entry("y_true"))
        flow.emit(ClassesCompared(name, tuple(entry for entry in given if entry)))
        if takes_two_classes(arguments, by_default=name in _AVERAGED):
            flow.emit(TwoClassesExpected(name, arguments.view("y_true"), flow.path))
        return _result(name, arguments)

    return compare


def _result(name: str, arguments: Arguments) -> Value:
    is_averaged = arguments.view("average", Text()).is_none() is False
    if name in _SCORES or (name in _AVERAGED and is_averaged):
        return Number("float")
    if name == "precision_recall_fscore_support":
        return Seq.of("tuple", [INERT] * 4)
    is_text = name == "classification_report" and arguments.flag("output_dict") is False
    return Text() if is_text else INERT


for _name in (*_SCORES, *_AVERAGED, *_OTHERS):
    models(f"sklearn.metrics.{_name}")(_metric(_name))


@models("sklearn.metrics.roc_auc_score")
def _roc_auc(flow: Flow, call: Call) -> Value:
    arguments = Arguments.of(flow, call, "y_true", "y_score")
    if (scores := arguments.entry("y_score")) and arguments.entry("multi_class") is None:
        flow.emit(ScoresRanked(arguments.view("y_true"), scores))
    return INERT
