"""What the masks alone tell: where the object is, and the space that it must lie in."""

import numpy as np
import trimesh
from scipy import ndimage
from skimage.measure import marching_cubes

from ...geometry.frame import Frame
from ...geometry.threads import thread_map
from ...jit import compiled
from .capture import Capture, project

MISMATCH = "The cameras don't match the images: {}. Check their order, axes and focal length."

_RESOLUTION = 128
_MARGIN = 0.7  # In voxels: how far the hull is grown, so that the grid can't miss a thin sheet.


def locate(capture: Capture) -> Frame:
    """A frame whose cube from -1 to 1 holds the object, centred where the rays through the masks' middles meet."""
    outlines = [capture.rays(view, *np.nonzero(mask)) for view, mask in enumerate(capture.masks)]
    middles = trimesh.util.unitize([rays.mean(axis=0) for rays in outlines])
    across = np.eye(3) - middles[:, :, None] * middles[:, None]
    if np.linalg.eigvalsh(across.mean(axis=0))[0] < 0.01:
        raise ValueError(MISMATCH.format("they all look the same way, instead of from round the object"))
    centre = np.linalg.solve(across.sum(axis=0), np.einsum("vij,vj->i", across, capture.eyes))
    towards = centre - capture.eyes
    if (np.vecdot(towards, middles) <= 1e-9 * np.abs(centre).max()).any():
        raise ValueError(MISMATCH.format("some look away from the object"))
    radii = [
        np.linalg.norm(np.cross(rays[::7], offset), axis=1).max()
        for rays, offset in zip(outlines, towards, strict=True)
    ]
    return Frame(centre, 1.1 * float(max(radii)))


class Hull:
    """The visual hull of a capture that is in the frame from `locate`.

    Attributes:
        inside: (R, R, R) which nodes of the grid `linspace(-1, 1, R)` are in the hull, or next to it.
        mesh: Its surface, grown by `margin`.
    """

    def __init__(self, capture: Capture) -> None:
        self._capture = capture
        self._outside = np.stack(thread_map(_pixels_outside, capture.masks))
        self.voxel = 2 / (_RESOLUTION - 1)
        self.margin = _MARGIN * self.voxel
        nodes = np.indices((_RESOLUTION,) * 3).reshape(3, -1).T * self.voxel - 1
        field = self.distance(nodes, 3 * self.voxel).reshape((_RESOLUTION,) * 3) / self.voxel
        if field.min() >= _MARGIN:
            raise ValueError(MISMATCH.format("no point is inside all the masks"))
        self.inside = field < 1.5
        vertices, faces, _, _ = marching_cubes(np.pad(field, 1, constant_values=3), _MARGIN)
        self.mesh = trimesh.Trimesh((vertices - 1) * self.voxel - 1, faces, process=False)

    def distance(self, points: np.ndarray, limit: float) -> np.ndarray:
        """(N,) how far (N, 3) points are outside the mask that they miss most, up to a limit."""
        distances = np.empty(len(points))
        capture = self._capture
        _measure(np.ascontiguousarray(points), capture.cameras, capture.pixel_angles, self._outside, limit, distances)
        return distances


def _pixels_outside(mask: np.ndarray) -> np.ndarray:
    """(H, W) the signed distance to a mask's outline."""
    outline = mask & ~ndimage.binary_erosion(mask, border_value=1)
    return (ndimage.distance_transform_edt(~outline) * np.where(mask, -1, 1) - 0.5).astype(np.float32)


@compiled(error_model="numpy")
def _measure(
    points: np.ndarray, cameras: np.ndarray, angles: np.ndarray, outside: np.ndarray, limit: float, out: np.ndarray
) -> None:
    """A view says nothing of a point beyond its edges, but a point must be within those of half the views."""
    count, height, width = outside.shape
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        most, unseen = -np.inf, 0
        for view in range(count):
            column, row, depth = project(cameras[view], x, y, z)
            if depth > 0 and 0 <= column < width and 0 <= row < height:
                most = max(most, outside[view, int(row), int(column)] * depth * angles[view])
                if most >= limit:
                    break
            else:
                unseen += 1
        out[index] = min(most, limit) if 2 * unseen < count else limit
