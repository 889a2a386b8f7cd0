"""The volumetric encoder-decoder that all the networks share."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from diffusers.models.attention import BasicTransformerBlock
from torch import nn
from torch.nn.functional import silu

HEAD_CHANNELS = 32


class Backbone(nn.Module):
    """A UNet over volumes, with an optional transformer at its lowest level.

    The first convolution takes `patch_size`^3 cells at a time and the last gives them back. Distance fields are smooth,
    so a patch of 2 loses little and saves seven eighths of the work.
    """

    _gradient_checkpointing_func: Callable[..., torch.Tensor]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        patch_size: int,
        channels: Sequence[int],
        layers: Sequence[int],
        embedding_dim: int | None = None,
        middle: nn.Module | None = None,
    ) -> None:
        super().__init__()
        if len(channels) != len(layers):
            raise ValueError("`block_out_channels` and `layers_per_block` need one number each for every level.")

        def blocks(widening: int) -> nn.ModuleList:
            return nn.ModuleList(
                nn.ModuleList(ResidualBlock(widening * width, width, embedding_dim) for _ in range(count))
                for width, count in zip(channels, layers, strict=True)
            )

        self.patch_size = patch_size
        self.gradient_checkpointing = False
        self.conv_in = nn.Conv3d(in_channels, channels[0], patch_size + 2, stride=patch_size, padding=1)
        self.down_blocks = blocks(widening=1)
        self.downsamplers = nn.ModuleList(nn.Conv3d(upper, lower, 2, stride=2) for upper, lower in pairwise(channels))
        self.middle = middle
        self.upsamplers = nn.ModuleList(nn.Conv3d(lower, 8 * upper, 1) for upper, lower in pairwise(channels))
        self.up_blocks = blocks(widening=2)
        self.norm_out = CellNorm(channels[0])
        self.conv_out = zeroed(nn.Conv3d(channels[0], out_channels * patch_size**3, 3, padding=1))

    def forward(
        self,
        volume: torch.Tensor,
        embedding: torch.Tensor | None = None,
        context: torch.Tensor | None = None,
        position: torch.Tensor | None = None,
    ) -> torch.Tensor:
        hidden = self.conv_in(volume).contiguous(memory_format=torch.channels_last_3d)
        if position is not None:
            hidden = hidden + position.to(hidden.dtype)
        skips = []
        for level, blocks in enumerate(self.down_blocks):
            if level:
                hidden = self.downsamplers[level - 1](hidden)
            for block in blocks.children():
                hidden = self._run(block, hidden, embedding)
                skips.append(hidden)
        if self.middle is not None:
            hidden = self._run(self.middle, hidden, embedding, context)
        for level in reversed(range(len(self.up_blocks))):
            for block in self.up_blocks[level].children():
                hidden = self._run(block, torch.cat([hidden, skips.pop()], dim=1), embedding)
            if level:
                hidden = depth_to_space(self.upsamplers[level - 1](hidden), 2)
        return depth_to_space(self.conv_out(silu(self.norm_out(hidden))), self.patch_size)

    def _run(self, block: nn.Module, *inputs: torch.Tensor | None) -> torch.Tensor:
        if self.gradient_checkpointing and torch.is_grad_enabled():
            return self._gradient_checkpointing_func(block, *inputs)
        return block(*inputs)


class ResidualBlock(nn.Module):
    """Two convolutions, between which the embedding scales and shifts the features."""

    def __init__(self, in_channels: int, out_channels: int, embedding_dim: int | None) -> None:
        super().__init__()
        self.norm1 = CellNorm(in_channels)
        self.conv1 = nn.Conv3d(in_channels, out_channels, 3, padding=1)
        self.norm2 = CellNorm(out_channels)
        self.modulation = zeroed(nn.Linear(embedding_dim, 2 * out_channels)) if embedding_dim else None
        self.conv2 = zeroed(nn.Conv3d(out_channels, out_channels, 3, padding=1))
        self.shortcut = nn.Identity() if in_channels == out_channels else nn.Conv3d(in_channels, out_channels, 1)

    def forward(self, hidden: torch.Tensor, embedding: torch.Tensor | None) -> torch.Tensor:
        change = self.norm2(self.conv1(silu(self.norm1(hidden))))
        if self.modulation is not None:
            scale, shift = self.modulation(embedding)[:, :, None, None, None].chunk(2, dim=1)
            change = torch.addcmul(shift, change, 1 + scale)
        return self.shortcut(hidden) + self.conv2(silu(change))


class CellNorm(nn.LayerNorm):
    """Normalises each cell's channels. With channels last in memory, it is several times quicker than a group norm."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input.movedim(1, -1)).movedim(-1, 1)


class VolumeTransformer(nn.Module):
    """Attention among the cells of a small volume, and from them to the condition's tokens."""

    def __init__(self, size: int, channels: int, layers: int, embedding_dim: int, context_dim: int | None) -> None:
        super().__init__()
        heads = max(1, channels // HEAD_CHANNELS)
        self.position = nn.Parameter(0.2 * torch.randn(size**3, channels))
        self.shift = nn.Linear(embedding_dim, channels)
        self.blocks = nn.ModuleList(
            BasicTransformerBlock(
                channels, heads, channels // heads, cross_attention_dim=context_dim, activation_fn="gelu"
            )
            for _ in range(layers)
        )

    def forward(self, hidden: torch.Tensor, embedding: torch.Tensor, context: torch.Tensor | None) -> torch.Tensor:
        tokens = hidden.movedim(1, -1).flatten(1, 3) + self.position + self.shift(embedding)[:, None]
        for block in self.blocks:
            tokens = block(tokens, encoder_hidden_states=context)
        return tokens.unflatten(1, hidden.shape[2:]).movedim(-1, 1)


def depth_to_space(volume: torch.Tensor, factor: int) -> torch.Tensor:
    """(B, factor^3 C, S, S, S) -> (B, C, factor S, factor S, factor S), with channels last in memory."""
    batch, _, size, _, _ = volume.shape
    cells = volume.movedim(1, -1).reshape(batch, size, size, size, factor, factor, factor, -1)
    return cells.permute(0, 1, 4, 2, 5, 3, 6, 7).reshape(batch, *[factor * size] * 3, -1).movedim(-1, 1)


def space_to_depth(volume: torch.Tensor, factor: int) -> torch.Tensor:
    """The inverse of `depth_to_space`."""
    batch, size = len(volume), volume.shape[-1] // factor
    cells = volume.movedim(1, -1).reshape(batch, size, factor, size, factor, size, factor, -1)
    return cells.permute(0, 1, 3, 5, 2, 4, 6, 7).reshape(batch, size, size, size, -1).movedim(-1, 1)


def zeroed[Layer: nn.Module](layer: Layer) -> Layer:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
