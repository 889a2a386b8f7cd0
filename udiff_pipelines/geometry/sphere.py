"""The sphere round a shape, and ways of looking in from it."""

import numpy as np
import trimesh

from .frame import Frame


def bounding_sphere(shape: trimesh.Trimesh | trimesh.PointCloud) -> Frame:
    """The frame that centres the bounding box, and puts the farthest point of the shape on the unit sphere."""
    points = np.asarray(shape.vertices)
    if isinstance(shape, trimesh.Trimesh):
        points = points[shape.referenced_vertices]
    centre = Frame.around(points).centre
    return Frame(centre, float(np.linalg.norm(points - centre, axis=1).max()))


def spiral_directions(count: int) -> np.ndarray:
    """(count, 3) unit vectors spread evenly from top to bottom, each a golden angle round +Y from the last."""
    steps = np.arange(count)
    height, azimuth = 1 - (2 * steps + 1) / count, steps * np.pi * (3 - np.sqrt(5))
    ring = np.sqrt(1 - height**2)
    return np.column_stack([ring * np.sin(azimuth), height, ring * np.cos(azimuth)])


def camera_axes(directions: np.ndarray) -> np.ndarray:
    """(N, 3, 3) for level cameras that look back along (N, 3) unit vectors: the columns are right, up and backward."""
    right = np.cross((0, 1, 0), directions)
    right /= np.linalg.norm(right, axis=1, keepdims=True)
    return np.stack([right, np.cross(directions, right), directions], axis=2)
