"""Muon for the hidden weight matrices, with AdamW for the rest."""

from collections import defaultdict
from typing import Any

import torch
from torch import nn

MOMENTUM = 0.95
WEIGHT_DECAY = 0.02
# The quintic of Jordan et al. (2024), which pushes every singular value towards one.
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_STEPS = 5


class Muon(torch.optim.AdamW):
    """AdamW, except that the update of each weight in `matrices` is its orthogonalised momentum.

    `torch.optim.Muon` takes no convolution kernels, and always works in bfloat16, which is very slow on most CPUs.
    """

    def __init__(self, matrices: list[nn.Parameter], others: list[nn.Parameter], lr: float, bf16: bool = False) -> None:
        super().__init__([{"params": matrices}, {"params": others}], lr, betas=(0.9, 0.99), weight_decay=0.0)
        self.bf16 = bf16

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[0]
        by_shape = defaultdict(list)
        for weight in group["params"]:
            by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            gradients = torch.stack([weight.grad for weight in weights]).flatten(2)
            state = self.state[weights[0]]
            if "momentum" not in state:
                state.update(momentum=torch.zeros_like(gradients), step=torch.zeros(()))
            state["momentum"].lerp_(gradients, 1 - MOMENTUM)
            updates = orthogonalise(gradients.lerp_(state["momentum"], MOMENTUM), self.bf16)
            # This factor gives updates the size of AdamW's, so that one learning rate serves both.
            size = 0.2 * max(gradients.shape[1:]) ** 0.5
            torch._foreach_mul_(weights, 1 - group["lr"] * WEIGHT_DECAY)
            updates = updates.reshape(-1, *weights[0].shape).to(weights[0].dtype)
            torch._foreach_add_(weights, updates.unbind(), alpha=-group["lr"] * size)
            for weight in weights:
                weight.grad = None  # So that AdamW passes over it.
        return super().step(closure)


def orthogonalise(matrices: torch.Tensor, bf16: bool = False) -> torch.Tensor:
    """Bring the singular values of (N, rows, columns) matrices near one, and keep their singular vectors."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT, bf16).mT
    matrices = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=1e-12)
    if bf16:
        matrices = matrices.bfloat16()
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        matrices = torch.baddbmm(
            matrices, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear
        )
    return matrices


def make_optimizer(model: nn.Module, name: str, lr: float, bf16: bool) -> torch.optim.Optimizer:
    matrices: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for path, parameter in model.named_parameters():
        if parameter.requires_grad:
            is_hidden = parameter.ndim > 1 and not any(part in path for part in ("conv_in", "conv_out", "position"))
            (matrices if name == "muon" and is_hidden else others).append(parameter)
    return Muon(matrices, others, lr, bf16)
