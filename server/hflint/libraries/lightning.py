"""Lightning: its Trainer calls the hooks of the user's module and data module."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from hflint.flow.calls import Call
from hflint.flow.classes import Instance
from hflint.flow.machine import Flow
from hflint.flow.mappings import Dict
from hflint.flow.scalars import NONE, Const, Number
from hflint.flow.values import INERT, UNKNOWN, Method, Methods, Value
from hflint.libraries.arguments import Arguments
from hflint.libraries.events import LossNeeded
from hflint.libraries.gradients import GradMode
from hflint.libraries.registry import models
from hflint.libraries.torch.data import DataLoader
from hflint.libraries.torch.modules import TorchModule

METHODS: Methods[LightningTrainer] = Methods()
_HARMLESS = frozenset(
    {"log", "log_dict", "save_hyperparameters", "hparams", "logger", "trainer", "print"}
    | {"current_epoch", "global_step", "global_rank", "optimizers", "lr_schedulers", "all_gather"}
)
_BEFORE_TRAINING = (
    "configure_optimizers",
    "on_fit_start",
    "on_train_start",
    "on_train_epoch_start",
)
_BATCH_HOOKS = ("on_before_batch_transfer", "transfer_batch_to_device", "on_after_batch_transfer")


@dataclass(frozen=True)
class LightningModule(TorchModule):
    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        return INERT if name in _HARMLESS else super().attribute(flow, me, name)


@dataclass(frozen=True)
class DataModule(Value):
    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        return INERT


@dataclass(frozen=True)
class LightningTrainer(Value):
    methods: ClassVar[Methods[Any]] = METHODS

    def attribute(self, flow: Flow, me: Value, name: str) -> Value:
        return Method(me, name) if self.methods.find(name) else INERT


@models("lightning.LightningModule")
def _module(flow: Flow, call: Call) -> Value:
    return LightningModule(call.subclass) if call.subclass else UNKNOWN


@models("lightning.LightningDataModule")
def _data_module(flow: Flow, call: Call) -> Value:
    return DataModule()


@models("lightning.Trainer")
def _trainer(flow: Flow, call: Call) -> Value:
    return LightningTrainer() if call.subclass is None else UNKNOWN


@METHODS("fit")
def _fit(flow: Flow, me: Value, trainer: LightningTrainer, call: Call) -> Value:
    given = Arguments.of(flow, call, "model", "train_dataloaders", "val_dataloaders", "datamodule")
    if run := _Run.start(flow, call, given, "train_dataloaders", "fit"):
        for name in _BEFORE_TRAINING:
            _hook(flow, run.module, name)
        result = flow.snapshot(run.step("train_dataloaders", "train_dataloader", "training_step"))
        if _optimizes_automatically(flow, run.module):
            flow.emit(
                LossNeeded(result.fields.value("loss") if isinstance(result, Dict) else result)
            )
        with flow.within(GradMode(enabled=False)):
            run.step("val_dataloaders", "val_dataloader", "validation_step")
    return NONE


def _register_evaluation(method: str, loader_hook: str, step_hook: str, *positional: str) -> None:
    @METHODS(method)
    def evaluate(flow: Flow, me: Value, trainer: LightningTrainer, call: Call) -> Value:
        given = Arguments.of(flow, call, "model", "dataloaders", *positional)
        if run := _Run.start(flow, call, given, "dataloaders", method):
            with flow.within(GradMode(enabled=False)):
                run.step("dataloaders", loader_hook, step_hook)
        return INERT


_register_evaluation("validate", "val_dataloader", "validation_step")
_register_evaluation("test", "test_dataloader", "test_step")
_register_evaluation("predict", "predict_dataloader", "predict_step", "datamodule")


class _Run:
    def __init__(self, flow: Flow, given: Arguments, data: Value) -> None:
        self._flow = flow
        self._given = given
        self._data = data
        self.module = given.value("model")

    @classmethod
    def start(cls, flow: Flow, call: Call, given: Arguments, first: str, stage: str) -> _Run | None:
        """None if the module is not the user's own, or not known."""
        if not isinstance(given.view("model"), Instance):
            flow.call_unknown(call)
            return None
        data = given.value("model")
        if given.given("datamodule") is not False:
            data = given.value("datamodule")
        elif _is_data_module(given.view(first)):
            data = given.value(first)
        run = cls(flow, given, data)
        for owner in dict.fromkeys([data, run.module]):
            _hook(flow, owner, "prepare_data")
            _hook(flow, owner, "setup", stage=Const(stage))
        _hook(flow, run.module, "configure_model")
        return run

    def step(self, parameter: str, loader_hook: str, step_hook: str) -> Value:
        flow, loader = self._flow, self._given.value(parameter)
        if _method(flow, self.module, step_hook) is None:
            return UNKNOWN
        if self._given.given(parameter) is False or loader is self._data:
            loader = _hook(flow, self._data, loader_hook)
        owners = (self._data, self.module)
        is_changed = any(_method(flow, owner, name) for owner in owners for name in _BATCH_HOOKS)
        is_known = isinstance(flow.view(loader), DataLoader) and not is_changed
        batch = flow.iterate(loader).member() if is_known else UNKNOWN
        return _hook(flow, self.module, step_hook, batch, Number("int"))


def _optimizes_automatically(flow: Flow, module: Value) -> bool:
    """Otherwise what `training_step` returns is not used."""
    instance = flow.view_as(module, Instance)
    setting = instance and instance.fields.get("automatic_optimization")
    return not (setting and setting.certain and flow.view(setting.value).truth() is not True)


def _is_data_module(view: Value) -> bool:
    return isinstance(view, Instance) and isinstance(view.base, DataModule | None)


def _method(flow: Flow, owner: Value, name: str) -> Value | None:
    instance = flow.view_as(owner, Instance)
    return instance and instance.method(flow, owner, name)


def _hook(flow: Flow, owner: Value, name: str, *arguments: Value, **keywords: Value) -> Value:
    method = _method(flow, owner, name)
    return flow.invoke(method, *arguments, **keywords) if method else UNKNOWN
