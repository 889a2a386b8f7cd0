"""Landmarks of a garment, read from its silhouette, so that belts, cuffs and emblems land where they belong."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..geometry.charts import face_normals
from ..geometry.raster import rasterize
from ..geometry.topology import directed_edges, label_components

SIDE = 128
_LEVEL_SHARE = 0.05


@dataclass(frozen=True)
class Figure:
    """Heights and widths in the unit frame.

    Attributes:
        top, bottom: The heights of the garment's ends.
        half_width: Half the width of the trunk, without sleeves.
        reach: Half the width of everything.
        neck: The height at which the cloth begins, at the centre of the front.
        waist: The height of the waist. It is below `bottom` for a cropped top.
        crotch: The height at which the legs part, or None if there are none.
        has_shoulders: False for what hangs from the waist.
    """

    top: float
    bottom: float
    half_width: float
    reach: float
    neck: float
    waist: float
    crotch: float | None
    has_shoulders: bool

    @classmethod
    def of(cls, points: np.ndarray, faces: np.ndarray) -> Self:
        """The landmarks of a mesh in the unit frame."""
        reach, top = (float(value) for value in points.max(axis=0)[:2])
        normals = face_normals(points, faces)
        areas = np.linalg.norm(normals, axis=1)
        # Leaving out the faces that look sideways opens a gap between limbs that touch.
        depth = rasterize(
            (points * [1, -1, -1] + 0.5) * SIDE, faces[np.abs(normals[:, 0]) < 0.9 * areas], SIDE, SIDE
        ).depth
        heights = 0.5 - (np.arange(SIDE) + 0.5) / SIDE

        # The trunk is the run of cloth out from the middle of each row. Below the crotch there is none.
        left, right = (
            np.isfinite(half).cumprod(axis=1).sum(axis=1)
            for half in (depth[:, SIDE // 2 - 1 :: -1], depth[:, SIDE // 2 :])
        )
        solid = np.flatnonzero(np.minimum(left, right) > 0.03 * SIDE)
        if len(solid) < 8:
            return cls(top, -top, max(reach, 0.1), reach, top, top, None, False)
        widths = 1.04 * (left + right)[solid] / (2 * SIDE)
        half_width = float(min(np.quantile(widths[len(widths) // 8 :], 0.25), np.median(widths[len(widths) // 2 :])))
        lowest = float(heights[solid[-1]])
        # Legs have inner sides, halfway between front and back. A skirt is hollow there.
        central = points[(points[:, 1] < lowest + 0.3 * half_width) & (np.abs(points[:, 0]) < 0.5 * half_width)]
        below = central[central[:, 1] < lowest - 0.1 * half_width, 2]
        has_legs = (
            len(below)
            and (np.abs(below - np.mean(np.quantile(central[:, 2], [0, 1]))) < 0.15 * np.ptp(central[:, 2])).any()
        )
        crotch = lowest if has_legs else None

        at_top = points[faces, 1].mean(axis=1) > top - 0.5 * half_width
        level = areas[at_top & (np.abs(normals[:, 1]) > 0.75 * areas)].sum() / (areas[at_top].sum() + 1e-30)
        drops = (top - heights[solid]) / half_width
        if drops[-1] < (1.7 if crotch is None else 2.6) and reach < 1.6 * half_width:
            has_shoulders = False
        else:
            # Shoulders and straps lie level. Without them, a bodice still narrows below its top, and a skirt doesn't.
            narrows = widths[(drops > 1) & (drops < 2)].min(initial=1) < 0.95 * widths[drops < 0.8].max(initial=0)
            has_shoulders = bool(level > _LEVEL_SHARE or narrows or drops[0] > 0.6)

        # Seen through the neckline, the back lies far behind the chest.
        middle = depth[:, SIDE // 2]
        chest = np.quantile(middle[solid[: int(2.4 * half_width * SIDE)]], 0.2)
        neck = float(heights[np.argmax(middle < chest + 0.6 * half_width * SIDE)])
        waist = top - (2.75 if has_shoulders else 0.2) * half_width
        if has_shoulders and crotch is not None:
            waist = crotch + 0.36 * (top - crotch)
        elif has_shoulders and 0 < waist + top < 2 * half_width:  # A top is belted at its hem.
            waist = 0.3 * half_width - top
        return cls(top, -top, half_width, reach, neck, waist, crotch, has_shoulders)

    def sleeves(self, points: np.ndarray, faces: np.ndarray) -> np.ndarray:
        """(V,) positive on the sleeves. Near an armhole, it is the distance from there."""
        side, edges = np.abs(points[:, 0]), directed_edges(faces)
        if not self.has_shoulders or side[points[:, 1] > self.top - 2 * self.half_width].max() < 1.35 * self.half_width:
            return np.full(len(points), -1.0)
        # Cut the garment at lower and lower levels, until the sleeves come away from the trunk.
        for level in self.top - self.half_width * np.linspace(1.4, 2.8, 6):
            is_below = points[:, 1] < level
            kept = edges[is_below[edges].all(axis=1)]
            piece = label_components(kept[:, 0], kept[:, 1], len(points))
            is_trunk = np.bincount(piece, side < 0.6 * self.half_width) > 0
            is_outside = np.bincount(piece, side > 1.1 * self.half_width) > 0
            is_sleeve = is_below & (is_outside & ~is_trunk)[piece]
            if min((is_sleeve & (way * points[:, 0] > 0)).mean() for way in (1, -1)) > 0.005:
                break
        trunk = side[is_below & ~is_sleeve & (points[:, 1] > level - 0.5 * self.half_width)]
        armhole = min(trunk.max(initial=self.half_width), 1.5 * self.half_width) + 0.004
        return np.where(is_below, np.where(is_sleeve, 0.05, -0.05), (side - armhole).clip(-0.05, 0.05))
