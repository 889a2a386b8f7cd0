"""Loading a pipeline for a command."""

import diffusers
import torch

from ..pipelines.udiff import UDiFFPipeline


def load_pipeline(checkpoint: str, device: str, encoder: str | None = None) -> UDiFFPipeline:
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"This PyTorch can't use the device '{device}'. Try --device cpu.") from error
    diffusers.utils.logging.disable_progress_bar()
    options = {} if encoder is None else {"encoder_id": encoder}
    return UDiFFPipeline.from_pretrained(checkpoint, **options).to(device)
