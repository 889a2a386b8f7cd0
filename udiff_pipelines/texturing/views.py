"""A texture that is painted through views of its mesh: the geometry of Text2Tex (Chen et al., 2023).

An open surface differs from the closed ones of that paper. Its two sides share texels, and the inside shows through
every opening, in shadow. So each texel is painted from its outer side only, unless both sides are in plain view.
"""

from dataclasses import dataclass

import numpy as np
import trimesh
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

from ..geometry.charts import unwrap
from ..geometry.preview import BACKGROUND, view_rotation
from ..geometry.raster import Fragments, rasterize, sample_image

LEAST_COSINE = 0.1
LATENT_PIXELS = 8
NEAR, FAR, EMPTY = 255, 50, 10  # The grey levels of a depth map.

_UNPAINTED = 128
_FILL = 0.92  # The share of a view that the mesh spans.
_BETTER = 0.02  # How much more squarely a view must face a texel to update it.
_LEAST_GAIN = 0.002  # The share of the texels that a view must improve to be chosen.
_SURVEY_SIDE = 256
_SURVEY_TEXELS = 60_000
_SIDES = ("front", "front right", "right", "back right", "back", "back left", "left", "front left")


@dataclass(frozen=True)
class View:
    """An orthographic camera. Angles are in degrees, as for `view_rotation`."""

    azimuth: float
    elevation: float

    @property
    def name(self) -> str:
        if abs(self.elevation) > 70:
            return "top" if self.elevation > 0 else "bottom"
        return _SIDES[round(self.azimuth / 45) % 8]

    def project(self, points: np.ndarray, vertices: np.ndarray, size: int) -> np.ndarray:
        """(N, 3) points as column, row and depth in pixels, in a square view that the (V, 3) vertices fill."""
        axes = view_rotation(self.azimuth, self.elevation).T * [1, -1, -1]
        seen = vertices @ axes
        low, high = seen.min(axis=0), seen.max(axis=0)
        scale = _FILL * size / max((high - low)[:2].max(), 1e-6 * (high - low).max())
        return points @ (scale * axes).astype(points.dtype) + (size / 2 - scale * (low + high) / 2).astype(points.dtype)


PRESET_VIEWS = (*(View(azimuth, 15) for azimuth in (0, 45, 315, 90, 270, 135, 225, 180)), View(0, 90), View(0, -90))
REFINING_VIEWS = tuple(View(azimuth, elevation) for elevation in (0, 45, -45) for azimuth in range(15, 360, 30))


@dataclass(frozen=True)
class Sight:
    """What one view sees.

    Attributes:
        depth: Its depth map.
        new: (S, S) the pixels that are unpainted, with a margin.
        update: (S, S) those that are painted, but from a worse angle than this one. The others are to be kept.
        new_share, update_share: How much of the mesh in view each of the two can paint.
        pixels: The mesh as the rasteriser drew it.
        places: (N, 2) where each texel is in the view, as UVs.
        facing: (N,) the cosine at which each texel is seen, or 0 if this view may not paint it.
    """

    depth: Image.Image
    new: np.ndarray
    update: np.ndarray
    new_share: float
    update_share: float
    pixels: Fragments
    places: np.ndarray
    facing: np.ndarray


