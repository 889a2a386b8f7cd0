"""The regressor that reads a coarse volume as one unbroken sheet."""

from collections.abc import Sequence

import torch
from diffusers import ConfigMixin, ModelMixin
from diffusers.configuration_utils import register_to_config

from .blocks import Backbone, depth_to_space
from .wavelet import filter_axes

# Typical sizes of the coefficients and the distances, which keep the network's own values near one.
COARSE_MEAN, COARSE_SCALE, DISTANCE_SCALE = 0.09, 0.026, 0.02
# Over this range of its own values, the rough field takes over from the predicted one.
HANDOVER = (0.04, 0.055)


class UDiFFSheetPredictor(ModelMixin, ConfigMixin):
    """Maps (B, 1, S, S, S) coarse coefficients to the (B, 2, 2S, 2S, 2S) distances of `geometry.sides`.

    A network that is unsure where a sheet lies gives an average of the likely answers. An average of unsigned distances
    has a raised or doubled valley, which meshes as a tear or a bubble. An average of signed ones still crosses zero
    once. So this takes the fine predictor's place for shapes that have one layer and an outer side, as garments do.
    The arguments are those of `UDiFFUNet3DConditionModel`.
    """

    _supports_gradient_checkpointing = True

    @register_to_config
    def __init__(
        self,
        patch_size: int = 2,
        block_out_channels: Sequence[int] = (32, 64, 96),
        layers_per_block: Sequence[int] = (1, 1, 1),
    ) -> None:
        super().__init__()
        self.backbone = Backbone(1, 2 * 8, patch_size, block_out_channels, layers_per_block)

    def forward(self, coarse: torch.Tensor) -> torch.Tensor:
        return depth_to_space(self.backbone((coarse - COARSE_MEAN) / COARSE_SCALE), 2).float() * DISTANCE_SCALE

    def sharpen(self, coarse: torch.Tensor, rough: torch.Tensor) -> torch.Tensor:
        """The (B, 1, R, R, R) unsigned fields, given the `rough` ones that the coarse coefficients alone decode to."""
        across, past = _cubic(self(coarse.to(self.dtype)), rough.shape[-1]).split(1, dim=1)
        low, high = HANDOVER
        return torch.hypot(across, past.relu()).lerp_(rough, ((rough - low) / (high - low)).clamp_(0, 1))


def _cubic(volume: torch.Tensor, size: int) -> torch.Tensor:
    """Catmull-Rom interpolation to a finer grid, on which every so many nodes are the volume's own."""
    positions = torch.arange(size, device=volume.device)[:, None] * (volume.shape[-1] / size)
    sources = positions.long() + torch.arange(-1, 3, device=volume.device)
    gaps = (positions - sources).abs()
    weights = torch.where(gaps < 1, 1 + gaps**2 * (1.5 * gaps - 2.5), -0.5 * (gaps - 1) * (gaps - 2) ** 2)
    return filter_axes(volume, weights, sources)
