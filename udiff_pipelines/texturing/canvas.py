"""The texels of an unwrapped mesh, with the brushes that prints are painted with.

Every brush is a function of the place on the surface, never of the place in the texture, so charts leave no trace.
Sizes are in the unit frame, for a dress. They grow for garments that are shown larger, such as shorts.
"""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from PIL import Image
from scipy import fft
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from scipy.special import ndtri

from ..geometry.charts import Atlas
from ..geometry.raster import sample_image
from ..geometry.topology import directed_edges
from . import kernels
from .figure import Figure
from .flatlay import frontness, lay_flat

_NOISE_SIDE = 64
_NOISE_WAVES = 4  # The noise volume is this many blotches wide.
_DRESS_HALF_WIDTH = 0.15


class Canvas:
    """N texels to paint. `pixels` is (N, 3) float32, from 0 to 255."""

    def __init__(self, atlas: Atlas, rng: np.random.Generator) -> None:
        self.atlas, self.rng = atlas, rng
        self.points = atlas.at_texels(atlas.points)
        self.x, self.y, self.z = self.points.T
        self.pixels = np.zeros(self.points.shape, np.float32)
        self.figure = Figure.of(atlas.points, atlas.faces)
        self.zoom = float(np.clip((self.figure.half_width / _DRESS_HALF_WIDTH) ** 0.6, 0.8, 1.6))

    @cached_property
    def grain(self) -> np.ndarray:
        """(N, 2) how far each texel is across and up the cloth."""
        return lay_flat(self.atlas, self.figure) / self.zoom

    @cached_property
    def is_front(self) -> np.ndarray:
        """(N,) whether each texel is on the front panel. All of a single sheet is."""
        return self.atlas.at_texels(frontness(self.atlas.points, self.atlas.faces)[:, None])[:, 0] > -0.02

    @cached_property
    def sleeves(self) -> np.ndarray:
        """(N,) opacities of the sleeves."""
        field = self.figure.sleeves(self.atlas.points, self.atlas.faces)
        return self.inside(self.atlas.at_texels(field[:, None])[:, 0])

    @cached_property
    def inset(self) -> np.ndarray:
        """(N,) the distance to the nearest open edge, up to 0.25."""
        points = self.atlas.points
        edges = np.sort(directed_edges(self.atlas.faces), axis=1)
        _, first, uses = np.unique(edges @ [len(points), 1], return_index=True, return_counts=True)
        ends = points[edges[first[uses == 1]]]
        border = np.linspace(ends[:, 0], ends[:, 1], 5).reshape(-1, 3)
        distances = KDTree(border).query(points, distance_upper_bound=0.25)[0].clip(max=0.25)
        return self.atlas.at_texels(distances[:, None])[:, 0]

    def fill(self, colour: np.ndarray) -> None:
        self.pixels[:] = colour

    def cover(self, colour: np.ndarray, alpha: np.ndarray) -> None:
        """Lay a colour over the texels, with (N,) opacities. Those outside [0, 1] are clamped."""
        kernels.cover(self.pixels, np.array(colour, np.float32), np.ascontiguousarray(alpha, np.float32))

    def shade(self, amount: np.ndarray) -> None:
        """Lighten each texel by its (N,) share, or darken it if that is negative."""
        kernels.shade(self.pixels, np.ascontiguousarray(amount, np.float32))

    def ramp(self, colours: Sequence[np.ndarray], place: np.ndarray) -> None:
        """Paint with colours that blend into each other as the (N,) places go from 0 to 1."""
        stops, steps = np.linspace(0, 1, len(colours)), np.linspace(0, 1, 1024)
        table = np.stack([np.interp(steps, stops, channel) for channel in np.transpose(colours)], axis=1)
        self.pixels = table.astype(np.float32).take((place * 1023).astype(np.int32), axis=0, mode="clip")

    def inside(self, distance: np.ndarray) -> np.ndarray:
        """Opacities for the region where the (N,) distances are positive, with an edge one texel soft."""
        return (distance * (0.8 * self.atlas.density) + 0.5).clip(0, 1)

    def noise(self, size: float, ragged: float = 0.0, stretch: tuple[float, float, float] = (1, 1, 1)) -> np.ndarray:
        """(N,) new smooth noise of unit variance. Its peaks are `size` apart; `ragged`, up to 1, adds finer detail."""
        turn = Rotation.random(rng=self.rng).as_matrix()
        scale = _NOISE_SIDE / (_NOISE_WAVES * size * self.zoom * np.array(stretch))
        values = np.empty(len(self.points), np.float32)
        transform = np.c_[turn * scale, self.rng.uniform(0, _NOISE_SIDE, 3)].astype(np.float32)
        kernels.sample_volume(_noise_volume(ragged), self.points, transform, values)
        return values

    def blotches(
        self, size: float, share: float, ragged: float = 0.0, stretch: tuple[float, float, float] = (1, 1, 1)
    ) -> np.ndarray:
        """(N,) opacities of sharp-edged blotches that cover about this share of the cloth."""
        return self.inside((self.noise(size, ragged, stretch) + float(ndtri(share))) * (size * self.zoom / 8))

    def repeat(self, tile: np.ndarray, width: float, at: np.ndarray | None = None) -> np.ndarray:
        """(N, C) float32 values of an (H, W, C) tile from 0 to 255, repeated every `width` along the grain or `at`."""
        height, columns, _ = tile.shape
        shrink = min(1.0, 1.5 * width * self.zoom * self.atlas.density / columns)
        image = Image.fromarray(tile.clip(0, 255).astype(np.uint8).squeeze())
        image = image.resize((max(2, round(columns * shrink)), max(2, round(height * shrink))), Image.Resampling.BOX)
        uv = (self.grain if at is None else at) * np.array([1 / width, columns / height / width], np.float32)
        return sample_image(np.atleast_3d(np.asarray(image)), uv).astype(np.float32)

    def tile(self, tile: np.ndarray, width: float) -> None:
        """Paint with an (H, W, 3) tile, centred on the front."""
        self.pixels = self.repeat(np.roll(tile, self.rng.integers(len(tile)), axis=0), width)

    def emboss(self, relief: np.ndarray, width: float) -> None:
        """Shade with an (H, W) tile of shares, leaving the mean colour as it is."""
        self.shade(self.repeat(128 + 127 * (relief - relief.mean())[..., None], width)[:, 0] / 127 - 128 / 127)

    def scatter(
        self,
        sprites: Sequence[Image.Image],
        radius: float,
        spacing: float,
        *,
        tilt: float = np.pi,
        vary: float = 0.2,
        in_rows: bool = False,
    ) -> None:
        """Strew round RGBA sprites over the cloth, about `spacing` apart. None is cut by a seam.

        Each is turned from upright by up to `tilt` radians, and is smaller than `radius` by up to the share `vary`.
        """
        sites = self._sites_in_rows(spacing) if in_rows else self._thinned(self._candidates(spacing), 0.85 * spacing)
        radii = radius * self.zoom * self.rng.uniform(1 - vary, 1, len(sites))
        side = int(np.clip(3 * radius * self.zoom * self.atlas.density, 8, 256))
        sheet = np.stack([_premultiplied(sprite, side) for sprite in sprites])

        normals = self.atlas.normals[self.atlas.face_of[sites]]
        across = np.cross([1e-3, 1, 2e-3], normals)
        across /= np.linalg.norm(across, axis=1, keepdims=True) + 1e-30
        axes = (across + 1j * np.cross(normals, across)) * np.exp(1j * self.rng.uniform(-tilt, tilt, (len(sites), 1)))
        frames = np.stack([self.points[sites], axes.real / radii[:, None], axes.imag / radii[:, None]], axis=1)

        # List each site in the 27 cells round it, so that a texel need only look in its own.
        side = int(min(1 / radii.max(initial=0.01), 100))
        strides = np.array([(side + 2) ** 2, side + 2, 1], np.float32)
        cell_of = (np.floor((self.points.clip(-0.499, 0.499) + 0.5) * side + 1) @ strides).astype(np.int64)
        reached = (cell_of[sites, None] + ((np.indices((3, 3, 3)).reshape(3, -1).T - 1) @ strides).astype(int)).ravel()
        starts = np.r_[0, np.bincount(reached, minlength=(side + 2) ** 3).cumsum()]
        members = reached.argsort(kind="stable") // 27
        sprite_of = self.rng.permutation(len(sites)) % len(sprites)
        kernels.stamp(self.pixels, self.points, cell_of, starts, members, frames.astype("f4"), sheet, sprite_of)

    def badge(self, sprite: Image.Image, x: float, y: float, radius: float) -> None:
        """Print an RGBA sprite on the front panel, as it is seen from the front."""
        near = (np.abs(self.x - x) < radius) & (np.abs(self.y - y) < radius)
        at = np.flatnonzero(near & self.is_front)
        side = max(8, int(3 * radius * self.atlas.density))
        ink = sample_image(_premultiplied(sprite, side), (self.points[at, :2] - [x, y]) / (2 * radius) + 0.5)
        self.pixels[at] = ink[:, :3] + self.pixels[at] * (1 - ink[:, 3:] / 255)

    def _candidates(self, spacing: float) -> np.ndarray:
        """Random texels, many more than there is room for."""
        count = 12 * len(self.points) / (spacing * self.zoom * self.atlas.density) ** 2
        return self.rng.integers(len(self.points), size=int(min(count, 60_000)) + 1)

    def _sites_in_rows(self, spacing: float) -> np.ndarray:
        """The texels nearest to the nodes of a half-drop lattice along the grain."""
        lattice = self.grain @ (np.array([[1, -1], [1, 1]], np.float32) / (spacing * 2**0.5)) + self.rng.random()
        misses = np.abs(lattice - lattice.round()) @ np.ones(2, np.float32)
        near = np.flatnonzero(misses < 2 / (spacing * self.zoom * self.atlas.density))
        fillers = self._candidates(spacing)  # For the gaps that open along seams.
        return self._thinned(np.r_[near[misses[near].argsort()], fillers], 0.76 * spacing)

    def _thinned(self, candidates: np.ndarray, gap: float) -> np.ndarray:
        """Each of these texels in turn, unless one already taken is within `gap`."""
        tree, is_free, taken = KDTree(self.points[candidates]), np.ones(len(candidates), bool), []
        for index in range(len(candidates)):
            if is_free[index]:
                taken.append(index)
                is_free[tree.query_ball_point(tree.data[index], gap * self.zoom)] = False
        return candidates[taken]


def _premultiplied(sprite: Image.Image, side: int) -> np.ndarray:
    return np.asarray(sprite.convert("RGBa").resize((side, side), Image.Resampling.BOX))


@cache
def _noise_volume(ragged: float) -> np.ndarray:
    """A repeating cube of white noise, filtered to one band of wavelengths and a tail of shorter ones."""
    waves = fft.fftfreq(_NOISE_SIDE, 1 / _NOISE_SIDE).astype(np.float32) / _NOISE_WAVES
    frequency = np.sqrt(waves[:, None, None] ** 2 + waves[:, None] ** 2 + waves[: _NOISE_SIDE // 2 + 1] ** 2)
    tail = ragged * (frequency > 1) * np.exp(-((frequency / 5) ** 2)) / np.maximum(frequency, 1) ** 2
    white = np.random.default_rng(0).standard_normal((_NOISE_SIDE,) * 3, np.float32)
    volume = fft.irfftn(fft.rfftn(white) * (np.exp(-(((frequency - 0.8) / 0.4) ** 2)) + tail))
    return (volume / volume.std()).astype(np.float32)
