"""How far one surface lies from another."""

import numpy as np
import trimesh
from scipy.spatial import KDTree

_CHUNK = 1024


def surface_error(mesh: trimesh.Trimesh, reference: trimesh.Trimesh, samples: int = 10_000, seed: int = 0) -> float:
    """The mean point-to-triangle distance from samples of each mesh to the other, averaged, in thousandths.

    Both meshes are taken as they are, so put them in the unit frame first.
    """
    for name, shape in (("mesh", mesh), ("reference", reference)):
        if not 0 < shape.area < np.inf:
            raise ValueError(f"The {name} has no area, or is not finite.")
    means = [
        distance_to_surface(trimesh.sample.sample_surface(source, samples, seed=seed)[0], target).mean()
        for source, target in ((mesh, reference), (reference, mesh))
    ]
    return 1000 * float(np.mean(means))


def distance_to_surface(points: np.ndarray, mesh: trimesh.Trimesh) -> np.ndarray:
    """The exact (N,) distances from (N, 3) points to the nearest face with any area.

    The triangle with the nearest centre gives a bound. Only those whose centres are within that bound plus their
    radius can beat it, and they are few once the long triangles are split.
    """
    triangles = _split_long(np.asarray(mesh.triangles)[mesh.area_faces > 0])
    centres = triangles.mean(axis=1)
    radii = np.linalg.norm(triangles - centres[:, None], axis=2).max(axis=1)
    tree = KDTree(centres, balanced_tree=False)
    distances = _distances(points, triangles[tree.query(points)[1]])
    for start in range(0, len(points), _CHUNK):
        chunk, bounds = points[start : start + _CHUNK], distances[start : start + _CHUNK]
        rivals = tree.query_ball_point(chunk, bounds + radii.max(), return_sorted=False)
        point = np.repeat(np.arange(len(chunk)), [len(found) for found in rivals])
        rival = np.concatenate(rivals).astype(np.int64)
        may_win = np.linalg.norm(chunk[point] - centres[rival], axis=1) - radii[rival] < bounds[point]
        point, rival = point[may_win], rival[may_win]
        np.fmin.at(bounds, point, _distances(chunk[point], triangles[rival]))
    return distances


def _distances(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """From each point to its triangle: to the plane if it lies over the triangle, or else to the nearest edge."""
    edges, offsets = np.roll(triangles, -1, axis=1) - triangles, points[:, None] - triangles
    shares = np.clip(np.vecdot(offsets, edges) / np.vecdot(edges, edges), 0, 1)
    to_edges = np.linalg.norm(offsets - shares[..., None] * edges, axis=2).min(axis=1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    is_over = (np.vecdot(np.cross(edges, offsets), normals[:, None]) > 0).all(axis=1)
    heights = np.abs(np.vecdot(offsets[:, 0], normals))
    return np.divide(heights, np.linalg.norm(normals, axis=1), out=to_edges, where=is_over)


def _split_long(triangles: np.ndarray) -> np.ndarray:
    """Halve (F, 3, 3) triangles across their longest edges until none is long, for this mesh."""
    limit = np.linalg.norm(np.ptp(triangles, axis=(0, 1))) / 40
    short = []
    while len(triangles):
        lengths = np.linalg.norm(np.roll(triangles, -1, axis=1) - triangles, axis=2)
        is_long = lengths.max(axis=1) > limit
        short.append(triangles[~is_long])
        order = (lengths[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        start, end, apex = np.take_along_axis(triangles[is_long], order[..., None], axis=1).transpose(1, 0, 2)
        middle = (start + end) / 2
        triangles = np.concatenate([np.stack([start, middle, apex], axis=1), np.stack([middle, end, apex], axis=1)])
    return np.concatenate(short)
