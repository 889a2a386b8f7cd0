"""Loading a pipeline for a command."""

import os

import diffusers
import torch

from ..pipelines.udiff import UDiFFPipeline


def choose_device(device: str | None) -> str:
    """The device that was asked for, if it works. By default, this process's CUDA GPU if there is one."""
    device = device or (f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"This PyTorch can't use the device '{device}'. Try --device cpu.") from error
    return device


def load_pipeline(checkpoint: str, device: str | None, encoder: str | None = None) -> UDiFFPipeline:
    device = choose_device(device)
    diffusers.utils.logging.disable_progress_bar()
    options = {} if encoder is None else {"encoder_id": encoder}
    return UDiFFPipeline.from_pretrained(checkpoint, **options).to(device)
