"""Time the synthetic garments, compare them with real ones, and score `measure_style` on them.

    python benchmarks/synthetic_garments.py FOLDER [--z-up PREFIX] [--sets 5] [--seed 1000]

FOLDER holds the real garments, +Y up. Those with "skirt" in their names give the real curvature.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import trimesh
from unit_clouds import clouds

from udiff_pipelines.data.garments.garment import make_garment
from udiff_pipelines.data.garments.style import random_style
from udiff_pipelines.evaluation.garments import mean_absolute_curvature, measurable, measure_style
from udiff_pipelines.evaluation.generation import generation_metrics
from udiff_pipelines.evaluation.sources import stored_shapes

SET_SIZE = 200
Z_UP_TO_Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, [1, 0, 0])


def report_curvature(name, meshes):
    values = [mean_absolute_curvature(mesh) for mesh in meshes]
    print(f"Curvature of {len(values)} {name} skirts: mean {np.mean(values):.1f}, most {max(values):.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--z-up", metavar="PREFIX", help="Turn the files whose names start so from +Z up to +Y up.")
    parser.add_argument("--sets", type=int, default=5, help=f"How many sets of {SET_SIZE} garments to make.")
    parser.add_argument("--seed", type=int, default=1000, help="The first garment's seed.")
    arguments = parser.parse_args()
    real = {name: load() for name, load in stored_shapes(arguments.folder).items()}
    for name, mesh in real.items():
        if arguments.z_up and name.startswith(arguments.z_up):
            mesh.apply_transform(Z_UP_TO_Y_UP)

    rngs = [np.random.default_rng(arguments.seed + index) for index in range(arguments.sets * SET_SIZE)]
    styles = [random_style(rng) for rng in rngs]
    make_garment(styles[0], np.random.default_rng(0))  # Compiles the kernels.
    start = time.process_time()
    meshes = [make_garment(style, rng) for style, rng in zip(styles, rngs, strict=True)]
    faces = [len(mesh.faces) for mesh in meshes]
    print(f"{(time.process_time() - start) / len(meshes):.3f} CPU s a garment; {min(faces)} to {max(faces)} faces")

    reference = clouds(real.values())
    for first in range(0, len(meshes), SET_SIZE):
        scores = generation_metrics(clouds(meshes[first : first + SET_SIZE]), reference, ["cd"])
        print(f"{SET_SIZE} against {len(real)}: MMD-CD {scores['mmd_cd']:.2e}, COV {scores['cov_cd']:.1%}")

    report_curvature("real", [mesh for name, mesh in real.items() if "skirt" in name])
    skirts = [(style["cut"], mesh) for style, mesh in zip(styles, meshes, strict=True) if style["kind"] == "skirt"]
    for cut in sorted({cut for cut, _ in skirts}):
        report_curvature(cut, [mesh for its_cut, mesh in skirts if its_cut == cut])

    pairs = [(measurable(style), measure_style(mesh)) for style, mesh in zip(styles, meshes, strict=True)]
    for trait in ("kind", "sleeves", "length", "cut"):
        hits = [found.get(trait) == wanted[trait] for wanted, found in pairs if trait in wanted]
        print(f"Measured {trait}: {np.mean(hits):.1%} of {len(hits)}")


if __name__ == "__main__":
    main()
