"""Each stage's loss on a batch. `noise` is standard normal, and shaped like the coarse coefficients."""

import torch
from diffusers import SchedulerMixin
from torch import nn

from ..models.unet import UDiFFUNet3DConditionModel
from ..models.wavelet import WaveletUDFTransform
from ..pipelines.schedule import from_clean, signal_share, to_clean

Batch = dict[str, torch.Tensor]

NEAR = 0.01
# What a cell far from the surface counts for, beside one that is near it.
FAR_WEIGHT = 0.02
# The fine predictor also learns from the generator's estimates of volumes that kept at least this share of signal.
LEAST_SIGNAL = 0.1


def wavelet_loss(wavelet: nn.Module, batch: Batch, noise: torch.Tensor, kind: str) -> torch.Tensor:
    """Eq. 3: the error near the surface. The paper ignores the rest, which lets the filters ring there."""
    udf = batch["udf"]
    return reduce(kind, (wavelet(udf) - udf) / NEAR, torch.where(udf < NEAR, 1.0, FAR_WEIGHT))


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
        timesteps = (batch["noise_level"] * (scheduler.alphas_cumprod > LEAST_SIGNAL).sum()).long()
        noisy = scheduler.add_noise(unet.standardise(coarse), noise, timesteps)
        prediction = unet(noisy, timesteps).sample.float()
        estimate = to_clean(prediction, noisy, signal_share(scheduler, timesteps), scheduler.config.prediction_type)
        coarse = torch.where(batch["denoised"].reshape(-1, 1, 1, 1, 1), unet.unstandardise(estimate), coarse)
    level = wavelet.upsample(coarse) + predictor(coarse)
    nearness = torch.exp(-(torch.minimum(level.detach(), truth) / (2.5 * NEAR)).square())
    return reduce(kind, (level - truth) / NEAR, FAR_WEIGHT + nearness)


def reduce(kind: str, errors: torch.Tensor, weights: torch.Tensor | None = None) -> torch.Tensor:
    """The mean over the batch of each sample's error. "rms" makes easy and hard noise levels count alike."""
    errors = (errors.abs() if kind == "l1" else errors.square()).flatten(1)
    each = errors.mean(dim=1) if weights is None else (errors * weights.flatten(1)).sum(1) / weights.flatten(1).sum(1)
    return (each + 1e-12).sqrt().mean() if kind == "rms" else each.mean()
