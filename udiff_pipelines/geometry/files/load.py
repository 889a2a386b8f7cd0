"""One mesh or point cloud from a file, in the file's own coordinates."""

import os

import numpy as np
import trimesh

SHAPE_SUFFIXES = (".glb", ".gltf", ".obj", ".off", ".ply", ".stl", ".xyz")


def load_shape(path: str | os.PathLike[str]) -> trimesh.Trimesh | trimesh.PointCloud:
    """The file's triangles as one mesh or, if it has none, its points."""
    shape = trimesh.load(path, process=False)
    return shape.to_geometry() if isinstance(shape, trimesh.Scene) else shape


def load_mesh(path: str | os.PathLike[str]) -> trimesh.Trimesh:
    """The file's triangles as one mesh."""
    shape = load_shape(path)
    if not isinstance(shape, trimesh.Trimesh):
        raise ValueError(f"{path} holds points but no faces. `udiff reconstruct` makes a mesh from points.")
    return shape


def load_points(path: str | os.PathLike[str]) -> np.ndarray:
    """The (N, 3) float64 points of a cloud, or the vertices of a mesh."""
    return np.array(load_shape(path).vertices, dtype=np.float64)
