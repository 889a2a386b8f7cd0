"""Finding, checking, saving and publishing checkpoints."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any, Self

from diffusers import DiffusionPipeline
from huggingface_hub import HfApi, snapshot_download
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError
from torch import nn

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parents[1] / "checkpoints"
INDEX = "model_index.json"
CARD = "README.md"
# All that belongs to a pipeline. A training run's folder also holds its state, logs and samples.
PIPELINE_FILES = [INDEX, CARD, "*/config.json", "*/scheduler_config.json", "*/diffusion_pytorch_model*"]
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "token")


class StoredPipeline(DiffusionPipeline):
    """Loading and saving for a pipeline whose components diffusers doesn't know. No code or pickle is ever loaded."""

    card: str | None = None
    """The model card that came with the checkpoint."""

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **kwargs: Any) -> Self:
        """Load a folder, a bundled checkpoint such as "udiff-garments", or a Hub id."""
        options = {name: kwargs.pop(name) for name in HUB_OPTIONS if name in kwargs}
        folder = Path(cls.download(pretrained_model_name_or_path, **options))
        _check(folder)
        try:
            pipeline = super().from_pretrained(str(folder), **kwargs | {"use_safetensors": True})
        except SafetensorError as error:
            raise OSError(f"The checkpoint in {folder} has damaged weights: {error}") from error
        for name, component in pipeline.components.items():
            if isinstance(component, nn.Module) and any(weight.is_meta for weight in component.parameters()):
                raise ValueError(f"The checkpoint in {folder} lacks some of the weights that {name}/config.json needs.")
        pipeline.register_to_config(_name_or_path=os.fspath(pretrained_model_name_or_path))
        if (folder / CARD).is_file():
            pipeline.card = (folder / CARD).read_text(encoding="utf-8")
        return pipeline

    @classmethod
    def download(cls, pretrained_model_name: str | os.PathLike[str], **options: Any) -> str:
        """The local folder of a checkpoint, fetched from the Hub if need be."""
        name, bundled = (
            os.fspath(pretrained_model_name),
            sorted(path.parent.name for path in BUNDLED.glob(f"*/{INDEX}")),
        )
        if name in bundled and not Path(name, INDEX).is_file():
            return str(BUNDLED / name)
        if Path(name).is_dir():
            return name
        advice = f"Name a checkpoint's folder, a Hub id such as 'org/name', or one of: {', '.join(bundled)}."
        if name.count("/") != 1 or name.startswith((".", "/")):
            raise FileNotFoundError(f"There is no checkpoint '{name}'. {advice}")
        try:
            return snapshot_download(name, allow_patterns=PIPELINE_FILES, ignore_patterns=["*.bin"], **options)
        except (OSError, HFValidationError) as error:
            raise FileNotFoundError(
                f"'{name}' is not a folder, and the Hub didn't supply it ({type(error).__name__}). {advice}"
            ) from error

    def save_pretrained(self, save_directory: str | os.PathLike[str], push_to_hub: bool = False, **kwargs: Any) -> None:
        """Write the pipeline and its model card. `push_to_hub` takes `repo_id` and the arguments of that method."""
        if kwargs.get("safe_serialization") is False:
            raise ValueError("Checkpoints are saved as safetensors only.")
        folder = Path(save_directory)
        hub = {name: kwargs.pop(name) for name in ("commit_message", "private", "token", "create_pr") if name in kwargs}
        repo_id = kwargs.pop("repo_id", folder.resolve().name)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as draft:
            super().save_pretrained(draft, **kwargs)
            Path(draft, CARD).write_text(self.card or self.describe(), encoding="utf-8")
            for path in Path(draft).rglob("*.json"):  # Where it was loaded from is nobody else's business.
                config = {key: value for key, value in json.loads(path.read_bytes()).items() if key != "_name_or_path"}
                path.write_text(json.dumps(config, indent=2) + "\n")
            mode = Path(draft, CARD).stat().st_mode
            # Nothing is replaced until all is written, and the index goes last.
            for path in sorted(Path(draft).rglob("*.*"), key=lambda path: path.name == INDEX):
                target = folder / path.relative_to(draft)
                target.parent.mkdir(exist_ok=True)
                path.chmod(mode)  # safetensors lets only the owner read its files.
                path.replace(target)
        if push_to_hub:
            upload(folder, repo_id, **hub)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """Upload the pipeline and its model card. Takes `commit_message`, `private`, `token` and `create_pr`."""
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            return upload(Path(folder), repo_id, **options)

    def describe(self) -> str:
        """A model card for a pipeline that came without one."""
        raise NotImplementedError


def create_repo(repo_id: str, private: bool | None = None, token: str | None = None) -> str:
    """Make sure that the repository exists, and return its full id."""
    return HfApi(token=token).create_repo(repo_id, private=private, exist_ok=True).repo_id


def upload(folder: Path, repo_id: str, private: bool | None = None, token: str | None = None, **options: Any) -> str:
    """Upload the pipeline in a folder, and nothing else that is there. Returns the commit's address."""
    api, repo_id = HfApi(token=token), create_repo(repo_id, private, token)
    return str(api.upload_folder(repo_id=repo_id, folder_path=folder, allow_patterns=PIPELINE_FILES, **options))


def _check(folder: Path) -> None:
    if not (folder / INDEX).is_file():
        raise FileNotFoundError(f"{folder} is not a checkpoint: it has no {INDEX}.")
    try:
        index = dict(json.loads((folder / INDEX).read_bytes()))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{folder / INDEX} is damaged: {error}") from error
    if "format_version" not in index:
        raise ValueError(f"{folder} holds a {index.get('_class_name')}, not a checkpoint of udiff-pipelines.")
    if index["format_version"] > FORMAT_VERSION:
        raise ValueError(f"{folder} has format {index['format_version']}, which needs a newer udiff-pipelines.")
    for name, value in index.items():
        if isinstance(value, list) and value[0] is not None:
            if value[0] != "diffusers" and not value[0].startswith("udiff_pipelines.models."):
                raise ValueError(f"The checkpoint's '{name}' needs code from '{value[0]}', which is never loaded.")
            wanted = "scheduler_config.json" if name == "scheduler" else "*.safetensors"
            if not any((folder / name).glob(wanted)):
                raise FileNotFoundError(f"The checkpoint in {folder} is incomplete: {name}/{wanted} is missing.")
