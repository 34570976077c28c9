"""What to call the work of a Trainer in a message."""

from hflint.libraries.batching.feed import TrainerStep

_NAMES = {"train": "training", "evaluate": "evaluation", "predict": "prediction"}


def phase_name(step: TrainerStep) -> str:
    return _NAMES.get(step.phase or "", "the call")
