"""Give a dress's upper half new skirts, then make variations of one result."""

import torch

from udiff_pipelines import UDiFFPipeline
from udiff_pipelines.geometry.preview import contact_sheet

pipe = UDiFFPipeline.from_pretrained("udiff-garments")
generator = torch.manual_seed(0)

dress = pipe("a sleeveless knee-length dress", texture=False, generator=generator).meshes[0]
bodice = dress.vertices[dress.vertices[:, 1] > 0.15]
completed = pipe(["a fitted dress", "a flared dress"], partial=bodice, texture=False, generator=generator).meshes
varied = pipe(mesh=completed[1], strength=0.6, num_shapes_per_prompt=3, texture=False, generator=generator).meshes

contact_sheet([dress, *completed, *varied]).save("dresses.png")
