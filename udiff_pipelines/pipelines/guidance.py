"""Classifier-free guidance by several conditions, each with its own weight, as in SDFusion."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import torch

from ..models.unet import UDiFFUNet3DConditionModel

# Guidance stops once this share of the variance is signal. The outline is settled by then, and pushing further would
# only bend the distances and cost a second pass.
GUIDED_UNTIL = 0.05


@dataclass(frozen=True)
class Guidance:
    """The conditions of B shapes.

    Attributes:
        conditions: Each a weight and a (B, D) standardised embedding.
        negative: The (B, D) embedding to move away from, in place of the empty one.
        partial: (B, 1, S, S, S) nearness to partial shapes.
        ceiling: The partial shapes' own latents. More surface can only be nearer, so a whole's lie at or below them.
        stand_in: A (B, D) embedding that every pass adds. It is zero but for shapes that have no condition.
    """

    conditions: list[tuple[float, torch.Tensor]] = field(default_factory=list)
    negative: torch.Tensor | None = None
    partial: torch.Tensor | None = None
    partial_weight: float = 1.0
    ceiling: torch.Tensor | None = None
    stand_in: torch.Tensor | None = None

    def select(self, rows: torch.Tensor) -> Self:
        """The guidance of some rows, which may repeat."""
        tensors: dict[str, Any] = {name: value[rows] for name, value in vars(self).items() if torch.is_tensor(value)}
        return replace(self, conditions=[(weight, value[rows]) for weight, value in self.conditions], **tensors)

    def or_else(self, embeddings: torch.Tensor) -> Self:
        """The guidance, with (B, D) embeddings standing in for the shapes of which it says nothing."""
        if self.partial is not None and self.partial_weight:
            return self
        said = [value for weight, value in self.conditions if weight]
        for value in said if self.negative is None else [*said, self.negative]:
            embeddings = embeddings * ~value.any(dim=1, keepdim=True)
        return replace(self, stand_in=embeddings)

    def predict(
        self, unet: UDiFFUNet3DConditionModel, noisy: torch.Tensor, timestep: torch.Tensor, signal: float
    ) -> torch.Tensor:
        """The guided prediction for noisy volumes, from one batched pass."""
        weights, embeddings, partials = zip(*self._branches(signal < GUIDED_UNTIL), strict=True)
        if self.stand_in is not None:
            embeddings = tuple(self.stand_in if each is None else self.stand_in + each for each in embeddings)
        predictions = unet(
            noisy.repeat(len(weights), 1, 1, 1, 1).to(unet.dtype),
            timestep,
            _join(embeddings, unet),
            _join(partials, unet),
        ).sample
        return torch.tensordot(noisy.new_tensor(weights), predictions.to(noisy).unflatten(0, (len(weights), -1)), 1)

    def _branches(self, guided: bool) -> list[tuple[float, torch.Tensor | None, torch.Tensor | None]]:
        """The passes to make, as (weight, embedding, partial). The weights sum to one."""
        total = sum(weight for weight, _ in self.conditions)
        excess = 1 if guided else max(total, 1)
        partial = self.partial if self.partial_weight else None
        branches: list[tuple[float, torch.Tensor | None, torch.Tensor | None]]
        branches = [(weight / excess, embedding, partial) for weight, embedding in self.conditions]
        branches.append((1 - total / excess, self.negative if guided else None, partial))
        if guided and partial is not None:
            branches += [(self.partial_weight - 1, None, partial), (1 - self.partial_weight, None, None)]
        return [branch for branch in branches if branch[0]]


def _join(tensors: tuple[torch.Tensor | None, ...], unet: UDiFFUNet3DConditionModel) -> torch.Tensor | None:
    """One batch for all branches, with zeros where a branch goes without."""
    given = [tensor for tensor in tensors if tensor is not None]
    if not given:
        return None
    batch = torch.cat([torch.zeros_like(given[0]) if tensor is None else tensor for tensor in tensors])
    return batch.to(unet.device, unet.dtype)
