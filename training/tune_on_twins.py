"""Teach a garment checkpoint to obey small traits, such as an open front, a neckline or pleats.

DATA, prepared from `udiff synthesize garments`, supplies the ordinary examples that are mixed with the twins. The same
command resumes a run that was stopped.
"""

from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer
from accelerate import Accelerator
from torch.utils.data import DataLoader
from tqdm.auto import tqdm

from udiff_pipelines import UDiFFPipeline
from udiff_pipelines.data.dataset import PreparedData, Record
from udiff_pipelines.geometry.threads import loader_workers, thread_count
from udiff_pipelines.training.captions import Captions
from udiff_pipelines.training.coefficients import Coefficients
from udiff_pipelines.training.config import TrainingConfig
from udiff_pipelines.training.embeddings import cached_embeddings
from udiff_pipelines.training.examples import Example, Stream, generator_example
from udiff_pipelines.training.loop import Stage, Trainer
from udiff_pipelines.training.twins import make_pairs, twin_example, twin_loss

TWIN_SHARE = 0.4


def main(
    data: Path, output_dir: Path, checkpoint: str = "udiff-garments", steps: int = 4000, families: int = 1200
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

    jobs = DataLoader(range(families), None, collate_fn=partial(make_pairs, pipe), **loader_workers(thread_count()))
    pairs = [pair for family in tqdm(iter(jobs), "Making twins") for pair in family]
    texts = sorted({text for pair in pairs for text in pair.texts})
    embeddings = cached_embeddings(texts, pipe.encoder, data / "cache", device)
    conditions = dict(zip(texts, bank.from_texts(embeddings).numpy(), strict=True))
    chances = np.array([pair.weight for pair in pairs]) / sum(pair.weight for pair in pairs)
    log_snrs = pipe.scheduler.alphas_cumprod.logit().numpy()

    def example(record: Record, rng: np.random.Generator) -> Example:
        if rng.random() < TWIN_SHARE:
            return twin_example(pairs[rng.choice(len(pairs), p=chances)], conditions, log_snrs, rng)
        plain = generator_example(cache, captions, True, record, rng)
        clean = pipe.unet.standardise(plain.pop("coarse").float())
        return plain | {"clean": clean, "gap": torch.zeros_like(clean), "stray": np.float32(0)}

    stream, state = Stream(records, example, config.seed), output_dir / "training" / "twins.safetensors"
    state.parent.mkdir(parents=True, exist_ok=True)
    loss, shape = partial(twin_loss, pipe.scheduler), pipe.wavelet.coarse_shape
    stage = Stage("twins", config.generator, pipe.unet.to(device), loss, stream, stream, shape, state)
    trainer = Trainer(stage, config, accelerator, state.with_name("log.jsonl"))
    trainer.run(partial(pipe.save_pretrained, output_dir), lambda step: None)


if __name__ == "__main__":
    typer.run(main)
