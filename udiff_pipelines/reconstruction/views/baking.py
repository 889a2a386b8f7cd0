"""The views' colours, as a texture."""

import numpy as np
import trimesh
from scipy.spatial import KDTree

from ...geometry.charts import Atlas
from ...geometry.frame import Frame
from ...geometry.raster import sample_image
from .capture import Capture

_SLACK = 3  # In pixels: how far behind the nearest surface a texel may be, and still be seen.
_GRAZING = 0.15
_SHARPNESS = 8  # The power of the cosine that weighs a view.
_INSIDE = 1e-4  # Both sides share a texel, so views of the back count only where there are none of the front.


def bake(capture: Capture, mesh: trimesh.Trimesh, atlas: Atlas) -> np.ndarray:
    """(N, 3) uint8 colours for the atlas of a mesh, from the views that face each texel best.

    A texel that no view sees takes the colour of the nearest that one does.
    """
    points = Frame.around(mesh.vertices).from_unit(atlas.at_texels(atlas.points))
    normals = atlas.normals[atlas.face_of]
    height, width = capture.images.shape[1:3]
    sums, weights = np.zeros(points.shape), np.zeros(len(points))
    for view, image in enumerate(capture.images):
        projected = capture.project(view, points)
        columns, rows, depths = projected.T
        seen = np.flatnonzero((columns >= 1) & (columns < width - 1) & (rows >= 1) & (rows < height - 1))
        nearest = capture.draw(view, mesh).depth[rows[seen].astype(int), columns[seen].astype(int)]
        seen = seen[depths[seen] < nearest + _SLACK * capture.pixel]
        colours = sample_image(image, projected[seen, :2] / [width, -height])
        cosines = np.vecdot(normals[seen], trimesh.util.unitize(capture.eyes[view] - points[seen]))
        is_clear = (np.abs(cosines) > _GRAZING) & (colours[:, 3] > 250)
        weight = is_clear * cosines**_SHARPNESS * np.where(cosines > 0, 1, _INSIDE)
        sums[seen] += weight[:, None] * colours[:, :3]
        weights[seen] += weight
    is_seen = weights > 0
    source = np.arange(len(points))
    source[~is_seen] = source[is_seen][KDTree(points[is_seen], balanced_tree=False).query(points[~is_seen], eps=0.5)[1]]
    return (sums[source] / weights[source, None] + 0.5).astype(np.uint8)
