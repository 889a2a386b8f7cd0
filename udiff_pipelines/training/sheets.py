"""What the sheet predictor learns from: flawed coarse volumes, and the two signed distances of the true shapes."""

import numpy as np
import torch
import trimesh
from safetensors.torch import load_file, save_file
from scipy import ndimage
from torch.nn.functional import affine_grid, grid_sample, interpolate

from ..atomic import atomic_path
from ..data.dataset import Record
from ..geometry.sides import sheet_distances
from ..models.sheet_predictor import node_spacing
from .coefficients import Coefficients
from .examples import Example

REACH = 0.075
# The shares of the examples that the generator redraws, and that get double walls.
REDRAWN_SHARE, DOUBLED_SHARE = 0.35, 0.3
WIDEST_DOUBLING = 0.06


def sheet_example(cache: Coefficients, record: Record, rng: np.random.Generator) -> Example:
    coarse, flaw = cache.read(record, "coarse").float(), rng.random()
    return {
        "coarse": _doubled(coarse, rng) if flaw < DOUBLED_SHARE else coarse,
        "distances": _distances(cache, record),
        "noise_level": rng.random(dtype=np.float32),
        "denoised": flaw > 1 - REDRAWN_SHARE,
    }


def _distances(cache: Coefficients, record: Record) -> torch.Tensor:
    """The (2, 2S, 2S, 2S) distances, with NaN far from the shape. They are kept on disk from their first use."""
    size, resolution = 2 * cache.codec.coarse_shape[-1], cache.codec.config.resolution
    path = cache.data.folder / "cache" / "sheets" / f"{resolution}-{size}" / f"{record.id}.safetensors"
    if not path.exists():
        spacing, mesh = node_spacing(cache.codec), cache.data.load(record.id)
        points = trimesh.sample.sample_surface(mesh, 10_000, seed=0)[0]
        is_far = np.ones((size,) * 3, bool)
        is_far[*np.rint((points.T + 0.5) / spacing).astype(int).clip(0, size - 1)] = False
        is_near = ndimage.distance_transform_edt(is_far, spacing) < REACH
        values = torch.from_numpy(sheet_distances(mesh, np.argwhere(is_near) * spacing - 0.5, REACH)).half()
        with atomic_path(path) as draft:
            save_file({"nodes": torch.from_numpy(np.flatnonzero(is_near)).int(), "values": values}, draft)
    stored, distances = load_file(path), torch.full((2, size**3), torch.nan, dtype=torch.half)
    distances[:, stored["nodes"]] = stored["values"].T
    return distances.unflatten(1, (size,) * 3)


def _doubled(coarse: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """A (1, S, S, S) volume whose sheet, in patches, has split into two or smeared between them."""

    def smooth_noise(channels: int, size: int) -> torch.Tensor:
        noise = torch.from_numpy(rng.standard_normal((1, channels, size, size, size), dtype=np.float32))
        return interpolate(noise, coarse.shape[1:], mode="trilinear", align_corners=True)

    patches = (2 * smooth_noise(1, 7) - rng.uniform(0, 1.2)).clamp(0, 1)
    shift = (2 * WIDEST_DOUBLING * rng.random() * patches * smooth_noise(3, 9)).movedim(1, -1)
    nodes = affine_grid(torch.eye(3, 4)[None], [1, *coarse.shape], align_corners=True)
    one, other = (
        grid_sample(coarse[None], nodes + side * shift, padding_mode="border", align_corners=True)[0]
        for side in (1, -1)
    )
    return torch.lerp((one + other) / 2, one.minimum(other), rng.random() ** 0.5)
