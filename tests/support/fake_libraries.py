"""Tiny stand-ins for installed libraries, written in the manner of the real ones."""

from textwrap import dedent

from tests.support.files import write

TRANSFORMERS = {
    "__init__.py": """
        raise SystemExit("a library must never be imported")
        _import_structure = {"training_args": ["TrainingArguments"], "utils": []}
        _import_structure["trainer"] = ["Trainer"]
        _import_structure["trainer"].append("Callback")
        structure = define_import_structure(__file__)
        sys.modules[__name__] = _LazyModule(__name__, __file__, structure)
    """,
    "utils/__init__.py": "def __getattr__(name): ...",
    "utils/import_utils.py": 'name.endswith("TokenizerFast")',
    "broken.py": "def (",
    "cycle.py": "from .cycle import *\nfrom .cycle import Loop\nclass Own(Own): ...",
    "training_args.py": """
        @dataclass
        class TrainingArguments:
            limit: ClassVar[int] = 1
            output_dir: str = None
            steps: int = field(default=-1)
            no_gpu: bool = field(default=False, metadata={"help": "Deprecated. Use `steps`."})
            device: str = field(init=False)
    """,
    "trainer.py": """
        class Callback:
            def __getattr__(self, name): ...
        class Trainer:
            @deprecate_kwarg("tokenizer", new_name="processor", version="99")
            def __init__(self, model, processor=None):
                self.model = model
            def train(self, resume=False, **kwargs):
                kwargs.pop("path", None)
    """,
    "base.py": """
        from torch import nn
        class PreTrainedModel(nn.Module): ...
        class GenerationMixin: ...
        class ModelOutput:
            @property
            def past(self):
                return self.cache
        class Output(ModelOutput):
            loss: float
            cache: tuple
    """,
    "pipelines.py": 'TASK_ALIASES = {"ner": "tagging"}\nSUPPORTED_TASKS = {"tagging": {}}',
    "models/__init__.py": "",
    "models/owl/modeling_owl.py": """
        from ...base import GenerationMixin, Output, PreTrainedModel
        class OwlConfig:
            model_type = "owl"
        class OwlTokenizer:
            model_input_names = ["input_ids"]
        class OwlForCausalLM(PreTrainedModel, GenerationMixin):
            config: OwlConfig
            def __init__(self, config):
                self.head = nn.Linear(1, 1)
                self.norm = nn.LayerNorm(1)
                self.size = config.size
            def forward(self, input_ids, labels=None):
                return Output(loss=0)
        __all__ = ["OwlConfig", "OwlTokenizer", "OwlForCausalLM"]
    """,
    "models/auto/configuration_auto.py": """
        CONFIG_MAPPING_NAMES = OrderedDict([("owl", "OwlConfig")])
        CONFIG_MAPPING_NAMES.update({"wren": "WrenConfig"})
    """,
    "models/auto/modeling_auto.py": """
        NAMES = OrderedDict([("owl", "OwlForCausalLM")])
        MAPPING = _LazyAutoMapping(CONFIG_MAPPING_NAMES, NAMES)
        class AutoModelForCausalLM:
            _model_mapping = MAPPING
        class AutoModelForMystery:
            _model_mapping = compute()
        __all__ = ["AutoModelForCausalLM", "AutoModelForMystery"]
    """,
}
TRL = {
    "__init__.py": "from .config import SFTConfig",
    "config.py": """
        from transformers import TrainingArguments
        @dataclass
        class SFTConfig(TrainingArguments):
            steps: int = 5
            packing: bool = False
    """,
}


def make_venv(prefix, config="version = 3.12.1\n"):
    """Returns its site-packages."""
    site = prefix / "lib" / "python3.12" / "site-packages"
    site.mkdir(parents=True)
    write(prefix, {"pyvenv.cfg": config, "bin/python": ""})
    return site


def install(site, library, version, files=None):
    files = files or {"__init__.py": ""}
    write(site / library, {name: dedent(text) for name, text in files.items()})
    write(site / f"{library}-{version}.dist-info", {"RECORD": ""})


def isolate(monkeypatch, folder):
    """Hides the environments, caches and repositories of the machine that runs the tests."""
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_VERSION"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PYTHONNOUSERSITE", "1")
    monkeypatch.setenv("HFLINT_CACHE_DIR", str(folder / "cache"))
    (folder / ".git").mkdir()
