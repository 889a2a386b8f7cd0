"""The loop that every stage runs."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from diffusers import ModelMixin
from diffusers.training_utils import EMAModel
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader, default_collate
from tqdm.auto import tqdm

from ..geometry.threads import loader_workers, thread_count
from .config import StageConfig, TrainingConfig
from .examples import Stream
from .losses import Batch
from .optimizer import make_optimizer
from .state import TrainingState

LOG_STEPS = 50
VALIDATION_EXAMPLES = 32
# The shares of the steps over which the learning rate rises from zero, and falls back to it.
WARM_UP, COOL_DOWN = 0.02, 0.5
MAX_WORKERS = 12


@dataclass(frozen=True)
class Stage:
    """One network to train.

    Attributes:
        model: The pipeline's own component. A copy is trained, and the copy's running average is written back here.
        loss: Takes the copy, a batch, and noise of shape (batch, *noise_shape).
    """

    name: str
    settings: StageConfig
    model: ModelMixin
    loss: Callable[[nn.Module, Batch, torch.Tensor], torch.Tensor]
    train: Stream
    validation: Stream
    noise_shape: tuple[int, ...]
    state_path: Path
    lora_rank: int = 0


class Trainer:
    """Runs a stage from wherever it last stopped.

    Every example and its noise follow from the seed and its place in the whole batch. So the result is the same after
    a restart, and, up to rounding, however the batch is split among processes and accumulation steps.
    """

    def __init__(self, stage: Stage, config: TrainingConfig, accelerator: Accelerator, log_path: Path) -> None:
        self.stage, self.config, self.accelerator, self.log_path = stage, config, accelerator, log_path
        self.trainee = deepcopy(stage.model).requires_grad_(True).train().to(memory_format=torch.channels_last_3d)
        if config.gradient_checkpointing and self.trainee._supports_gradient_checkpointing:
            self.trainee.enable_gradient_checkpointing()
        if stage.lora_rank:
            self.trainee = _with_lora(self.trainee, stage.lora_rank)
        self.blank = deepcopy(self.trainee)
        weights = {name: weight for name, weight in self.trainee.named_parameters() if weight.requires_grad}
        optimizer = make_optimizer(
            self.trainee, stage.settings.optimizer, stage.settings.learning_rate, accelerator.mixed_precision == "bf16"
        )
        ema = EMAModel(weights.values(), stage.settings.ema_decay, foreach=True)
        self.state = TrainingState(weights, ema, optimizer, accelerator.scaler)
        if stage.state_path.exists():
            self.state.load(stage.state_path)
        self.model, self.optimizer = accelerator.prepare(self.trainee, optimizer)

    def run(self, on_checkpoint: Callable[[], None], on_validation: Callable[[int], None]) -> None:
        """Train to the last step. The main process calls the hooks, with the stage's model brought up to date."""
        state, steps, is_main = self.state, self.stage.settings.steps, self.accelerator.is_main_process
        batches = self._batches()
        losses, waited = [], 0.0
        logged_at = saved_at = time.monotonic()
        with tqdm(total=steps, initial=state.step, desc=f"Training {self.stage.name}", disable=not is_main) as progress:
            while state.step < steps:
                asked_at = time.monotonic()
                parts = [next(batches) for _ in range(self.config.gradient_accumulation_steps)]
                waited += time.monotonic() - asked_at
                losses.append(self._step(parts))
                progress.update()

                validates = self.config.validation_steps and (
                    state.step % self.config.validation_steps == 0 or state.step == steps
                )
                if validates or state.step % LOG_STEPS == 0 or state.step == steps:
                    loss = self.accelerator.reduce(torch.stack(losses).mean(), "mean").item()
                    self._check_finite(loss)
                    seconds = time.monotonic() - logged_at
                    speed = len(losses) * self.stage.settings.batch_size / seconds
                    progress.set_postfix(loss=f"{loss:.4f}", refresh=False)
                    self._log(loss=loss, samples_per_second=speed, data_share=waited / seconds)
                    if validates and is_main:
                        self._publish()
                        self._log(validation_loss=self._validation_loss())
                        on_validation(state.step)
                    losses, waited, logged_at = [], 0.0, time.monotonic()

                if is_main and (state.step == steps or time.monotonic() - saved_at > self.config.checkpoint_seconds):
                    self._check_finite(float(torch.nn.utils.get_total_norm(state.ema.shadow_params)))
                    state.save(self.stage.state_path)
                    self._publish()
                    on_checkpoint()
                    saved_at = time.monotonic()
        self._publish()
        self.accelerator.free_memory()
        # The networks share code. Compiled again for other sizes, it would be made to fit any size, and that fails.
        torch.compiler.reset()

    def _step(self, parts: list[Batch]) -> torch.Tensor:
        state, settings, accelerator = self.state, self.stage.settings, self.accelerator
        rise = (state.step + 1) / max(WARM_UP * settings.steps, 10)
        fall = (1 - state.step / settings.steps) / COOL_DOWN
        for group in state.optimizer.param_groups:
            group["lr"] = settings.learning_rate * min(1, rise, fall)

        noise = self._noise(settings.batch_size, state.step + 1).chunk(accelerator.num_processes)
        # On a CPU, the fused attention's gradient in bfloat16 takes twice as long as that of the plain formula.
        is_fusion_slow = accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16"
        losses = []
        for batch, part_noise in zip(parts, noise[accelerator.process_index].chunk(len(parts)), strict=True):
            with accelerator.autocast(), sdpa_kernel(SDPBackend.MATH) if is_fusion_slow else nullcontext():
                loss = self.stage.loss(self.model, self._on_device(batch), part_noise) / len(parts)
            accelerator.backward(loss)
            losses.append(loss.detach())
        accelerator.clip_grad_norm_(state.weights.values(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        state.ema.step(state.weights.values())
        state.step += 1
        return torch.stack(losses).sum()

    def _batches(self) -> Iterator[Batch]:
        """This process's share of each step's examples, in one part for each accumulation step."""
        settings, accelerator = self.stage.settings, self.accelerator
        share = settings.batch_size // accelerator.num_processes
        part = share // self.config.gradient_accumulation_steps
        positions = (
            list(range(start, start + part))
            for step in range(self.state.step, settings.steps)
            for start in range(step * settings.batch_size, (step + 1) * settings.batch_size, part)
            if start % settings.batch_size // share == accelerator.process_index
        )
        # On a CPU, workers would only take cores from the network.
        spare_cores = 0 if accelerator.device.type == "cpu" else thread_count() // accelerator.num_processes - 1
        workers = max(0, min(MAX_WORKERS, spare_cores))
        pinned = accelerator.device.type == "cuda"
        yield from DataLoader(self.stage.train, batch_sampler=positions, pin_memory=pinned, **loader_workers(workers))

    def _noise(self, count: int, number: int) -> torch.Tensor:
        seed = int(np.random.SeedSequence([self.config.seed, number]).generate_state(1)[0])
        generator = torch.Generator(self.accelerator.device).manual_seed(seed)
        return torch.randn(count, *self.stage.noise_shape, generator=generator, device=generator.device)

    def _on_device(self, batch: Batch) -> Batch:
        return {name: value.to(self.accelerator.device, non_blocking=True) for name, value in batch.items()}

    @torch.no_grad()
    def _validation_loss(self) -> float:
        losses = [
            self.stage.loss(self.stage.model, self._on_device(default_collate([self.stage.validation[index]])), noise)
            for index, noise in enumerate(self._noise(VALIDATION_EXAMPLES, 0).split(1))
        ]
        return torch.stack(losses).mean().item()

    def _publish(self) -> None:
        """Give the pipeline's component the averaged weights."""
        averaged = deepcopy(self.blank)
        self.state.ema.copy_to(weight for weight in averaged.parameters() if weight.requires_grad)
        self.stage.model.load_state_dict(
            (averaged.merge_and_unload() if self.stage.lora_rank else averaged).state_dict()
        )

    def _check_finite(self, value: float) -> None:
        if not np.isfinite(value):
            raise FloatingPointError(
                f"The {self.stage.name} stage's loss stopped being finite by step {self.state.step}. The last good "
                f"state is kept. Run again with a lower rate: --set {self.stage.name}.learning_rate=..."
            )

    def _log(self, **values: float) -> None:
        if self.accelerator.is_main_process:
            step, name = self.state.step, self.stage.name
            self.accelerator.log({f"{name}/{key}": value for key, value in values.items()}, step=step)
            with self.log_path.open("a") as file:
                file.write(json.dumps({"stage": name, "step": step, **values}) + "\n")


def _with_lora(model: nn.Module, rank: int) -> nn.Module:
    from peft import LoraConfig, get_peft_model  # It takes seconds to import.

    layers = [name for name, layer in model.named_modules() if isinstance(layer, nn.Linear | nn.Conv3d)]
    # Scaled up, adapters move the weights about as fast as full tuning does at the same learning rate.
    return get_peft_model(model, LoraConfig(r=rank, lora_alpha=8 * rank, target_modules=layers))
