"""One stage's progress, in a single safetensors file."""

import json
from dataclasses import dataclass
from pathlib import Path

import torch
from diffusers.training_utils import EMAModel
from safetensors import safe_open
from safetensors.torch import save_file

from ..atomic import atomic_path

FORMAT_VERSION = 1


@dataclass
class TrainingState:
    """All that the next step depends on. Batches and noise follow from the step's number."""

    weights: dict[str, torch.nn.Parameter]
    ema: EMAModel
    optimizer: torch.optim.Optimizer
    scaler: torch.GradScaler | None
    step: int = 0

    def save(self, path: Path) -> None:
        tensors = self._weights_and_averages()
        for index, entries in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in entries.items()}
        facts = {
            "format_version": FORMAT_VERSION,
            "step": self.step,
            "scaler": self.scaler and self.scaler.state_dict(),
        }
        with atomic_path(path) as draft:
            tensors = {name: tensor.detach().contiguous() for name, tensor in tensors.items()}
            save_file(tensors, draft, {"facts": json.dumps(facts)})

    @torch.no_grad()
    def load(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            facts = json.loads(file.metadata()["facts"])
            if facts["format_version"] > FORMAT_VERSION:
                raise ValueError(f"{path} has format {facts['format_version']}, which needs a newer udiff-pipelines.")
            for name, tensor in self._weights_and_averages().items():
                tensor.copy_(file.get_tensor(name))
            entries: dict[int, dict[str, torch.Tensor]] = {}
            for key in file.keys():  # noqa: SIM118
                if key.startswith("optimizer/"):
                    _, index, name = key.split("/")
                    entries.setdefault(int(index), {})[name] = file.get_tensor(key)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": entries})
        if self.scaler and facts["scaler"]:
            self.scaler.load_state_dict(facts["scaler"])
        self.step = self.ema.optimization_step = facts["step"]

    def _weights_and_averages(self) -> dict[str, torch.Tensor]:
        averages = zip(self.weights, self.ema.shadow_params, strict=True)
        weights: dict[str, torch.Tensor] = {f"weights/{name}": weight for name, weight in self.weights.items()}
        return weights | {f"ema/{name}": average for name, average in averages}
