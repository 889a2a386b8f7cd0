"""Is each sample the insect that was asked for, with wings of one layer?

    python benchmarks/wings.py [--checkpoint udiff-wings] [--sheet wings.jpg]

A shape counts as the category of the nearest of 300 synthetic insects that training never saw. A wing of two layers has
no border, and lies back to back with itself. So wings count as one layer if the borders are at least 70% as long as
that nearest insect's, and under 5% of what lies on its wings is doubled. Other synthetic insects, after the
checkpoint's codec, show what a perfect generator would score.
"""

from pathlib import Path

import numpy as np
import torch
import trimesh
import typer
from scipy.spatial import KDTree
from unit_clouds import clouds

from udiff_pipelines import UDiFFPipeline, to_unit_frame
from udiff_pipelines.data.garments.drape import facing_pairs
from udiff_pipelines.data.synthesis import design
from udiff_pipelines.evaluation.generation import nearest_shapes
from udiff_pipelines.geometry.preview import contact_sheet
from udiff_pipelines.geometry.topology import merge_by_position, mesh_topology

rng = np.random.default_rng(0)


def insects(seed, count):
    rows, builders = zip(*(design("wings", seed, index) for index in range(count)), strict=True)
    return np.array([row["category"] for row in rows]), [to_unit_frame(build()) for build in builders]


def border_length(mesh):
    mesh = trimesh.Trimesh(*merge_by_position(mesh.vertices, mesh.faces), process=False)
    return mesh.edges_unique_length[np.bincount(mesh.edges_unique_inverse) == 1].sum()


def doubled_shares(mesh, twin):
    """The shares of the wings, and of the rest, that face another surface nearer than half a leg's thickness."""
    points, faces = trimesh.sample.sample_surface(mesh, 10_000, seed=0)
    doubled = np.isin(np.arange(len(points)), facing_pairs(points, mesh.face_normals[faces], 0.022, 150))
    parts = twin.split(only_watertight=False, repair=False)
    to_body, to_wings = (
        KDTree(np.vstack([part.vertices for part in parts if part.is_watertight == closed])).query(points)[0]
        for closed in (True, False)
    )
    on_wings = to_body > to_wings + 0.02
    return doubled[on_wings].mean(), doubled[~on_wings].mean()


def main(checkpoint: str = "udiff-wings", seeds: int = 5, sheet: Path | None = None):
    pipe = UDiFFPipeline.from_pretrained(checkpoint)
    pipe.set_progress_bar_config(disable=True)
    asked = np.tile(pipe.categories, seeds)
    samples = pipe([f"a {name}" for name in asked], generator=torch.manual_seed(0)).meshes
    true, shapes = insects(2, len(asked))
    coded = [pipe.extract_mesh(pipe.decode_latents(pipe.encode_shapes([shape]))) for shape in shapes]
    known, references = insects(1, 300)
    for name, labels, meshes in (("Samples", asked, samples), ("Synthetic, after the codec", true, coded)):
        nearest, _ = nearest_shapes(clouds(meshes, rng), clouds(references, rng))
        twins = [references[index] for index in nearest]
        pairs = list(zip(meshes, twins, strict=True))
        on_wings, on_bodies = np.transpose([doubled_shares(*pair) for pair in pairs])
        single = (on_wings < 0.05) & [border_length(it) > 0.7 * border_length(twin) for it, twin in pairs]
        extra = [max(mesh_topology(it).loops - mesh_topology(twin).loops, 0) for it, twin in pairs]
        print(
            f"{name}, {len(labels)}: {np.mean(known[nearest] == labels):.0%} in the right category, "
            f"{np.mean(single):.0%} with wings of one layer, {np.mean(extra):.2f} extra holes each, "
            f"{on_bodies.mean():.1%} of bodies and limbs doubled or too thin"
        )
    if sheet:
        contact_sheet(samples[:30], asked[:30], 10, 200, elevation=50).save(sheet, quality=88)


if __name__ == "__main__":
    typer.run(main)
