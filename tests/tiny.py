"""Small inputs that several test files share."""

import numpy as np
import torch
import trimesh

WORDS = ["a", "red", "blue", "wide", "narrow", "tube", "disc", "dress"]


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def randomised(model):
    """Some layers start at zero, which would hide whatever feeds them."""
    for parameter in model.parameters():
        if not parameter.any():
            torch.nn.init.normal_(parameter, std=0.05)
    return model.eval()


def tube(radius=0.25, height=0.8):
    """An open cylinder about the Y axis."""
    mesh = trimesh.creation.revolve([[radius, -height / 2], [radius, height / 2]], sections=48)
    return mesh.apply_transform(trimesh.transformations.rotation_matrix(np.pi / 2, [1, 0, 0]))
