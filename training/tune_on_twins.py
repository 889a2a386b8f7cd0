"""Teach a garment checkpoint to obey small traits, such as an open front or a neckline.

Such a trait is a tiny share of the denoising error, and the noisy volume nearly always gives it away, so ordinary
training hardly makes the generator read it from the caption. Here it is shown a noisy garment with the caption of its
twin, and must answer with the twin. DATA, prepared from `udiff synthesize garments`, supplies ordinary examples.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import typer
from accelerate import Accelerator
from diffusers import SchedulerMixin
from tqdm.auto import trange

from udiff_pipelines import UDiFFPipeline, to_unit_frame
from udiff_pipelines.data.dataset import PreparedData, Record
from udiff_pipelines.data.garments.captions import caption_pool, describe
from udiff_pipelines.data.garments.style import random_style
from udiff_pipelines.data.garments.twins import make_twins, opened, rivals
from udiff_pipelines.training.captions import MAX_JITTER, Captions
from udiff_pipelines.training.coefficients import Coefficients, vary
from udiff_pipelines.training.config import TrainingConfig
from udiff_pipelines.training.embeddings import cached_embeddings
from udiff_pipelines.training.examples import Example, Stream, generator_example
from udiff_pipelines.training.loop import Stage, Trainer
from udiff_pipelines.training.losses import Batch, reduce

TWIN_SHARE = 0.45
# The range of the ratio of the squared gap between twins to the noise's variance: from barely visible to plain.
VISIBILITY = (4, 150)
# Squared gaps between latents. Wider ones are seldom drawn, since they are no longer confined to the trait.
LEAST_GAP, WIDE_GAP = 100, 2500
GAP_WEIGHT = 0.3


class Pair(NamedTuple):
    """The latents of two twins, captions that are true of the first alone, and how often to draw them."""

    own: torch.Tensor
    rival: torch.Tensor
    texts: list[str]
    weight: float


def make_pairs(pipe: UDiFFPipeline, seed: int) -> Iterator[Pair]:
    rng = np.random.default_rng([1, seed])
    style = random_style(rng)
    while not opened(style) and rng.random() < 0.6:
        style = random_style(rng)
    others = rivals(style)
    styles = [style, *(others[index] for index in rng.permutation(len(others))[:2]), *filter(None, [opened(style)])]
    twins = make_twins(styles, seed)
    if not twins or twins[0][0] != style:
        return
    shapes = [vary(to_unit_frame(mesh), seed % 2 == 1, np.random.default_rng(seed)) for _, mesh in twins]
    first, *rest = zip([style for style, _ in twins], pipe.encode_shapes(shapes).cpu(), strict=True)
    for other in rest:
        for (style, own), (rival_style, rival) in ((first, other), (other, first)):
            shared = {caption.text for caption in caption_pool()[rival_style["kind"]] if caption.fits(rival_style)}
            weight = 1 if (own - rival).square().sum() < WIDE_GAP else 0.25
            if texts := [text for text in describe(style, rng) if text not in shared]:
                yield Pair(own, rival, texts, weight * (1 if style["kind"] == rival_style["kind"] else 3))


def twin_example(
    pairs: list[Pair], conditions: dict[str, np.ndarray], log_snrs: np.ndarray, rng: np.random.Generator
) -> Example:
    weights = np.array([pair.weight for pair in pairs])
    own, rival, texts, _ = pairs[rng.choice(len(pairs), p=weights / weights.sum())]
    log_snr = min(rng.uniform(*np.log(VISIBILITY)) - (own - rival).square().sum().log().item(), 0.5)
    condition = conditions[texts[rng.integers(len(texts))]]
    return {
        "clean": own,
        "gap": rival - own,
        "stray": np.float32(min(rng.uniform(0.2, 1.3), 1)),
        "noise_level": np.float32((log_snrs[:-1] > log_snr).sum() / len(log_snrs)),
        "condition": condition + MAX_JITTER * rng.random() * rng.standard_normal(len(condition), dtype=np.float32),
        "partial": torch.zeros_like(own, dtype=torch.uint8),
    }


def twin_loss(scheduler: SchedulerMixin, trainee: torch.nn.Module, batch: Batch, noise: torch.Tensor) -> torch.Tensor:
    """The denoising error, and the share of the way that the answer lies towards the rival, however small the gap."""
    timesteps = (batch["noise_level"] * scheduler.config.num_train_timesteps).long()
    noisy = scheduler.add_noise(
        batch["clean"] + batch["stray"].reshape(-1, 1, 1, 1, 1) * batch["gap"], noise, timesteps
    )
    errors = trainee(noisy, timesteps, batch["condition"], batch["partial"] / 255).sample - batch["clean"]
    gaps = batch["gap"].flatten(1)
    shares = (errors.flatten(1) * gaps).sum(dim=1) / gaps.square().sum(dim=1).clamp(min=LEAST_GAP)
    return reduce("rms", errors) + GAP_WEIGHT * shares.square().mean()


def main(
    data: Path, output_dir: Path, checkpoint: str = "udiff-garments", steps: int = 2400, families: int = 900
) -> None:
    accelerator, prepared, pipe = Accelerator(), PreparedData(data), UDiFFPipeline.from_pretrained(checkpoint)
    if not (pipe.caption_bank and pipe.unet.takes_partial and pipe.scheduler.config.prediction_type == "sample"):
        raise typer.BadParameter("The checkpoint must take captions and partial shapes, and predict clean volumes.")
    settings = f"generator={{steps={steps}, learning_rate=8e-4, ema_decay=0.995}}"
    config = TrainingConfig.load("garments", [settings, "validation_steps=0"])
    records, bank, device = prepared.split("train"), pipe.caption_bank, accelerator.device
    cache = Coefficients(prepared, pipe.wavelet, config.variants)
    cache.fill(records, accelerator)
    captions = Captions(records, pipe.encoder, data / "cache", device, bank)
    pairs = [pair for seed in trange(families, desc="Making twins") for pair in make_pairs(pipe, seed)]
    texts = sorted({text for pair in pairs for text in pair.texts})
    embeddings = cached_embeddings(texts, pipe.encoder, data / "cache", device)
    conditions = dict(zip(texts, bank.from_texts(embeddings).numpy(), strict=True))
    log_snrs = pipe.scheduler.alphas_cumprod.logit().numpy()

    def example(record: Record, rng: np.random.Generator) -> Example:
        if rng.random() < TWIN_SHARE:
            return twin_example(pairs, conditions, log_snrs, rng)
        plain = generator_example(cache, captions, True, record, rng)
        clean = pipe.unet.standardise(plain.pop("coarse").float())
        return plain | {"clean": clean, "gap": torch.zeros_like(clean), "stray": np.float32(0)}

    stream, folder = Stream(records, example, config.seed), output_dir / "training"
    folder.mkdir(parents=True, exist_ok=True)
    loss, shape = partial(twin_loss, pipe.scheduler), pipe.wavelet.coarse_shape
    stage = Stage(
        "twins", config.generator, pipe.unet.to(device), loss, stream, stream, shape, folder / "twins.safetensors"
    )
    Trainer(stage, config, accelerator, folder / "log.jsonl").run(lambda: None, lambda step: None)
    if accelerator.is_main_process:
        pipe.save_pretrained(output_dir)


if __name__ == "__main__":
    typer.run(main)
