"""Points on a shape."""

import numpy as np
import trimesh


def surface_points(shape: trimesh.Trimesh | trimesh.PointCloud, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, 3) points in random order, spread evenly over a mesh's area or drawn from a cloud."""
    if isinstance(shape, trimesh.Trimesh):
        return np.asarray(trimesh.sample.sample_surface(shape, count, seed=int(rng.integers(2**32)))[0])
    return np.resize(rng.permutation(np.asarray(shape.vertices)), (count, 3))
