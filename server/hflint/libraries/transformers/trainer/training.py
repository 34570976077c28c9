"""`train`, and the loaders that a Trainer hands out."""

from __future__ import annotations

from hflint.flow.calls import Call
from hflint.flow.fields import NO_FIELDS, Entry
from hflint.flow.machine import Flow
from hflint.flow.sizes import Size
from hflint.flow.values import INERT, Handler, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.dispatch import facts_of
from hflint.libraries.events import LibraryCalled
from hflint.libraries.torch.freezing import frozen_module
from hflint.libraries.transformers.trainer import batches
from hflint.libraries.transformers.trainer.evaluation import evaluate_sets, leaves_metrics_alone
from hflint.libraries.transformers.trainer.events import (
    BestMetricSought,
    ForeignTraining,
    TrainingStarted,
)
from hflint.libraries.transformers.trainer.loss import PREPARING, compute_loss
from hflint.libraries.transformers.trainer.overrides import check_training_overrides
from hflint.libraries.transformers.trainer.settings import Settings, settings_of
from hflint.libraries.transformers.trainer.signatures import stock_model
from hflint.libraries.transformers.trainer.state import METHODS, PLAIN, Trainer

_STEP = ("training_step", "_inner_training_loop", *PREPARING)
_EVALUATING = ("evaluate", "_evaluate", "_maybe_log_save_evaluate", "_inner_training_loop")


def training_step(flow: Flow, trainer: Trainer, batch: Value) -> None:
    if trainer.is_stock and not trainer.overrides(flow, *_STEP):
        step = batches.step_of(flow, trainer, "train")
        with flow.within(step):
            compute_loss(flow, trainer, batch, step)


def training_batch(flow: Flow, trainer: Trainer) -> Value:
    dataset = batches.own_dataset(trainer, "train_dataset")
    return batches.next_batch(flow, trainer, dataset, batches.step_of(flow, trainer, "train"))


@METHODS("train")
def _train(flow: Flow, me: Value, trainer: Trainer, call: Call) -> Value:
    settings = settings_of(flow, trainer.settings)
    callbacks = trainer.all_callbacks(flow)
    arguments = Arguments.of(flow, call)
    if trainer.is_stock:
        flow.emit(LibraryCalled(f"{PLAIN}.train", arguments))
    flow.emit(TrainingStarted(trainer.arguments, settings, callbacks.items))
    # A subclass or a callback may unfreeze the model as training starts.
    if trainer.owner.is_none() and callbacks.size.exact == 0:
        if not trainer.is_stock:
            flow.emit(ForeignTraining(flow.snapshot(trainer.model)))
        elif trainer.arguments.given("compute_loss_func") is False and (
            frozen := frozen_module(flow, trainer.model)
        ):
            flow.emit(frozen)
    check_training_overrides(flow, trainer)
    _align_pad_token(flow, trainer)
    training_step(flow, trainer, training_batch(flow, trainer))
    flow.node = call.node
    if trainer.is_stock and _evaluates(settings) and not trainer.overrides(flow, *_EVALUATING):
        _evaluate_in_training(flow, trainer, settings, arguments.view("ignore_keys_for_eval"))
    return INERT


def _align_pad_token(flow: Flow, trainer: Trainer) -> None:
    """Training copies the tokenizer's pad id into the model's config, where it then stays."""
    model, processor = stock_model(flow, trainer.model), flow.view(trainer.processor)
    if (
        model
        and not processor.is_none()
        and facts_of(flow).at_least("transformers", "4.56") is not False
    ):
        flow.set_attribute(model.config, "pad_token_id", INERT)


def _evaluates(settings: Settings) -> bool:
    strategy = settings.strategy("eval_strategy")
    if strategy != "steps":
        return strategy == "epoch"
    last, first = settings.number("max_steps", -1), settings.eval_steps
    return last is None or first is None or not 0 < last < first


def _evaluate_in_training(
    flow: Flow, trainer: Trainer, settings: Settings, ignore_keys: Value
) -> None:
    dataset = batches.own_dataset(trainer, "eval_dataset")
    if flow.view(dataset.value).is_none():
        return
    evaluations = evaluate_sets(flow, trainer, dataset, ignore_keys)
    if not leaves_metrics_alone(flow, trainer):
        return
    metrics = NO_FIELDS
    for name, evaluation in evaluations.items():
        metrics = metrics.updated(evaluation.metrics(f"eval_{name}" if name else "eval"))
    first, names = next(iter(evaluations.values())), tuple(filter(None, evaluations))
    flow.emit(
        BestMetricSought(
            settings, trainer.arguments, metrics, first.computed, first.has_labels, names
        )
    )


def _loader(phase: batches.Phase, keyword: str) -> Handler[Trainer]:
    def get(flow: Flow, me: Value, trainer: Trainer, call: Call) -> Value:
        dataset: Entry = call.get(keyword, 0) or batches.own_dataset(trainer, keyword)
        if flow.view(dataset.value).is_none():
            dataset = batches.own_dataset(trainer, keyword)
        step = batches.step_of(flow, trainer, phase)
        if flow.view(dataset.value).is_instance("builtins.str"):
            return INERT
        return flow.sequence(
            flow.snapshot(batches.stock_batch(flow, trainer, dataset, step)), Size(1)
        )

    return get


METHODS("get_train_dataloader")(_loader("train", "train_dataset"))
METHODS("get_eval_dataloader")(_loader("evaluate", "eval_dataset"))
METHODS("get_test_dataloader")(_loader("predict", "test_dataset"))
