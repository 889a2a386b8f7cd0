"""The regressor that supplies the fine coefficients of a coarse volume."""

from collections.abc import Sequence

import torch
from diffusers import ConfigMixin, ModelMixin
from diffusers.configuration_utils import register_to_config

from .blocks import Backbone, depth_to_space

# Typical sizes of the coefficients, in distance units, which keep the network's own values near one.
COARSE_SCALE = 0.04
FINE_SCALE = 0.004


class UDiFFFinePredictor(ModelMixin, ConfigMixin):
    """Maps (B, 1, S, S, S) coarse coefficients to (B, 1, 2S, 2S, 2S) fine ones, both in distance units.

    The paper runs its UNet on the fine grid. This one runs on the coarse grid and gives eight values a cell, for an
    eighth of the work. The arguments are those of `UDiFFUNet3DConditionModel`.
    """

    _supports_gradient_checkpointing = True

    @register_to_config
    def __init__(
        self,
        patch_size: int = 1,
        block_out_channels: Sequence[int] = (24, 48),
        layers_per_block: Sequence[int] = (1, 1),
    ) -> None:
        super().__init__()
        self.backbone = Backbone(1, 8, patch_size, block_out_channels, layers_per_block)

    def forward(self, coarse: torch.Tensor) -> torch.Tensor:
        return depth_to_space(self.backbone(coarse / COARSE_SCALE), 2) * FINE_SCALE
