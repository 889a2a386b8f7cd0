"""Each stage's loss on a batch. `noise` is standard normal, and shaped like the coarse coefficients."""

import torch
from diffusers import SchedulerMixin
from torch import nn
from torch.nn.functional import grid_sample

from ..models.unet import UDiFFUNet3DConditionModel
from ..models.wavelet import WaveletUDFTransform
from ..pipelines.schedule import from_clean, signal_share, to_clean

Batch = dict[str, torch.Tensor]

NEAR = 0.01
# What a cell far from the surface counts for, beside one that is near it.
FAR_WEIGHT = 0.02
# The fine predictor also learns from the generator's estimates of volumes that kept at least this share of signal.
LEAST_SIGNAL = 0.1
# The sheet predictor learns from volumes that the generator redrew in a few steps, which gives them its own faults. The
# first step keeps at least this share of signal, and the others have these fractions of its timestep.
LEAST_REDRAWN_SIGNAL, REDRAWING_STEPS = 0.005, (1.0, 0.7, 0.4)


def wavelet_loss(wavelet: nn.Module, batch: Batch, noise: torch.Tensor, kind: str) -> torch.Tensor:
    """Eq. 3, the error near the surface, with two additions.

    The paper ignores the far field, which lets the filters ring there. And most of its error only makes the valley
    shallower, which no mesher minds, so the valley's sideways shift is counted as well.
    """
    udf = batch["udf"]
    rebuilt = wavelet(udf)
    error = reduce(kind, (rebuilt - udf) / NEAR, torch.where(udf < NEAR, 1.0, FAR_WEIGHT))
    return error + torch.stack([_valley_shift(*pair) for pair in zip(rebuilt, udf, strict=True)]).mean()


def _valley_shift(rebuilt: torch.Tensor, udf: torch.Tensor) -> torch.Tensor:
    """The mean squared offset of a (1, R, R, R) field's valley, from parabolas across the true surface."""
    cell = 1 / (udf.shape[-1] - 1)
    nodes = ((udf[0] > cell) & (udf[0] < 2 * cell))[1:-1, 1:-1, 1:-1].nonzero()[::7] + 1

    def at(nodes: torch.Tensor) -> torch.Tensor:
        return udf[0][nodes.unbind(1)]

    steps = torch.eye(3, dtype=nodes.dtype, device=nodes.device)
    normals = torch.stack([at(nodes + step) - at(nodes - step) for step in steps], dim=1) / (2 * cell)
    feet = nodes * cell - 0.5 - normals * at(nodes)[:, None]
    # Where the gradient is short, two sheets share the node and its nearest point is unknown.
    probes = torch.stack([feet - cell * normals, feet, feet + cell * normals])[:, normals.norm(dim=1) > 0.99]
    if not probes.numel():
        return rebuilt.new_zeros(())
    before, on, after = grid_sample(rebuilt[None], 2 * probes.flip(-1)[None, None], align_corners=True)[0, 0, 0]
    return ((after - before) / (after + before - 2 * on).mean()).square().mean()


def autoencoder_loss(autoencoder: nn.Module, batch: Batch, noise: torch.Tensor, kind: str) -> torch.Tensor:
    """The error of the rebuilt field, mostly near the surface, and the codebook's own loss."""
    rebuilt, penalty = autoencoder(batch["udf"], noise)
    return _error_near_surfaces(kind, rebuilt, batch["udf"]) + penalty


def generator_loss(
    unet: UDiFFUNet3DConditionModel,
    scheduler: SchedulerMixin,
    trainee: nn.Module,
    batch: Batch,
    noise: torch.Tensor,
    kind: str,
) -> torch.Tensor:
    """The denoising error of `trainee`, a copy of `unet`."""
    clean = unet.standardise(batch["coarse"].float())
    timesteps = (batch["noise_level"] * scheduler.config.num_train_timesteps).long()
    noisy, signal = scheduler.add_noise(clean, noise, timesteps), signal_share(scheduler, timesteps)
    partial = batch["partial"] / 255 if "partial" in batch else None
    (prediction,) = trainee(noisy, timesteps, batch.get("condition"), partial, return_dict=False)
    return reduce(kind, prediction - from_clean(clean, noisy, signal, scheduler.config.prediction_type))


