"""Noise schedules, and the three things that a denoiser may predict."""

from collections.abc import Sequence

import numpy as np
import torch
from diffusers import DDPMScheduler, SchedulerMixin
from scipy.special import expit

TRAIN_TIMESTEPS = 1000


def make_scheduler(prediction_type: str = "sample", log_snr_range: Sequence[float] = (-11.0, 3.0)) -> DDPMScheduler:
    """A schedule that is linear in log-SNR over the range, or the paper's linear betas if the range is empty."""
    betas = None
    if log_snr_range:
        signal = expit(np.linspace(max(log_snr_range), min(log_snr_range), TRAIN_TIMESTEPS))
        betas = (1 - signal / np.r_[1, signal[:-1]]).round(10).tolist()
    return DDPMScheduler(
        TRAIN_TIMESTEPS,
        trained_betas=betas,
        prediction_type=prediction_type,
        clip_sample=False,
        timestep_spacing="trailing",
    )


def start_sampling(scheduler: SchedulerMixin, steps: int, device: torch.device) -> SchedulerMixin:
    """A copy of the scheduler, set for one run, so that calls share no state.

    Clipping is switched off: it suits pixels, but coefficients go well past +-1, and swapping schedulers can turn it
    on unasked. At a few step counts trailing spacing makes one timestep too many, and even spacing takes over.
    """
    config = dict(scheduler.config) | {"_use_default_values": [], "clip_sample": False, "thresholding": False}
    fresh = type(scheduler).from_config(config)
    fresh.set_timesteps(steps, device=device)
    if fresh.timesteps.min() < 0:
        fresh = type(scheduler).from_config(config | {"timestep_spacing": "linspace"})
        fresh.set_timesteps(steps, device=device)
    return fresh


def signal_share(scheduler: SchedulerMixin, timesteps: torch.Tensor) -> torch.Tensor:
    """The share of a noisy volume's variance that is signal, shaped to multiply (B, C, S, S, S) volumes."""
    return scheduler.alphas_cumprod.to(timesteps.device)[timesteps.long()].reshape(-1, 1, 1, 1, 1)


def to_clean(prediction: torch.Tensor, noisy: torch.Tensor, signal: torch.Tensor, kind: str) -> torch.Tensor:
    """The clean volume that a prediction implies."""
    of_noisy, of_prediction = _mixture(signal, kind)
    return of_noisy * noisy + of_prediction * prediction


def from_clean(clean: torch.Tensor, noisy: torch.Tensor, signal: torch.Tensor, kind: str) -> torch.Tensor:
    """The prediction that implies a clean volume."""
    of_noisy, of_prediction = _mixture(signal, kind)
    return (clean - of_noisy * noisy) / of_prediction


def _mixture(signal: torch.Tensor, kind: str) -> tuple[torch.Tensor | float, torch.Tensor | float]:
    if kind == "epsilon":
        return signal.rsqrt(), -(1 / signal - 1).sqrt()
    if kind == "v_prediction":
        return signal.sqrt(), -(1 - signal).sqrt()
    return 0.0, 1.0
