"""Score both meshing methods on a folder of meshes, from exact fields and after the wavelet.

    NUMBA_NUM_THREADS=1 OMP_NUM_THREADS=1 python benchmarks/meshing.py FOLDER [--every 3] [--verbose]

Times are CPU seconds after compiling. The peer is scikit-image's marching cubes on the same grid, one voxel above the
field's lowest value. Topology is counted on the meshes that are one manifold piece.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from skimage.measure import marching_cubes

import udiff_pipelines
from udiff_pipelines import WaveletUDFTransform, load_mesh, mesh_to_udf
from udiff_pipelines.evaluation.surface import surface_error
from udiff_pipelines.geometry.files import SHAPE_SUFFIXES
from udiff_pipelines.geometry.frame import to_unit_frame
from udiff_pipelines.geometry.meshing import METHODS, udf_to_mesh
from udiff_pipelines.geometry.topology import mesh_topology

BUNDLED_WAVELET = Path(udiff_pipelines.__file__).parent / "checkpoints" / "udiff-garments" / "wavelet"


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


@torch.no_grad()
def fields_of(mesh, wavelet):
    yield "exact 256^3", mesh_to_udf(mesh, 256)
    field = torch.from_numpy(mesh_to_udf(mesh, wavelet.config.resolution, wavelet.config.truncation))
    yield "after the wavelet", wavelet.decode(*wavelet.encode(field[None, None]))[0, 0].numpy()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--wavelet", type=Path, default=BUNDLED_WAVELET)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    parser.add_argument("--verbose", action="store_true", help="print a line for each result")
    options = parser.parse_args()
    wavelet = WaveletUDFTransform.from_pretrained(options.wavelet)
    paths = sorted(path for path in options.folder.rglob("*") if path.suffix.lower() in SHAPE_SUFFIXES)

    scores, topologies = defaultdict(list), defaultdict(list)
    for path in paths[:: options.every]:
        reference = to_unit_frame(load_mesh(path))
        truth = mesh_topology(reference)
        for kind, field in fields_of(reference, wavelet):
            _, peer_seconds = timed(marching_cubes, field, field.min() + 1 / len(field))
            for method in options.methods:
                if (kind, method) not in scores:
                    udf_to_mesh(field, method)
                mesh, seconds = timed(udf_to_mesh, field, method)
                error, found = surface_error(mesh, reference), mesh_topology(mesh)
                scores[kind, method].append((error, seconds, seconds / peer_seconds))
                if truth.pieces == 1 and truth.manifold:
                    right = found.is_right(truth.loops)
                    topologies[kind, method].append((right, right and found.pieces == 1 and found.euler == truth.euler))
                if options.verbose:
                    print(f"{path.name}, {kind}, {method}: error {error:.3f}, {found.loops} of {truth.loops} loops")

    print("| Field | Method | Median error | Worst | Right topology | Also pieces and handles | Seconds | Peer ratio |")
    print("|---" * 8 + "|")
    for key, rows in scores.items():
        error, seconds, ratio = np.median(rows, axis=0)
        right, same = (f"{sum(row[i] for row in topologies[key])} of {len(topologies[key])}" for i in range(2))
        cells = [*key, f"{error:.3f}", f"{max(rows)[0]:.2f}", right, same, f"{seconds:.2f}", f"{ratio:.1f}"]
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
