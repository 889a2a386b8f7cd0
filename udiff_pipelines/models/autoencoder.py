"""SDFusion's codec: a volumetric VQ-VAE, here over unsigned distance fields."""

from collections.abc import Sequence

import torch
from diffusers import ModelMixin  # noqa: F401  (diffusers looks for this name in a component's module)
from diffusers.configuration_utils import register_to_config
from scipy.spatial import KDTree
from torch import nn
from torch.nn.functional import mse_loss

from .blocks import Backbone, depth_to_space, space_to_depth
from .codec import UDFCodec

COMMITMENT = 0.25
# The noise that continuous latents get in training, so that the decoder forgives the generator's errors.
LATENT_NOISE = 0.05


class UDFAutoencoder(UDFCodec):
    """Compresses each patch of a field to a few numbers between -1 and 1. It has no fine coefficients.

    As in SDFusion, diffusion runs on the latents before they are quantised, and decoding quantises them.

    Args:
        resolution: `R`, the field's nodes along each axis.
        truncation: The distance at which fields are capped.
        patch_size: The nodes along each axis that one latent cell stands for.
        latent_channels: The numbers in a latent cell.
        num_vq_embeddings: The size of the codebook. With 0 the latents are continuous.
        block_out_channels, layers_per_block: The encoder's and the decoder's, as in `UDiFFUNet3DConditionModel`.
    """

    _supports_gradient_checkpointing = True

    @register_to_config
    def __init__(
        self,
        resolution: int = 64,
        truncation: float = 0.1,
        patch_size: int = 4,
        latent_channels: int = 3,
        num_vq_embeddings: int = 8192,
        block_out_channels: Sequence[int] = (32,),
        layers_per_block: Sequence[int] = (1,),
    ) -> None:
        super().__init__()
        if resolution % (shrinkage := patch_size * 2 ** (len(block_out_channels) - 1)):
            raise ValueError(f"With these patches and levels, `resolution` must be a multiple of {shrinkage}.")
        self.encoder = Backbone(patch_size**3, latent_channels, 1, block_out_channels, layers_per_block)
        self.encoder.conv_out.reset_parameters()  # Latents of zero would all fall on one code.
        self.decoder = Backbone(latent_channels, patch_size**3, 1, block_out_channels, layers_per_block)
        # Codes start all over the latents' range, so that none is out of reach.
        codes = 2 * torch.rand(num_vq_embeddings, latent_channels) - 1
        self.codebook = nn.Parameter(codes) if num_vq_embeddings else None

    @property
    def coarse_shape(self) -> tuple[int, int, int, int]:
        size = self.config.resolution // self.config.patch_size
        return self.config.latent_channels, size, size, size

    def forward(self, udf: torch.Tensor, noise: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """For training: the rebuilt fields, and the codebook's loss. `noise` is standard normal, like the latents."""
        latents, _ = self.encode(udf)
        if self.codebook is None:
            return self._expand(latents + LATENT_NOISE * noise), latents.new_zeros(())
        codes = self.quantise(latents)
        penalty = mse_loss(codes, latents.detach()) + COMMITMENT * mse_loss(latents, codes.detach())
        return self._expand(latents + (codes - latents).detach()), penalty

    def encode(self, udf: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        self.check_fields(udf)
        nearness = 1 - udf / self.config.truncation
        latents = self.encoder(space_to_depth(nearness.to(self.dtype), self.config.patch_size)).float().tanh()
        return latents, latents[:, :0]

    def decode(self, coarse: torch.Tensor, fine: torch.Tensor | None = None) -> torch.Tensor:
        return self._expand(self.quantise(coarse))

    def quantise(self, latents: torch.Tensor) -> torch.Tensor:
        """Each cell's nearest code, if there is a codebook."""
        if self.codebook is None:
            return latents
        codebook, cells = self.codebook.float(), latents.movedim(1, -1)
        # With so few channels, a tree is many times quicker than the distances to all codes.
        _, nearest = KDTree(codebook.detach().cpu().nan_to_num()).query(cells.detach().cpu().nan_to_num())
        return codebook[torch.from_numpy(nearest)].movedim(-1, 1)

    def _expand(self, latents: torch.Tensor) -> torch.Tensor:
        nearness = depth_to_space(self.decoder(latents.to(self.dtype)), self.config.patch_size)
        return (1 - nearness.float()) * self.config.truncation
