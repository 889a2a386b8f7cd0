"""Teach a checkpoint a new kind from 30 shapes, with the commands that a user would run, and score what it learned.

python benchmarks/finetuning.py FOLDER [--lora-rank 16]
"""

import subprocess
import time
from pathlib import Path

import numpy as np
import torch
import trimesh
import typer
from unit_clouds import clouds

from udiff_pipelines import UDiFFPipeline
from udiff_pipelines.evaluation.generation import nearest_shapes
from udiff_pipelines.geometry.preview import contact_sheet
from udiff_pipelines.geometry.topology import mesh_topology

rng = np.random.default_rng(0)


def hat():
    """A round crown with a drooping brim: one sheet with one border."""
    height, brim, droop, squareness = rng.uniform([0.8, 0.5, 0.0, 0.4], [1.6, 1.2, 0.4, 1.0])
    angles, out = np.linspace(0, np.pi / 2, 16), np.linspace(0, 1, 8)[1:]
    crown = np.c_[np.sin(angles) ** squareness, height * np.cos(angles) ** squareness]
    mesh = trimesh.creation.revolve(np.r_[crown, np.c_[1 + brim * out, -droop * out**2]][::-1], sections=64)
    return trimesh.Trimesh(mesh.vertices[:, [1, 2, 0]], mesh.faces)


def main(folder: Path, checkpoint: str = "udiff-garments", lora_rank: int = 0, steps: int | None = None):
    (folder / "hats").mkdir(parents=True)
    for index in range(30):
        hat().export(folder / "hats" / f"{index}.ply")
    rows = "".join(f"{index}.ply,a hat with a brim,hat\n" for index in range(30))
    (folder / "hats" / "metadata.csv").write_text("file_name,text,category\n" + rows)

    start = time.perf_counter()
    subprocess.run(["udiff", "prepare", folder / "hats", "-o", folder / "data"], check=True)
    options = ["--data", folder / "data", "--output_dir", folder / "run", "--init_from", checkpoint]
    options += [f"--set=lora_rank={lora_rank}", *([f"--max_train_steps={steps}"] if steps else [])]
    subprocess.run(["accelerate", "launch", "-m", "udiff_pipelines.training", *options], check=True)
    print(f"Preparing and training took {time.perf_counter() - start:.0f} s")

    unseen, shown = clouds((hat() for _ in range(60)), rng), []
    floor = np.median(nearest_shapes(clouds((hat() for _ in range(10)), rng), unseen)[1])
    print(f"Median Chamfer distance to the nearest of 60 unseen hats. From other true hats: {floor:.1e}")
    for name, source in {"before": checkpoint, "after": folder / "run"}.items():
        pipe = UDiFFPipeline.from_pretrained(source)
        pipe.set_progress_bar_config(disable=True)
        meshes = pipe("a sun hat", num_shapes_per_prompt=10, texture=False, generator=torch.manual_seed(0)).meshes
        clean = sum(mesh_topology(mesh).is_clean(1) for mesh in meshes)
        print(f"{name}: {np.median(nearest_shapes(clouds(meshes, rng), unseen)[1]):.1e}; {clean} of 10 have one border")
        shown += meshes[:6] + pipe(category=["dress", "trousers"], texture=False, generator=torch.manual_seed(0)).meshes
    contact_sheet(shown).save(folder / "before-and-after.png")


if __name__ == "__main__":
    typer.run(main)
