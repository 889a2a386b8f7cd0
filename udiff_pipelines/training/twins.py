"""Examples and a loss that teach a generator to read small traits of a garment from its caption.

Such a trait is a tiny share of the denoising error, and the noisy volume nearly always gives it away. Here the
generator is shown a noisy garment with the caption of its twin, and must answer with the twin.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch
import trimesh
from diffusers import SchedulerMixin
from scipy.ndimage import gaussian_filter

from ..data.garments.captions import caption_pool, describe
from ..data.garments.style import Style, random_style
from ..data.garments.twins import ironed, make_twins, opened, rivals
from ..geometry.frame import Frame, to_unit_frame
from ..pipelines.udiff import UDiFFPipeline
from .captions import jittered
from .coefficients import vary
from .examples import Example
from .losses import Batch, reduce

# Ratios of the squared gap between twins to the noise's variance. Pleats go on to the last steps, which can erase them.
BARELY_VISIBLE, PLAIN, PLAINEST_PLEATS = 4, 150, 3000
# Squared gaps between latents. Wide ones are seldom drawn, since they are no longer confined to the trait.
LEAST_GAP, WIDE_GAP = 100, 2500
GAP_WEIGHT = 0.3


class Pair(NamedTuple):
    """A garment's latents, the step from them to its twin's, and captions that it alone fits.

    `weight` is how often the pair is drawn, and `plainest` how visible its gap may be under the noise.
    """

    own: np.ndarray
    gap: np.ndarray
    texts: list[str]
    weight: float
    plainest: float = PLAIN


def make_pairs(pipe: UDiFFPipeline, seed: int) -> list[Pair]:
    """The pairs of one random garment and a few of its twins."""
    rng = np.random.default_rng([1, seed])
    style = random_style(rng)
    while not (opened(style) or style.get("cut") == "pleated") and rng.random() < 0.6:
        style = random_style(rng)
    others = rivals(style)
    styles = [style, *(others[index] for index in rng.permutation(len(others))[:2]), *filter(None, [opened(style)])]
    twins = make_twins(styles, seed)
    pairs = list(_trait_pairs(pipe, twins, seed, rng)) if twins and twins[0][0] == style else []
    pairs += _pleat_pairs(pipe, twins, seed, rng)
    return [pair for pair in pairs if pair.texts]


def _trait_pairs(
    pipe: UDiFFPipeline, twins: list[tuple[Style, trimesh.Trimesh]], seed: int, rng: np.random.Generator
) -> Iterator[Pair]:
    """The first twin against each of the others, both ways round."""
    (style, own), *others = (
        (each, _latents(pipe, vary(to_unit_frame(mesh), seed % 2 == 1, np.random.default_rng(seed))))
        for each, mesh in twins
    )
    for rival_style, rival in others:
        gap = rival - own
        weight = (1 if np.square(gap).sum() < WIDE_GAP else 0.25) * (2 if rival_style == opened(style) else 1)
        yield Pair(own, gap, _telling_captions(style, rival_style, rng), weight)
        yield Pair(rival, own - rival, _telling_captions(rival_style, style, rng), weight)


def _pleat_pairs(
    pipe: UDiFFPipeline, twins: list[tuple[Style, trimesh.Trimesh]], seed: int, rng: np.random.Generator
) -> Iterator[Pair]:
    """Pleated garments against themselves ironed. The gap keeps only its ripple, or a thicker sheet would fill it."""
    for style, mesh in twins:
        if style.get("cut") == "pleated":
            frame = Frame.around(mesh.bounds)
            own, flat = (_latents(pipe, frame.shape_to_unit(shape)) for shape in (mesh, ironed(style, seed)))
            gap = flat - own - gaussian_filter(flat - own, 1)
            yield Pair(own, gap, _telling_captions(style, style | {"cut": "a-line"}, rng), 3, PLAINEST_PLEATS)


def _latents(pipe: UDiFFPipeline, shape: trimesh.Trimesh) -> np.ndarray:
    return pipe.encode_shapes([shape])[0].cpu().numpy()


def _telling_captions(style: Style, rival: Style, rng: np.random.Generator) -> list[str]:
    shared = {caption.text for caption in caption_pool()[rival["kind"]] if caption.fits(rival)}
    return [text for text in describe(style, rng) if text not in shared]


def twin_example(
    pair: Pair, conditions: Mapping[str, np.ndarray], log_snrs: np.ndarray, rng: np.random.Generator
) -> Example:
    """The pair at a noise level that suits its gap. `log_snrs` has one value for each timestep."""
    own, gap, texts, _, plainest = pair
    visibility = np.exp(rng.uniform(np.log(BARELY_VISIBLE), np.log(plainest)))
    log_snr = np.log(visibility / max(np.square(gap).sum(), LEAST_GAP))
    return {
        "clean": torch.from_numpy(own),
        "gap": torch.from_numpy(gap),
        "stray": np.float32(min(rng.uniform(0.2, 1.3), 1, np.sqrt(PLAIN / visibility))),
        "noise_level": np.float32((log_snrs[:-1] > log_snr).sum() / len(log_snrs)),
        "condition": jittered(conditions[texts[rng.integers(len(texts))]], rng),
        "partial": torch.zeros(own.shape, dtype=torch.uint8),
    }


def twin_loss(scheduler: SchedulerMixin, trainee: torch.nn.Module, batch: Batch, noise: torch.Tensor) -> torch.Tensor:
    """The denoising error, and the share of the way that the answer lies towards the twin, however small the gap."""
    timesteps = (batch["noise_level"] * scheduler.config.num_train_timesteps).long()
    shown = batch["clean"] + batch["stray"].reshape(-1, 1, 1, 1, 1) * batch["gap"]
    noisy = scheduler.add_noise(shown, noise, timesteps)
    errors = trainee(noisy, timesteps, batch["condition"], batch["partial"] / 255).sample - batch["clean"]
    gaps = batch["gap"].flatten(1)
    shares = (errors.flatten(1) * gaps).sum(dim=1) / gaps.square().sum(dim=1).clamp(min=LEAST_GAP)
    return reduce("rms", errors) + GAP_WEIGHT * shares.square().mean()