def fine_loss(
    wavelet: WaveletUDFTransform,
    unet: UDiFFUNet3DConditionModel,
    scheduler: SchedulerMixin,
    predictor: nn.Module,
    batch: Batch,
    noise: torch.Tensor,
    kind: str,
) -> torch.Tensor:
    """The error of the rebuilt fine level, mostly near the true surface or the predicted one.

    Generated volumes are blurrier than real ones. So half of the inputs are the generator's own estimates, and the
    predictor learns to sharpen them.
    """
    with torch.no_grad():
        coarse = batch["coarse"].float()
        truth = wavelet.upsample(coarse) + batch["fine"]
        timesteps = batch["noise_level"] * (scheduler.alphas_cumprod > LEAST_SIGNAL).sum()
        estimate = _denoised(unet, scheduler, coarse, noise, timesteps)
        coarse = torch.where(batch["denoised"].reshape(-1, 1, 1, 1, 1), estimate, coarse)
    return _error_near_surfaces(kind, wavelet.upsample(coarse) + predictor(coarse), truth)


def sheet_loss(
    unet: UDiFFUNet3DConditionModel,
    scheduler: SchedulerMixin,
    predictor: nn.Module,
    batch: Batch,
    noise: torch.Tensor,
    kind: str,
) -> torch.Tensor:
    """The error of both signed distances, mostly near the sheet, and most of all near its borders."""
    coarse, chosen = batch["coarse"].clone(), batch["denoised"]
    with torch.no_grad():
        first = batch["noise_level"][chosen].sqrt() * (scheduler.alphas_cumprod > LEAST_REDRAWN_SIGNAL).sum()
        for axis, fraction in enumerate(REDRAWING_STEPS if chosen.any() else (), start=2):
            # Mirrored noise is as good as new.
            coarse[chosen] = _denoised(unet, scheduler, coarse[chosen], noise[chosen].flip(axis), fraction * first)
        truth = batch["distances"].float()
        across, past = truth.split(1, dim=1)
        nearness = torch.exp(-(across.square() + past.relu().square()) / (2.5 * NEAR) ** 2)
        weights = ((0.15 + nearness) * (1 + 3 * torch.exp(-(past / (2 * NEAR)).square()))).nan_to_num_()
    return reduce(kind, (predictor(coarse) - truth.nan_to_num_()) / NEAR, weights.expand_as(truth))


def _denoised(
    unet: UDiFFUNet3DConditionModel,
    scheduler: SchedulerMixin,
    coarse: torch.Tensor,
    noise: torch.Tensor,
    timesteps: torch.Tensor,
) -> torch.Tensor:
    """The generator's estimate of coarse volumes, after noise has been added to them."""
    noisy = scheduler.add_noise(unet.standardise(coarse), noise, timesteps.long())
    prediction, signal = unet(noisy, timesteps.long()).sample.float(), signal_share(scheduler, timesteps)
    return unet.unstandardise(to_clean(prediction, noisy, signal, scheduler.config.prediction_type))


def _error_near_surfaces(kind: str, field: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """A false surface counts as much as a missing one."""
    nearness = torch.exp(-(torch.minimum(field.detach(), truth) / (2.5 * NEAR)).square())
    return reduce(kind, (field - truth) / NEAR, FAR_WEIGHT + nearness)


def reduce(kind: str, errors: torch.Tensor, weights: torch.Tensor | None = None) -> torch.Tensor:
    """The mean over the batch of each sample's error. "rms" makes easy and hard noise levels count alike."""
    errors = (errors.abs() if kind == "l1" else errors.square()).flatten(1)
    each = errors.mean(dim=1) if weights is None else (errors * weights.flatten(1)).sum(1) / weights.flatten(1).sum(1)
    return (each + 1e-12).sqrt().mean() if kind == "rms" else each.mean()
