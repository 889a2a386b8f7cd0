"""Time the bundled generator on a device, in each precision. It starts from a category, so it needs no encoder.

python benchmarks/devices.py [--device cuda]
"""

import statistics
import timeit
from functools import partial

import torch
import typer

from udiff_pipelines import UDiFFPipeline

JOBS = {
    "One latent": {"output_type": "latent"},
    "64 latents": {"output_type": "latent", "num_shapes_per_prompt": 64, "batch_size": 64},
    "One untextured mesh": {"texture": False},
}


def generate(pipe, **options):
    pipe(category="dress", generator=torch.Generator().manual_seed(0), **options)
    if pipe.device.type == "cuda":
        torch.cuda.synchronize()


def main(device: str = "cuda"):
    for dtype in (torch.float32, torch.bfloat16):
        pipe = UDiFFPipeline.from_pretrained("udiff-garments").to(device, dtype)
        pipe.set_progress_bar_config(disable=True)
        for name, options in JOBS.items():
            _, *seconds = timeit.repeat(partial(generate, pipe, **options), number=1, repeat=6)
            print(f"{name}, {dtype}: {statistics.median(seconds):.2f} s")


if __name__ == "__main__":
    typer.run(main)
