"""The generator: a denoiser of coarse coefficient volumes."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from diffusers import ConfigMixin, ModelMixin
from diffusers.configuration_utils import register_to_config
from diffusers.models.embeddings import TimestepEmbedding, Timesteps
from diffusers.utils import BaseOutput
from torch import nn
from torch.nn.functional import silu

from .blocks import Backbone, VolumeTransformer

CONTEXT_TOKENS = 4


@dataclass
class UDiFFUNet3DOutput(BaseOutput):
    """`sample` is (B, out_channels, S, S, S): the clean volume or the noise, as the scheduler's config says."""

    sample: torch.Tensor


class UDiFFUNet3DConditionModel(ModelMixin, ConfigMixin):
    """A volumetric UNet with cross-attention to a CLIP-style embedding.

    Args:
        sample_size: `S`, the volume's cells along each axis.
        in_channels: `out_channels`, plus one if the model also sees a partial shape.
        patch_size: The cells along each axis that the first layer takes together.
        block_out_channels: The width of each level. Each level has half the cells a side of the one before.
        layers_per_block: The residual blocks of each level, on the way down and again on the way up.
        transformer_layers: The attention blocks at the lowest level.
        encoder_hid_dim: The length of the encoder's embeddings, or `None` for a model that takes none.
        cross_attention_dim: The length of the tokens that an embedding is unfolded into.
        time_embedding_dim: The length of the vector that modulates every block.
        latent_mean, latent_std: The model works on `(coarse - latent_mean) / latent_std`.
    """

    _supports_gradient_checkpointing = True

    @register_to_config
    def __init__(
        self,
        sample_size: int = 32,
        in_channels: int = 1,
        out_channels: int = 1,
        patch_size: int = 2,
        block_out_channels: Sequence[int] = (32, 64, 192),
        layers_per_block: Sequence[int] = (1, 1, 0),
        transformer_layers: int = 4,
        encoder_hid_dim: int | None = 768,
        cross_attention_dim: int = 128,
        time_embedding_dim: int = 256,
        latent_mean: float = 0.0,
        latent_std: float = 1.0,
    ) -> None:
        super().__init__()
        shrinkage = patch_size * 2 ** (len(block_out_channels) - 1)
        if sample_size % shrinkage:
            raise ValueError(f"With these patches and levels, `sample_size` must be a multiple of {shrinkage}.")
        self.time_proj = Timesteps(128, flip_sin_to_cos=True, downscale_freq_shift=0)
        self.time_embedding = TimestepEmbedding(128, time_embedding_dim)
        if encoder_hid_dim:
            self.encoder_hid_proj = TimestepEmbedding(encoder_hid_dim, time_embedding_dim)
            self.context_proj = nn.Linear(time_embedding_dim, CONTEXT_TOKENS * cross_attention_dim)
        self.position = nn.Parameter(0.1 * torch.randn(3, block_out_channels[0], sample_size // patch_size))
        middle = VolumeTransformer(
            sample_size // shrinkage,
            block_out_channels[-1],
            transformer_layers,
            time_embedding_dim,
            cross_attention_dim if encoder_hid_dim else None,
        )
        self.backbone = Backbone(
            in_channels, out_channels, patch_size, block_out_channels, layers_per_block, time_embedding_dim, middle
        )

    @property
    def takes_partial(self) -> bool:
        return self.config.in_channels > self.config.out_channels

    def standardise(self, coarse: torch.Tensor) -> torch.Tensor:
        return (coarse - self.config.latent_mean) / self.config.latent_std

    def unstandardise(self, latents: torch.Tensor) -> torch.Tensor:
        return latents * self.config.latent_std + self.config.latent_mean

    def forward(
        self,
        sample: torch.Tensor,
        timestep: torch.Tensor | float,
        encoder_hidden_states: torch.Tensor | None = None,
        partial: torch.Tensor | None = None,
        return_dict: bool = True,
    ) -> UDiFFUNet3DOutput | tuple[torch.Tensor]:
        """Denoise (B, out_channels, S, S, S) volumes.

        Args:
            encoder_hidden_states: (B, D) or (B, L, D) standardised embeddings. Zeros, or `None`, say nothing.
            partial: (B, 1, S, S, S) nearness to a partial shape. Zeros, or `None`, say nothing.
        """
        batch = len(sample)
        timestep = torch.as_tensor(timestep, device=sample.device).expand(batch)
        embedding, context = self.time_embedding(self.time_proj(timestep).to(sample.dtype)), None
        if self.config.encoder_hid_dim:
            if encoder_hidden_states is None:
                encoder_hidden_states = sample.new_zeros(batch, self.config.encoder_hid_dim)
            condition = self.encoder_hid_proj(encoder_hidden_states.reshape(batch, -1, self.config.encoder_hid_dim))
            context = self.context_proj(silu(condition)).reshape(batch, -1, self.config.cross_attention_dim)
            embedding = embedding + condition.mean(dim=1)
        if self.takes_partial:
            sample = torch.cat([sample, torch.zeros_like(sample[:, :1]) if partial is None else partial], dim=1)

        x, y, z = self.position
        position = x[:, :, None, None] + y[:, None, :, None] + z[:, None, None, :]
        prediction = self.backbone(sample, silu(embedding), context, position)
        return UDiFFUNet3DOutput(prediction) if return_dict else (prediction,)
