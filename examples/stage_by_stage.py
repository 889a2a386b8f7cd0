"""Run each stage by hand, with another scheduler, and paint one shape twice."""

import torch
from diffusers import DPMSolverMultistepScheduler

from udiff_pipelines import UDiFFPipeline

pipe = UDiFFPipeline.from_pretrained("udiff-garments")
pipe.scheduler = DPMSolverMultistepScheduler.from_config(pipe.scheduler.config)

latents = pipe(category="skirt", output_type="latent", generator=torch.manual_seed(0)).meshes
field = pipe.decode_latents(latents)
skirt = pipe.extract_mesh(field, max_faces=4000)

pipe.paint(skirt, "red tartan").export("tartan.glb")
pipe.paint(skirt, "blue denim").export("denim.glb")
