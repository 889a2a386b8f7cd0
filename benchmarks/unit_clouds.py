"""The points that the benchmarks compare shapes by."""

import numpy as np

from udiff_pipelines import to_unit_frame
from udiff_pipelines.geometry.sampling import surface_points


def clouds(shapes, rng=0):
    """(S, 2048, 3) points on the shapes, each in its own unit frame."""
    rng = np.random.default_rng(rng)
    return np.stack([surface_points(to_unit_frame(shape), 2048, rng) for shape in shapes])
