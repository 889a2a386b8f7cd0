"""A prompt becomes a textured dress, 95 cm tall."""

import torch

from udiff_pipelines import UDiFFPipeline

pipe = UDiFFPipeline.from_pretrained("udiff-garments")
dress = pipe("a camouflage slip dress", height=0.95, generator=torch.manual_seed(0)).meshes[0]
dress.export("dress.glb")
