"""The diffusers pipelines."""
