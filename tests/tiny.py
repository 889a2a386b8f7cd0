"""Small inputs that several test files share."""

import numpy as np
import torch
import trimesh

from udiff_pipelines import to_unit_frame
from udiff_pipelines.data.dataset import PreparedData, Record

WORDS = ["a", "red", "blue", "wide", "narrow", "tube", "disc", "dress"]
# Settings for a training run that takes seconds.
TINY = [
    "validation_steps=0",
    "checkpoint_seconds=0",
    "diffusion.num_inference_steps=4",
    "wavelet={steps=2, batch_size=2, model={resolution=32}}",
    "generator={steps=4, batch_size=4, ema_decay=0.5}",
    "generator.model={block_out_channels=[16, 32], layers_per_block=[1, 0], transformer_layers=1}",
    "fine={steps=3, model={block_out_channels=[16], layers_per_block=[1]}}",
    "sheet={steps=3, batch_size=4, model={block_out_channels=[16], layers_per_block=[1]}}",
]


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


def prepared(folder, captioned=True):
    data, records = PreparedData.create(folder), []
    for index in range(8):
        word = "wide" if index % 2 else "narrow"
        data.write_shape(str(index), to_unit_frame(tube(0.38 if index % 2 else 0.12, 0.8 + 0.01 * index)))
        words = {"texts": [f"a {word} tube"], "category": word} if captioned else {}
        records.append(Record(str(index), f"{index}.ply", "test" if index == 7 else "train", **words))
    data.write_index(records)
    return folder
