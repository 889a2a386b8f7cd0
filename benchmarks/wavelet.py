"""The paper's Table IV: how near the surface stays to the original, under fixed and learned filters.

    python benchmarks/wavelet.py FOLDER [--every 3]

The filters are fitted to synthetic garments, as the trainer fits them, and scored on the folder's meshes.
"""

from pathlib import Path

import numpy as np
import torch
import typer

from udiff_pipelines import WaveletUDFTransform, load_mesh, to_unit_frame, udf_to_mesh
from udiff_pipelines.data.synthesis import design
from udiff_pipelines.evaluation.surface import distance_to_surface
from udiff_pipelines.geometry.files import SHAPE_SUFFIXES
from udiff_pipelines.geometry.sampling import surface_points
from udiff_pipelines.pipelines.storage import BUNDLED
from udiff_pipelines.training.losses import wavelet_loss

STEPS = 300


def learned(fields, *filters):
    wavelet = WaveletUDFTransform()
    optimizer = torch.optim.Adam([getattr(wavelet, name) for name in filters], 2e-3, (0.9, 0.99))
    rate = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(1, (step + 1) / 10, 2 - 2 * step / STEPS))
    for step in range(STEPS):
        wavelet.zero_grad()
        wavelet_loss(wavelet, {"udf": fields[step % len(fields)]}, None, "mse").backward()
        optimizer.step()
        rate.step()
    return wavelet


def squared_chamfer(first, second):
    pairs, rng = ((first, second), (second, first)), np.random.default_rng(0)
    return np.mean([distance_to_surface(surface_points(source, 5000, rng), target) ** 2 for source, target in pairs])


def main(folder: Path, every: int = 1):
    plain = WaveletUDFTransform()
    fields = [plain.field_of(to_unit_frame(design("garments", 0, index)[1]()))[None] for index in range(32)]
    wavelets = {name: WaveletUDFTransform(wavelet=name) for name in ("haar", "bior3.3", "bior6.8")} | {
        "decomposition learned": learned(fields, "decomposition"),
        "inversion learned": learned(fields, "inversion"),
        "both learned": learned(fields, "decomposition", "inversion"),
        "bundled": WaveletUDFTransform.from_pretrained(BUNDLED / "udiff-garments" / "wavelet"),
    }
    scores = {name: [] for name in wavelets}
    for path in sorted(path for path in folder.iterdir() if path.suffix.lower() in SHAPE_SUFFIXES)[::every]:
        mesh = to_unit_frame(load_mesh(path))
        field = plain.field_of(mesh)[None]
        for name, wavelet in wavelets.items():
            scores[name].append(1e6 * squared_chamfer(udf_to_mesh(wavelet(field).detach()[0, 0].numpy()), mesh))

    base = np.array(scores["bior6.8"])
    print(f"{len(base)} meshes. Squared point-to-surface Chamfer distance, in millionths.")
    print("| Filters | Mean | Median | Cut in the mean | Median cut for a mesh |\n" + "|---" * 5 + "|")
    for name, row in scores.items():
        cuts = f"{1 - np.mean(row) / base.mean():.0%} | {1 - np.median(row / base):.0%}"
        print(f"| {name} | {np.mean(row):.3f} | {np.median(row):.3f} | {cuts} |")


if __name__ == "__main__":
    typer.run(main)
