"""The unit frame: the bounding box centred, and divided by 1.1 times its longest side."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import trimesh
from numpy.typing import ArrayLike

MARGIN = 1.1

type Shape = trimesh.Trimesh | trimesh.PointCloud


@dataclass(frozen=True)
class Frame:
    """The map between a shape's own coordinates and the unit frame."""

    centre: np.ndarray
    scale: float

    @classmethod
    def around(cls, points: ArrayLike) -> Self:
        """The frame of (N, 3) points. The two corners of a box will do."""
        points = np.asarray(points, dtype=np.float64)
        low, high = points.min(axis=0), points.max(axis=0)
        scale = MARGIN * float((high - low).max())
        if not 0 < scale < np.inf:
            raise ValueError("The shape has no size: its points all coincide, or are not finite.")
        return cls((low + high) / 2, scale)

    def to_unit(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) / self.scale

    def from_unit(self, points: np.ndarray) -> np.ndarray:
        return points * self.scale + self.centre

    def shape_to_unit(self, shape: Shape) -> Shape:
        """The geometry alone of a mesh or cloud, moved into the unit frame."""
        if isinstance(shape, trimesh.PointCloud):
            return trimesh.PointCloud(self.to_unit(shape.vertices))
        return trimesh.Trimesh(self.to_unit(shape.vertices), shape.faces, process=False)


def to_unit_frame(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    """The mesh's geometry, moved and scaled into the unit frame."""
    return Frame.around(mesh.bounds).shape_to_unit(mesh)
