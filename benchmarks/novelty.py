"""Are a checkpoint's samples as far from its training set as unseen shapes are?

python benchmarks/novelty.py DATA --checkpoint udiff-garments
"""

from pathlib import Path

import numpy as np
import torch
import typer
from unit_clouds import clouds

from udiff_pipelines import UDiFFPipeline
from udiff_pipelines.data.dataset import PreparedData
from udiff_pipelines.evaluation.generation import nearest_shapes


def main(data: Path, checkpoint: str = "udiff-garments", count: int = 100, device: str = "cpu"):
    prepared = PreparedData(data)
    training = clouds(prepared.load(record.id) for record in prepared.split("train"))
    unseen = clouds(prepared.load(record.id) for record in prepared.split("test")[:count])
    pipe = UDiFFPipeline.from_pretrained(checkpoint).to(device)
    pipe.set_progress_bar_config(disable=True)
    samples = clouds(pipe(num_shapes_per_prompt=count, generator=torch.manual_seed(0), texture=False).meshes)

    print(f"Chamfer distance to the nearest of {len(training):,} training shapes, in thousandths")
    for name, queries in {"unseen shapes": unseen, "samples": samples}.items():
        parts = np.array_split(training, len(training) // 5000 + 1)
        distances = 1000 * np.min([nearest_shapes(queries, part)[1] for part in parts], axis=0)
        print(f"{name}: median {np.median(distances):.3f}, least {distances.min():.3f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
