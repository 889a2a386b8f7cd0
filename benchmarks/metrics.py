"""Time the generation metrics, and check them against k-d trees and POT's exact solver.

    python benchmarks/metrics.py FOLDER [--generated 1000] [--reference 360]

The two sets are drawn from the folder's meshes, each stretched at random by up to 15% along each axis, so a small
folder will do. Times are CPU seconds, summed over threads, after compiling.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import ot
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from udiff_pipelines.evaluation.chamfer import chamfer_matrix
from udiff_pipelines.evaluation.generation import generation_metrics, set_scores
from udiff_pipelines.evaluation.light_field import light_field, light_field_measure
from udiff_pipelines.evaluation.sources import stored_shapes
from udiff_pipelines.evaluation.transport import emd_matrix
from udiff_pipelines.geometry.frame import to_unit_frame
from udiff_pipelines.geometry.sampling import surface_points

POINTS, FEW = 2048, 8


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def tree_chamfer(a, b):
    return (KDTree(b).query(a)[0] ** 2).mean() + (KDTree(a).query(b)[0] ** 2).mean()


def exact_emd(a, b):
    return ot.emd2([], [], cdist(a, b), numItermax=10**7)


def compare_with_peers(generated, reference):
    """The peers are timed on the pairs across the sets, and scaled to the pairs of the pooled set."""
    peers_total, pooled_pairs = 0.0, FEW * (2 * FEW - 1)
    for name, ours, peer in (("CD", chamfer_matrix, tree_chamfer), ("EMD", emd_matrix, exact_emd)):
        values, seconds = timed(ours, generated, reference)
        exact, peer_seconds = timed(lambda peer=peer: np.array([[peer(a, b) for b in reference] for a in generated]))
        errors = np.abs(values / exact - 1)
        peers_total += peer_seconds / values.size * pooled_pairs
        print(
            f"{name}: {1e3 * seconds / values.size:.3g} ms a pair, peer {1e3 * peer_seconds / values.size:.3g} ms; "
            f"relative error mean {errors.mean():.1e}, most {errors.max():.1e}"
        )
    _, seconds = timed(generation_metrics, generated, reference)
    print(f"{FEW} against {FEW}: {seconds:.2f} s; the peers' {pooled_pairs} pairs at that rate {peers_total:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--generated", type=int, default=1000)
    parser.add_argument("--reference", type=int, default=360)
    parser.add_argument("--no-peers", action="store_true", help="Skip the peers, and the LFD-style distance.")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    meshes = [load() for load in stored_shapes(arguments.folder).values()]

    def clouds(count):
        drawn = (meshes[index] for index in rng.integers(len(meshes), size=count))
        stretched = (trimesh.Trimesh(m.vertices * rng.uniform(0.85, 1.15, 3), m.faces, process=False) for m in drawn)
        return np.array([surface_points(to_unit_frame(mesh), POINTS, rng) for mesh in stretched])

    generated, reference = clouds(arguments.generated), clouds(arguments.reference)
    generation_metrics(generated[:1], reference[:1])
    for distance in ("cd", "emd"):
        scores, seconds = timed(generation_metrics, generated, reference, [distance])
        print(f"{len(generated)} against {len(reference)}, {distance.upper()}: {seconds:.1f} s, {scores}")
    if not arguments.no_peers:
        compare_with_peers(clouds(FEW), clouds(FEW))
        first = light_field(meshes[0])[None]
        set_scores(first, first, light_field_measure, "lfd")
        fields, describing = timed(lambda: np.array([light_field(mesh) for mesh in meshes[:FEW]]))
        pairs = rng.integers(len(fields), size=(2, 1000))
        _, comparing = timed(light_field_measure(fields, fields), *pairs, np.inf)
        print(f"LFD-style: {describing / len(fields):.2f} s a mesh, then {comparing:.3f} ms a pair")


if __name__ == "__main__":
    main()
