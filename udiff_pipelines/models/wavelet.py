"""The learnable wavelet transform of distance fields (Eq. 1 and 2 of the paper)."""

import numpy as np
import pywt
import torch
from diffusers import ModelMixin  # noqa: F401  (diffusers looks for this name in a component's module)
from diffusers.configuration_utils import register_to_config
from torch import nn

from .codec import UDFCodec


class WaveletUDFTransform(UDFCodec):
    """A Laplacian pyramid of separable low-pass filters, which keeps the coarsest level and the next one's residual.

    Fields are `(B, 1, R, R, R)`, in distance units. The paper pads with zeros, which reads as a surface round the grid
    and swells the volumes to 46^3 and 76^3. Here the border is repeated, and only the 32^3 and 64^3 values that cover
    the shape are kept.

    Args:
        resolution: `R`, the field's nodes along each axis.
        levels: How many times the field is halved on the way to the coarse volume.
        truncation: The distance at which fields are capped.
        wavelet: The PyWavelets name of the filters that learning starts from.
    """

    @register_to_config
    def __init__(
        self, resolution: int = 128, levels: int = 2, truncation: float = 0.1, wavelet: str = "bior6.8"
    ) -> None:
        super().__init__()
        if levels < 1 or resolution % 2**levels:
            raise ValueError(f"A resolution of {resolution} can't be halved {levels} times.")
        bank = pywt.Wavelet(wavelet)
        self.decomposition = nn.Parameter(_unit_gain(bank.dec_lo))
        self.inversion = nn.Parameter(_unit_gain(bank.rec_lo))

    @property
    def coarse_shape(self) -> tuple[int, int, int, int]:
        size = self.config.resolution // 2**self.config.levels
        return 1, size, size, size

    def forward(self, udf: torch.Tensor) -> torch.Tensor:
        """What is left of the fields after compression."""
        return self.decode(*self.encode(udf))

    def encode(self, udf: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        self.check_fields(udf)
        for _ in range(self.config.levels - 1):
            udf = self.downsample(udf)
        coarse = self.downsample(udf)
        return coarse, udf - self.upsample(coarse)

    def decode(self, coarse: torch.Tensor, fine: torch.Tensor | None = None) -> torch.Tensor:
        udf = self.upsample(coarse) if fine is None else self.upsample(coarse) + fine
        for _ in range(self.config.levels - 1):
            udf = self.upsample(udf)
        return udf

    def downsample(self, volume: torch.Tensor) -> torch.Tensor:
        size = volume.shape[-1]
        taps = torch.arange(len(self.decomposition), device=volume.device)
        sources = 2 * torch.arange(size // 2, device=volume.device)[:, None] + taps - (len(taps) - 1) // 2
        return _filter(volume, self.decomposition.expand(size // 2, -1), sources)

    def upsample(self, volume: torch.Tensor) -> torch.Tensor:
        size = volume.shape[-1]
        taps = torch.arange(len(self.inversion), device=volume.device)
        # Coefficients sit at the even positions, so each output uses every other tap.
        positions = torch.arange(2 * size, device=volume.device)[:, None] - taps + (len(taps) - 1) // 2
        return _filter(volume, self.inversion * (positions % 2 == 0), positions // 2)


def _unit_gain(taps: list[float]) -> torch.Tensor:
    trimmed = np.trim_zeros(np.array(taps))
    return torch.tensor(trimmed / trimmed.sum(), dtype=torch.float32)


def _filter(volume: torch.Tensor, weights: torch.Tensor, sources: torch.Tensor) -> torch.Tensor:
    """Along each axis, make output `i` the weighted mean of the inputs `sources[i]`.

    One matrix product an axis is far quicker than a strided convolution. Rows sum to one, so that whatever the filters
    learn, a constant stays constant and coefficients stay in distance units.
    """
    size, weights = volume.shape[-1], weights.to(torch.promote_types(volume.dtype, torch.float32))
    matrix = weights.new_zeros(len(weights), size).scatter_add(1, sources.clamp(0, size - 1), weights)
    matrix = (matrix / matrix.sum(dim=1, keepdim=True)).to(volume.dtype)
    with torch.autocast(volume.device.type, enabled=False):  # Eight bits can't place a surface.
        volume = matrix @ (volume @ matrix.T)
        return (matrix @ volume.flatten(-2)).unflatten(-1, volume.shape[-2:])
