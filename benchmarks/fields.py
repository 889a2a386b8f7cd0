"""Time file reading, distance fields and remeshing, beside trimesh and Warp.

    NUMBA_NUM_THREADS=1 python benchmarks/fields.py FOLDER [--peer-meshes 3]

Times are CPU seconds, summed over threads, after compiling. The peer needs `pip install warp-lang`.
"""

import argparse
import time
import tracemalloc
from pathlib import Path

import numpy as np
import trimesh
import warp as wp

from udiff_pipelines.evaluation.surface import distance_to_surface, surface_error
from udiff_pipelines.geometry.distance import mesh_to_udf
from udiff_pipelines.geometry.files import SHAPE_SUFFIXES, load_mesh
from udiff_pipelines.geometry.frame import to_unit_frame
from udiff_pipelines.geometry.meshing import udf_to_mesh
from udiff_pipelines.geometry.remesh import remesh
from udiff_pipelines.geometry.topology import mesh_topology

RESOLUTION, TRUNCATION, EDGE_LENGTH = 256, 0.1, 0.014


@wp.kernel
def capped_query(mesh: wp.uint64, spacing: float, field: wp.array3d(dtype=float)):
    i, j, k = wp.tid()
    point = wp.vec3(float(i), float(j), float(k)) * spacing - wp.vec3(0.5)
    query = wp.mesh_query_point_no_sign(mesh, point, TRUNCATION)
    if query.result:
        field[i, j, k] = wp.length(point - wp.mesh_eval_position(mesh, query.face, query.u, query.v))


def warp_field(mesh, resolution=RESOLUTION):
    with wp.ScopedDevice("cpu"):
        tree = wp.Mesh(wp.array(mesh.vertices, dtype=wp.vec3), wp.array(mesh.faces.ravel(), dtype=wp.int32))
        field = wp.full((resolution,) * 3, TRUNCATION)
        wp.launch(capped_query, field.shape, [tree.id, 1 / (resolution - 1), field])
    return field.numpy()


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def worst_error(field, mesh):
    """Against a float64 search, at 300 nodes near the surface."""
    nodes = np.random.default_rng(0).choice(np.flatnonzero(field < TRUNCATION), 300)
    points = np.column_stack(np.unravel_index(nodes, field.shape)) / (len(field) - 1) - 0.5
    return np.abs(field.ravel()[nodes] - distance_to_surface(points, mesh)).max()


def report_fields(meshes, peer_meshes):
    rows = []
    for mesh in meshes:
        field, seconds = timed(mesh_to_udf, mesh)
        rows.append((seconds, worst_error(field, mesh)))
    seconds, errors = np.transpose(rows)
    print(f"256^3: median {np.median(seconds):.3f} s, worst {seconds.max():.3f} s, worst error {errors.max():.1e}")

    by_size = sorted(meshes, key=lambda mesh: len(mesh.faces))
    for index in np.linspace(0, len(meshes) - 1, peer_meshes).astype(int):
        mesh = by_size[index]
        (ours, seconds), (theirs, peer) = timed(mesh_to_udf, mesh), timed(warp_field, mesh)
        apart = np.abs(ours - theirs).max()
        print(
            f"{len(mesh.faces):,} faces: {seconds:.3f} s, Warp {peer:.2f} s, x{peer / seconds:.0f}, apart {apart:.0e}"
        )

    small = [remesh(mesh, 1e-4, 11_000) for mesh in meshes]
    faces, seconds = np.median([(len(mesh.faces), timed(mesh_to_udf, mesh, 128)[1]) for mesh in small], axis=0)
    print(f"128^3, {faces:,.0f} faces: median {seconds:.3f} s")

    large = small[0]
    while len(large.faces) < 1_000_000:
        large = large.subdivide()
    large = trimesh.Trimesh(large.vertices, large.faces[:1_000_000], process=False)
    for name, shape in ("faces", large), ("points", small[0].sample(1_000_000)):
        seconds = timed(mesh_to_udf, shape)[1]
        tracemalloc.start()
        mesh_to_udf(shape)
        print(f"A million {name}: {seconds:.2f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at the peak")
        tracemalloc.stop()


def report_remeshing(meshes):
    rows = []
    for mesh in meshes:
        dense = udf_to_mesh(mesh_to_udf(mesh, 128))
        even, seconds = timed(remesh, dense, EDGE_LENGTH)
        angles = np.degrees(even.face_angles.min(axis=1))
        kept = mesh_topology(even) == mesh_topology(dense)
        rows.append(
            (len(dense.faces), len(even.faces), seconds, np.mean(angles > 30), surface_error(even, dense), kept)
        )
    before, after, seconds, well_shaped, error, _ = np.median(rows, axis=0)
    print(f"Remeshing, medians: {before:,.0f} to {after:,.0f} faces in {seconds:.3f} s, surface error {error:.2f}")
    print(
        f"  {well_shaped:.1%} of faces over 30 degrees; topology kept in {sum(row[-1] for row in rows)} of {len(rows)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-meshes", type=int, default=3, help="how many meshes Warp is run on")
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.folder.rglob("*") if path.suffix.lower() in SHAPE_SUFFIXES)
    meshes, seconds = zip(*(timed(load_mesh, path) for path in paths), strict=True)
    peer = sum(timed(trimesh.load_mesh, path, process=False)[1] for path in paths)
    print(f"Reading {len(paths)} files: {sum(seconds):.2f} s, trimesh {peer:.2f} s")

    meshes = [to_unit_frame(mesh) for mesh in meshes]
    remesh(udf_to_mesh(mesh_to_udf(meshes[0], 64)))
    warp_field(meshes[0], 8)
    report_fields(meshes, arguments.peer_meshes)
    report_remeshing(meshes)


if __name__ == "__main__":
    main()
