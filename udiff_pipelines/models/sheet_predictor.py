"""The regressor that reads a coarse volume as one unbroken sheet."""

from collections.abc import Sequence

import numpy as np
import torch
from diffusers import ConfigMixin, ModelMixin
from diffusers.configuration_utils import register_to_config
from scipy.ndimage import gaussian_filter

from ..geometry.sides import trace_sheet
from .blocks import Backbone, depth_to_space
from .wavelet import WaveletUDFTransform

# Typical sizes of the coefficients and the distances, which keep the network's own values near one.
COARSE_MEAN, COARSE_SCALE, DISTANCE_SCALE = 0.09, 0.026, 0.02
# The network is trained only near surfaces. So a sheet ends where the coarse field puts it farther than this from one.
FARTHEST = 0.06
BLUR = 1.5  # In nodes.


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

    @torch.no_grad()
    def decode(self, coarse: torch.Tensor, wavelet: WaveletUDFTransform) -> torch.Tensor:
        """The (B, 1, R, R, R) unsigned fields of the predicted sheets."""
        distances, rough = self(coarse.to(self.dtype)).cpu().numpy(), wavelet.upsample(coarse)[:, 0].cpu().numpy()
        resolution, truncation = wavelet.config.resolution, wavelet.config.truncation
        fields = torch.full((len(coarse), 1, *[resolution] * 3), truncation)
        for field, (across, past), gaps in zip(fields, distances, rough, strict=True):
            # Averaging flattens the narrow valleys and ridges that are straps and slits. This restores them, and leaves
            # the even slope across a plain border as it is.
            past = 2 * past - gaussian_filter(past, BLUR, mode="nearest")
            sheet = trace_sheet(across, np.maximum(past, gaps - FARTHEST), node_spacing(wavelet))
            if len(sheet.faces):
                field[:] = wavelet.field_of(sheet)
        return fields.to(coarse.device)


def node_spacing(wavelet: WaveletUDFTransform) -> float:
    """The distance between the nodes of the wavelet's fine level. The first is at -0.5."""
    return 2 ** (wavelet.config.levels - 1) / (wavelet.config.resolution - 1)
