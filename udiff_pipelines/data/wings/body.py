"""A closed, left-right symmetric body: the smooth union of blobs and tapered tubes."""

from itertools import pairwise

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from skimage.measure import marching_cubes

from ...jit import compiled

# One solid: a capsule whose radius runs from start to end, and is multiplied by `stretch` along each axis.
PART = np.dtype([("ends", "f8", (2, 3)), ("radii", "f8", (2,)), ("stretch", "f8", (3,)), ("ends_tube", "?")])


def tube(joints: ArrayLike, radii: ArrayLike = 0.0, stretch: ArrayLike = (1, 1, 1)) -> np.ndarray:
    """The parts of a tube through (N, 3) joints. A radius of 0 stands for the thinnest that is allowed."""
    joints = np.asarray(joints, dtype=float)
    radii = np.broadcast_to(radii, len(joints))
    links = zip(pairwise(joints), pairwise(radii), strict=True)
    parts = np.array([(ends, link_radii, stretch, False) for ends, link_radii in links], dtype=PART)
    parts["ends_tube"][-1] = True
    return parts


def blob(centre: ArrayLike, radii: ArrayLike) -> np.ndarray:
    """The one part of an ellipsoid with one radius, or three."""
    radii = np.broadcast_to(radii, 3)
    return tube(np.tile(centre, (2, 1)), radii.min(), radii / radii.min())


def body_bounds(parts: np.ndarray) -> np.ndarray:
    """The (2, 3) corners of the box around the parts and their mirror images."""
    reach = parts["radii"][:, :, None] * parts["stretch"][:, None, :]
    low, high = (parts["ends"] - reach).min(axis=(0, 1)), (parts["ends"] + reach).max(axis=(0, 1))
    low[0] = -high[0]
    return np.array([low, high])


def body_distance(parts: np.ndarray, points: np.ndarray, blend: float) -> np.ndarray:
    """The signed distance of (N, 3) points from the body, negative inside. `blend` is the size of its fillets."""
    x, y, z = np.ascontiguousarray(points.T)
    ends, radii, stretch, ends_tube = (parts[name].copy() for name in ("ends", "radii", "stretch", "ends_tube"))
    return _smooth_union(np.abs(x), y, z, ends, radii, stretch, ends_tube, blend)


def mesh_body(parts: np.ndarray, blend: float, spacing: float) -> trimesh.Trimesh:
    """The body's surface, wound outward, from a grid of this spacing."""
    low, high = body_bounds(parts) + np.array([[-2], [2]]) * spacing
    x, y, z = (np.arange(start, stop, spacing) for start, stop in zip((spacing / 2, *low[1:]), high, strict=True))
    nodes = np.stack(np.meshgrid(x, y, z, indexing="ij"), axis=-1)
    right = body_distance(parts, nodes.reshape(-1, 3), blend).reshape(nodes.shape[:3])
    # Keeping values off zero keeps vertices off the nodes, where they would make slivers.
    right = np.copysign(np.maximum(np.abs(right), spacing / 100), right)
    vertices, faces, _, _ = marching_cubes(np.concatenate([right[::-1], right]), 0.0)
    return trimesh.Trimesh(vertices.astype(float) * spacing + (-x[-1], y[0], z[0]), faces, process=False)


@compiled(error_model="numpy")
def _smooth_union(
    x: np.ndarray,
    y: np.ndarray,
    z: np.ndarray,
    ends: np.ndarray,
    radii: np.ndarray,
    stretch: np.ndarray,
    ends_tube: np.ndarray,
    blend: float,
) -> np.ndarray:
    """Measure each capsule in the space where it is round, and divide by the slope to return to true distance.

    Only whole tubes are blended: a fillet between the links of one tube would swell each of its joints.
    """
    union, this_tube = np.full(len(x), 1e3), np.full(len(x), 1e3)
    for part in range(len(ends)):
        sx, sy, sz = 1 / stretch[part, 0], 1 / stretch[part, 1], 1 / stretch[part, 2]
        x0, y0, z0 = ends[part, 0, 0], ends[part, 0, 1], ends[part, 0, 2]
        ax, ay, az = (ends[part, 1, 0] - x0) * sx, (ends[part, 1, 1] - y0) * sy, (ends[part, 1, 2] - z0) * sz
        axis_squared = ax * ax + ay * ay + az * az + 1e-12
        radius, taper = radii[part, 0], radii[part, 1] - radii[part, 0]
        for i in range(len(x)):
            px, py, pz = (x[i] - x0) * sx, (y[i] - y0) * sy, (z[i] - z0) * sz
            along = min(max((px * ax + py * ay + pz * az) / axis_squared, 0.0), 1.0)
            px, py, pz = px - along * ax, py - along * ay, pz - along * az
            from_axis = np.sqrt(px * px + py * py + pz * pz + 1e-12)
            slope = np.sqrt((px * sx) ** 2 + (py * sy) ** 2 + (pz * sz) ** 2 + 1e-12) / from_axis
            this_tube[i] = min(this_tube[i], (from_axis - radius - along * taper) / slope)
        if ends_tube[part]:
            for i in range(len(x)):
                overlap = max(blend - abs(this_tube[i] - union[i]), 0.0)
                union[i] = min(this_tube[i], union[i]) - overlap * overlap / (4 * blend)
                this_tube[i] = 1e3
    return union
