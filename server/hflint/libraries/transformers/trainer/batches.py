"""From a Trainer's dataset to a batch."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from hflint.flow.classes import Instance
from hflint.flow.fields import Entry
from hflint.flow.machine import Flow
from hflint.flow.mappings import Dict
from hflint.flow.sizes import Size
from hflint.flow.values import UNKNOWN, Value
from hflint.libraries.batching.feed import TrainerStep
from hflint.libraries.batching.fetch import fetch
from hflint.libraries.datasets.state import Dataset
from hflint.libraries.transformers.trainer.events import DatasetTaken
from hflint.libraries.transformers.trainer.settings import settings_of
from hflint.libraries.transformers.trainer.signatures import column_filter
from hflint.libraries.transformers.trainer.state import Trainer

Phase = Literal["train", "evaluate", "predict"]
_LOADERS = {
    "train": ("get_train_dataloader", "_inner_training_loop", "get_batch_samples"),
    "evaluate": ("get_eval_dataloader",),
    "predict": ("get_test_dataloader",),
}
_LOADING = (
    "_get_dataloader",
    "_remove_unused_columns",
    "_get_collator_with_removed_columns",
    "_set_signature_columns_if_needed",
    "_signature_columns",
    "label_names",
)
_NO_ROWS = ("pandas.DataFrame", "torch.utils.data.DataLoader")


def step_of(flow: Flow, trainer: Trainer, phase: Phase) -> TrainerStep:
    """Its `model` argument is the model as it is now, even if `model_init` made it."""
    model = Entry(flow.snapshot(trainer.model), trainer.arguments.node_of("model"))
    arguments = replace(trainer.arguments, fields=trainer.arguments.fields.put("model", model))
    return TrainerStep(phase, arguments, settings_of(flow, trainer.settings).arguments)


def own_dataset(trainer: Trainer, keyword: str) -> Entry:
    return Entry(trainer.arguments.value(keyword), trainer.arguments.node_of(keyword))


def next_batch(flow: Flow, trainer: Trainer, dataset: Entry, step: TrainerStep) -> Value:
    """What the Trainer's loop gets, whoever builds the loader."""
    if trainer.overrides(flow, *_LOADERS[step.phase or "train"]):
        return UNKNOWN
    return stock_batch(flow, trainer, dataset, step)


def stock_batch(flow: Flow, trainer: Trainer, dataset: Entry, step: TrainerStep) -> Value:
    if not trainer.is_stock or trainer.overrides(flow, *_LOADING):
        return UNKNOWN
    node, snapshot = flow.node, flow.snapshot(dataset.value)
    has_own_collator = trainer.arguments.given("data_collator")
    taken = Entry(snapshot, dataset.node)
    flow.emit(DatasetTaken(taken, step, has_own_collator))
    if snapshot.is_none() or isinstance(snapshot, Dict) or any(map(snapshot.is_instance, _NO_ROWS)):
        return UNKNOWN
    settings = settings_of(flow, trainer.settings)
    keep = column_filter(flow, trainer.model, settings)
    collator_node = trainer.arguments.node_of("data_collator") if has_own_collator else None
    collator = Entry(trainer.collator, collator_node)
    with flow.within(step):
        batch = fetch(
            flow, dataset, collator, batch_size(step), trainer.arguments, "data_collator", keep
        )
    flow.node = node
    return flow.settle(batch)


def has_length(flow: Flow, dataset: Value) -> bool | None:
    if isinstance(dataset, Dataset):
        return None if dataset.streaming is None else not dataset.streaming
    if isinstance(dataset, Instance) and dataset.cls.foreign_base(flow) is None:
        return dataset.cls.member(flow, "__len__") is not None
    return None


def batch_size(step: TrainerStep) -> Size:
    name = f"per_device_{'train' if step.phase == 'train' else 'eval'}_batch_size"
    rows = step.settings.constant(name, int, 8)
    return Size(1) if rows is None else Size.of(rows, step.settings.assumed(name))
