import numpy as np
import pytest
import torch
import trimesh
from diffusers import DDPMScheduler

from udiff_pipelines import UDiFFPipeline, UDiFFUNet3DConditionModel, WaveletUDFTransform
from udiff_pipelines.evaluation.benchmark import Settings, evaluate_completion, evaluate_generation

RADIUS = 0.2


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    """A tiny untrained pipeline, whose fields are replaced by a sphere's. The second has no surface."""
    unet = UDiFFUNet3DConditionModel(
        sample_size=8, in_channels=2, block_out_channels=(32, 32), layers_per_block=(1, 0), transformer_layers=1
    )
    pipe = UDiFFPipeline(unet, WaveletUDFTransform(32), DDPMScheduler(), num_inference_steps=2)
    pipe.save_pretrained(tmp_path / "pipe")
    sphere = torch.tensor(abs(np.linalg.norm(np.mgrid[-0.5:0.5:48j, -0.5:0.5:48j, -0.5:0.5:48j], axis=0) - RADIUS))
    fields = iter([sphere, torch.full_like(sphere, 0.1), *[sphere] * 10])
    monkeypatch.setattr(UDiFFPipeline, "decode_latents", lambda self, latents: next(fields))
    return str(tmp_path / "pipe")


def test_generation_counts_the_samples_with_no_surface(checkpoint, tmp_path):
    trimesh.creation.icosphere().export(tmp_path / "ball.ply")
    report = evaluate_generation(checkpoint, tmp_path / "ball.ply", Settings(count=3, distances=["cd"]))
    assert report.settings.items() >= {"generated_shapes": 2, "empty_samples": 1, "num_inference_steps": 2}.items()
    assert report.scores["mmd_cd"] == pytest.approx(2 * 4 * (0.5 / 1.1) ** 2 / 2048, rel=0.1)  # Sampling alone.


def test_completion(checkpoint, tmp_path):
    trimesh.PointCloud([[0, RADIUS + 0.1, 0], [RADIUS, 0, 0]]).export(tmp_path / "part.ply")
    report = evaluate_completion(checkpoint, tmp_path / "part.ply", Settings(count=3))
    assert report.scores["uhd"] == pytest.approx(0.1, abs=0.005)
