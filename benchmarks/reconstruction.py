"""Score reconstruction on a folder of meshes: from points, beside two of Open3D's methods, or from rendered views.

    NUMBA_NUM_THREADS=1 OMP_NUM_THREADS=1 python benchmarks/reconstruction.py FOLDER [--noise 0.0025] [--peers]
    NUMBA_NUM_THREADS=1 OMP_NUM_THREADS=1 python benchmarks/reconstruction.py FOLDER --views 93

Shapes are put in the unit frame. Times are CPU seconds after compiling. The samples that score a result are not those
that it was made from.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import trimesh

from udiff_pipelines import load_mesh, reconstruct_points, reconstruct_views, to_unit_frame
from udiff_pipelines.data.views import render_views
from udiff_pipelines.evaluation.reconstruction import failure_scores, reconstruction_metrics, score_table, summarise
from udiff_pipelines.evaluation.surface import surface_error
from udiff_pipelines.geometry.files import SHAPE_SUFFIXES, save_mesh
from udiff_pipelines.geometry.frame import Frame
from udiff_pipelines.geometry.sampling import surface_points
from udiff_pipelines.geometry.topology import mesh_topology


def open3d_peers():
    import open3d

    def oriented(points):
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points))
        cloud.estimate_normals(open3d.geometry.KDTreeSearchParamKNN(16))
        cloud.orient_normals_consistent_tangent_plane(16)
        return cloud

    def converted(mesh):
        return trimesh.Trimesh(np.array(mesh.vertices), np.array(mesh.triangles), process=False)

    def ball_pivoting(points):
        cloud = oriented(points)
        radii = open3d.utility.DoubleVector(np.mean(cloud.compute_nearest_neighbor_distance()) * np.array([1.5, 3, 6]))
        return converted(open3d.geometry.TriangleMesh.create_from_point_cloud_ball_pivoting(cloud, radii))

    def trimmed_poisson(points):
        """Poisson closes every opening, so it is cut back to within two spacings of the points."""
        cloud = oriented(points)
        mesh, _ = open3d.geometry.TriangleMesh.create_from_point_cloud_poisson(cloud, depth=8, n_threads=1)
        gaps = np.asarray(open3d.geometry.PointCloud(mesh.vertices).compute_point_cloud_distance(cloud))
        mesh.remove_vertices_by_mask(gaps > 4 * np.mean(cloud.compute_nearest_neighbor_distance()))
        return converted(mesh)

    return {"Ball pivoting": ball_pivoting, "Screened Poisson, trimmed": trimmed_poisson}


def cloud_of(mesh, options):
    rng = np.random.default_rng(1)
    points = surface_points(mesh, options.points, rng) + rng.normal(0, options.noise, (options.points, 3))
    outliers = round(options.outliers * options.points)
    points[:outliers] = rng.uniform(-0.5, 0.5, (outliers, 3))
    return points


def views_of(path, folder, count):
    mesh = load_mesh(path)
    mesh.vertices = Frame.around(mesh.bounds).to_unit(mesh.vertices)
    render_views(mesh, folder, count)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--points", type=int, default=10_000)
    parser.add_argument("--noise", type=float, default=0, help="its deviation on each axis")
    parser.add_argument("--outliers", type=float, default=0, help="the share of points that are anywhere in the frame")
    parser.add_argument("--peers", action="store_true", help="needs Open3D")
    parser.add_argument("--one-piece", action="store_true", help="skip meshes that are in several pieces")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth mesh")
    parser.add_argument("--views", type=int, help="reconstruct from so many views, instead of from points")
    parser.add_argument("--save", type=Path, help="a folder for the meshes")
    options = parser.parse_args()
    paths = sorted(path for path in options.folder.rglob("*") if path.suffix.lower() in SHAPE_SUFFIXES)
    meshes = {path: to_unit_frame(load_mesh(path, appearance=False)) for path in paths}
    paths = [path for path, mesh in meshes.items() if not options.one_piece or mesh_topology(mesh).pieces == 1]
    methods = {"Ours": reconstruct_points} | (open3d_peers() if options.peers else {})
    if options.views:
        methods, folder = {"Ours": reconstruct_views}, tempfile.TemporaryDirectory()
    reconstruct_points(surface_points(trimesh.creation.box(), 1000, np.random.default_rng(0)))

    scores, measures, failures = defaultdict(list), defaultdict(list), defaultdict(int)
    for path in paths[:: options.every]:
        truth = meshes[path]
        given = views_of(path, folder.name, options.views) if options.views else cloud_of(truth, options)
        loops = mesh_topology(truth).loops
        for method, reconstruct in methods.items():
            start = time.process_time()
            try:
                mesh = reconstruct(given)
                seconds, found = time.process_time() - start, mesh_topology(mesh)
                error = surface_error(mesh, truth)
                scores[method].append(reconstruction_metrics(mesh, truth))
                measures[method].append((error, found.is_right(loops), seconds))
                print(
                    f"{path.name}, {method}: {error:.3f}, {found.loops} of {loops} loops, {seconds:.1f} s", flush=True
                )
                if options.save:
                    save_mesh(mesh, options.save / f"{path.stem} {method}.glb")
            except (ValueError, RuntimeError) as cause:
                failures[method] += 1
                scores[method].append(failure_scores(truth, Frame.around(truth.bounds)))
                measures[method].append((np.inf, False, time.process_time() - start))
                print(f"{path.name}, {method}: {cause}", flush=True)
        scores["Sampling floor"].append(reconstruction_metrics(truth, truth))

    print("\n| Method | Median surface error | Right topology | Seconds |\n|---|---|---|---|")
    for method, rows in measures.items():
        error, _, seconds = np.median(rows, axis=0)
        print(f"| {method} | {error:.3f} | {sum(row[1] for row in rows)} of {len(rows)} | {seconds:.1f} |")
    print("\n" + score_table({method: summarise(rows, failures[method]) for method, rows in scores.items()}))


if __name__ == "__main__":
    main()
