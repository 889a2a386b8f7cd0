"""Time the way from mesh files to a trained generator, and one denoising step of the paper's network.

python benchmarks/training.py FOLDER [--mixed-precision bf16]
"""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import typer
from accelerate import Accelerator
from torch.utils.flop_counter import FlopCounterMode

from udiff_pipelines import UDiFFUNet3DConditionModel, WaveletUDFTransform
from udiff_pipelines.data.dataset import PreparedData
from udiff_pipelines.data.prepare import prepare
from udiff_pipelines.training.coefficients import Coefficients
from udiff_pipelines.training.config import TrainingConfig
from udiff_pipelines.training.run import train


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main(folder: Path, mixed_precision: str = "no"):
    matrix, volume = torch.rand(2048, 2048), torch.randn(1, 1, 32, 32, 32)
    rate = 2 * 2048**3 / min(seconds(lambda: matrix @ matrix) for _ in range(5))
    print(f"{rate / 1e9:.0f} GFLOP/s on {torch.get_num_threads()} threads")
    paper = UDiFFUNet3DConditionModel(**TrainingConfig.load("paper").generator.model).eval()
    with torch.no_grad():
        print(f"The paper preset's step: {min(seconds(lambda: paper(volume, 500)) for _ in range(3)):.2f} s")

    overrides = ["use_captions=false", "validation_steps=0", "wavelet.steps=0", "generator.steps=100", "fine.steps=0"]
    config, accelerator = TrainingConfig.load(overrides=overrides), Accelerator(mixed_precision=mixed_precision)
    with TemporaryDirectory() as scratch:
        data, run = Path(scratch, "data"), Path(scratch, "run")
        taken = seconds(lambda: prepare(folder, data))
        cache, records = (
            Coefficients(PreparedData(data), WaveletUDFTransform(), config.variants),
            PreparedData(data).records,
        )
        taken += seconds(lambda: cache.fill(records, accelerator))
        size = np.sum([path.stat().st_size for path in data.rglob("*.*")]) / len(records)
        print(f"Files to coefficients: {len(records) / taken:.1f} shapes a second, {size / 1e6:.2f} MB a shape")

        unet = train(data, run, config, accelerator).unet
        last = json.loads((run / "training" / "log.jsonl").read_text().splitlines()[-1])
    with FlopCounterMode(display=False) as counter:
        unet(volume.to(unet.device), 500).sample.sum().backward()
    share = last["samples_per_second"] * counter.get_total_flops() / rate
    print(f"{last['samples_per_second']:.1f} samples a second, {share:.0%} of the float32 matrix rate")
    print(f"Waiting for data: {last['data_share']:.1%}")


if __name__ == "__main__":
    typer.run(main)
