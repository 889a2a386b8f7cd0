"""Is each sample the insect that was asked for, with wings of one layer?

    python benchmarks/wings.py [--checkpoint udiff-wings] [--sheet wings.jpg]

A shape counts as the category of the nearest of 300 synthetic insects that training never saw. Other synthetic insects,
after the checkpoint's codec, show what a perfect generator would score.
"""

from pathlib import Path

import numpy as np
import torch
import typer
from unit_clouds import clouds

from udiff_pipelines import UDiFFPipeline, to_unit_frame
from udiff_pipelines.data.synthesis import design
from udiff_pipelines.evaluation.generation import nearest_shapes
from udiff_pipelines.geometry.preview import contact_sheet
from udiff_pipelines.geometry.topology import mesh_topology

rng = np.random.default_rng(0)


def insects(seed, count):
    rows, builders = zip(*(design("wings", seed, index) for index in range(count)), strict=True)
    return np.array([row["category"] for row in rows]), [to_unit_frame(build()) for build in builders]


def main(checkpoint: str = "udiff-wings", seeds: int = 5, sheet: Path | None = None):
    pipe = UDiFFPipeline.from_pretrained(checkpoint)
    pipe.set_progress_bar_config(disable=True)
    asked = np.tile(pipe.categories, seeds)
    samples = pipe([f"a {name}" for name in asked], generator=torch.manual_seed(0)).meshes
    true, shapes = insects(2, len(asked))
    coded = [pipe.extract_mesh(pipe.decode_latents(pipe.encode_shapes([shape]))) for shape in shapes]
    known, references = insects(1, 300)
    for name, labels, meshes in (("Samples", asked, samples), ("Synthetic, after the codec", true, coded)):
        right = known[nearest_shapes(clouds(meshes, rng), clouds(references, rng))[0]] == labels
        is_open = np.mean([mesh_topology(mesh).loops > 0 for mesh in meshes])
        print(f"{name}: {right.mean():.0%} of {len(labels)} in the right category, {is_open:.0%} with open wings")
    if sheet:
        contact_sheet(samples[:30], asked[:30], 10, 200, elevation=50).save(sheet, quality=88)


if __name__ == "__main__":
    typer.run(main)