class ViewTexture:
    """A mesh's N texels, each with its colour and the cosine at which it was painted (0 until it is)."""

    def __init__(self, mesh: trimesh.Trimesh, resolution: int = 1024, size: int = 768) -> None:
        self.atlas, self.size = unwrap(mesh, resolution), size
        self.points = self.atlas.at_texels(self.atlas.points)
        self.normals = self.atlas.normals.astype(np.float32)[self.atlas.face_of]
        self.colours = np.full(self.points.shape, _UNPAINTED, np.uint8)
        self.quality = np.zeros(len(self.points), np.float32)

        # Survey a sample of the texels from every view, to choose among the views later.
        self._sample = np.random.default_rng(0).choice(len(self.points), min(len(self.points), _SURVEY_TEXELS), False)
        survey = {view: self._cosines(view, _SURVEY_SIDE, self._sample)[0] for view in PRESET_VIEWS + REFINING_VIEWS}
        self._is_open = self._open_sides(np.stack(list(survey.values())))
        self._survey = {view: self._facing(survey[view], self._sample) for view in REFINING_VIEWS}

    def look(self, view: View) -> Sight:
        cosines, places, pixels = self._cosines(view, self.size, slice(None))
        facing, mask = self._facing(cosines, slice(None)), pixels.mask
        side = len(self.atlas.nearest)
        columns, rows = (self._uv(pixels) * [side, -side] + [0, side]).astype(int).T
        texel = self.atlas.nearest[rows, columns]
        is_new = self.quality[texel] == 0
        is_update = ~is_new & (facing[texel] > self.quality[texel] + _BETTER)

        new, update, grey = np.zeros_like(mask), np.zeros_like(mask), np.full(mask.shape, EMPTY, np.uint8)
        new[mask], update[mask] = is_new, is_update
        # A painter samples its mask once for each latent, and would miss what is thinner than that.
        new, update = (ndimage.maximum_filter(region, LATENT_PIXELS + 1) for region in (new, update))
        depths = pixels.depth[mask] - pixels.depth.min()
        # A flat sheet has no range of depth to stretch.
        grey[mask] = np.round(NEAR + (FAR - NEAR) * depths / depths.max(initial=0.05 * self.size))
        valid = int(np.count_nonzero(facing[texel])) or 1
        shares = np.count_nonzero(is_new & (facing[texel] > 0)) / valid, np.count_nonzero(is_update) / valid
        uv = places[:, :2] * np.array([1, -1], np.float32) / self.size + np.array([0, 1], np.float32)
        return Sight(Image.fromarray(grey).convert("RGB"), new, update, *shares, pixels, uv, facing)

    def render(self, sight: Sight) -> Image.Image:
        """The view, unlit, with the texture as it stands."""
        image = np.full((self.size, self.size, 3), BACKGROUND, np.uint8)
        image[sight.pixels.mask] = sample_image(np.asarray(self.atlas.image(self.colours)), self._uv(sight.pixels))
        return Image.fromarray(image)

    def bake(self, sight: Sight, image: Image.Image, new: bool) -> None:
        """Copy a painted view onto the texels that are new in it, or else onto those that it updates."""
        is_better = sight.facing > self.quality + _BETTER
        at = np.flatnonzero(is_better & ((self.quality == 0) == new))
        region = (sight.new if new else sight.update)[..., None] * np.uint8(255)
        at = at[sample_image(region, sight.places[at])[:, 0] == 255]
        self.colours[at] = sample_image(np.asarray(image.convert("RGB")), sight.places[at])
        self.quality[at] = sight.facing[at]

    def next_view(self) -> View | None:
        """The view with the most to update, of those that this has not yet named, or None if none has anything."""
        quality = self.quality[self._sample]
        gains = {view: np.count_nonzero(facing > quality + _BETTER) for view, facing in self._survey.items()}
        best = max(gains, key=gains.__getitem__, default=None)
        if best is None or gains[best] < _LEAST_GAIN * len(quality):
            return None
        del self._survey[best]
        return best

    def finish(self) -> trimesh.Trimesh:
        """The textured mesh. A texel that no view reached takes the colour of the nearest one that was painted."""
        painted, colours = self.quality > 0, self.colours.copy()
        if not painted.any():
            raise ValueError("No view was painted. If the painter's safety checker refused them, try another prompt.")
        tree = KDTree(self.points[painted], balanced_tree=False, compact_nodes=False)
        colours[~painted] = colours[painted][tree.query(self.points[~painted], eps=0.2)[1]]
        return self.atlas.textured(colours)

    def _open_sides(self, cosines: np.ndarray) -> np.ndarray:
        """(N, 2) whether each texel may be painted from its front and its back, given every view of the sample."""
        exposure = np.stack([cosines.clip(min=0).sum(axis=0), -cosines.clip(max=0).sum(axis=0)], axis=1)
        # The side of a piece of cloth that is seen more is its outside, however it is wound.
        piece = self.atlas.piece_of[self.atlas.face_of]
        totals = np.stack([np.bincount(piece[self._sample], side, piece.max() + 1) for side in exposure.T], axis=1)
        is_outside = (totals >= 0.8 * totals[:, ::-1])[piece]
        # Where the cloth is turned over, as at a collar, the inside is what shows.
        nearest = KDTree(self.points[self._sample]).query(self.points, eps=1)[1]
        is_alike = np.einsum("ij,ij->i", self.normals, self.normals[self._sample[nearest]])[:, None] >= 0
        shows = (exposure > 3 * exposure[:, ::-1])[nearest]
        return is_outside | np.where(is_alike, shows, shows[:, ::-1])

    def _cosines(self, view: View, size: int, texels: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray, Fragments]:
        """Signed cosines of these texels' normals to the view, 0 where hidden; their places; and the drawn mesh."""
        vertices = self.atlas.points
        pixels = rasterize(view.project(vertices, vertices, size), self.atlas.faces, size, size)
        places = view.project(self.points[texels], vertices, size)
        cosines = self.normals[texels] @ view_rotation(view.azimuth, view.elevation)[2].astype(np.float32)
        # All four pixels that a texel would be read from must show the texel's own sheet.
        columns, rows = (places[:, :2] + 0.5).astype(int).clip(0, size - 1).T
        nearest, farthest = (
            pick(pixels.depth, 2)[rows, columns] for pick in (ndimage.minimum_filter, ndimage.maximum_filter)
        )
        slack = 1.5 / np.maximum(np.abs(cosines), LEAST_COSINE)
        is_seen = (
            (places[:, 2] - nearest < slack) & (farthest - places[:, 2] < slack) & (np.abs(cosines) >= LEAST_COSINE)
        )
        return cosines * is_seen, places, pixels

    def _facing(self, cosines: np.ndarray, texels: np.ndarray | slice) -> np.ndarray:
        is_open = self._is_open[texels]
        return np.abs(cosines) * np.where(cosines > 0, is_open[:, 0], is_open[:, 1])

    def _uv(self, pixels: Fragments) -> np.ndarray:
        return pixels.interpolate(self.atlas.uv.reshape(-1, 2), np.arange(self.atlas.faces.size))
