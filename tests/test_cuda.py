"""A GPU gives what a CPU does. Without one, these tests are skipped."""

import subprocess
import sys

import numpy as np
import pytest
import torch
import trimesh
from PIL import Image
from tiny import TINY, prepared, seeded, tube
from tiny_painter import tiny_painter

from udiff_pipelines import UDiFFPipeline, to_unit_frame
from udiff_pipelines.geometry.topology import mesh_topology
from udiff_pipelines.pipelines.text2tex import Text2TexPipeline

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA GPU.")

PHOTO = Image.new("RGB", (40, 30), "red")
CONDITIONS = {
    "none": {"num_shapes_per_prompt": 2},
    "text": {"prompt": ["a red tube", ""], "negative_prompt": "a disc", "num_shapes_per_prompt": 2},
    "mixed": {"prompt": "a tube", "image": PHOTO, "category": "disc", "partial": tube(), "partial_guidance_scale": 2},
    "variation": {"mesh": tube(), "prompt": "a wide tube"},
}


@pytest.mark.parametrize("conditions", CONDITIONS.values(), ids=CONDITIONS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16], ids=str)
def test_every_condition_gives_the_same_fields(tiny_pipeline, conditions, dtype):
    exact = tiny_pipeline(**conditions, generator=seeded(), output_type="udf").meshes
    fields = tiny_pipeline.to("cuda", dtype)(**conditions, generator=seeded(), output_type="udf").meshes
    assert (fields.cpu() - exact).norm() < (2e-3 if dtype is torch.float32 else 5e-2) * exact.norm()


def test_a_generator_on_the_gpu_repeats(tiny_pipeline):
    pipe = tiny_pipeline.to("cuda")
    first, again, other = (
        pipe(generator=torch.Generator("cuda").manual_seed(seed), output_type="latent").meshes for seed in (0, 0, 1)
    )
    assert torch.allclose(first, again, atol=1e-4)
    assert not torch.allclose(first, other, atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_the_bundled_checkpoint_gives_the_same_garment(dtype):
    pipe = UDiFFPipeline.from_pretrained("udiff-garments")
    exact = pipe(category="skirt", generator=seeded(), texture=False).meshes[0]
    skirt = pipe.to("cuda", dtype)(category="skirt", generator=seeded(), texture=False).meshes[0]
    assert mesh_topology(skirt).is_clean(2)
    assert trimesh.proximity.ProximityQuery(exact).vertex(skirt.vertices)[0].mean() < 0.01


@pytest.mark.parametrize(
    ("precision", "codec"), [("no", "wavelet"), ("bf16", "wavelet"), ("fp16", "wavelet"), ("bf16", "autoencoder")]
)
def test_training_resumes_and_learns(tiny_encoder, tmp_path, precision, codec):
    settings = [*TINY, f"encoder={tiny_encoder}", f"codec={codec}", "checkpoint_seconds=99", "validation_steps=150"]
    if codec == "autoencoder":
        settings += ["autoencoder={steps=200, batch_size=1, model={resolution=32}}", "sheet.steps=0"]
    command = [sys.executable, "-m", "udiff_pipelines.training", "--mixed_precision", precision]
    command += ["--data", prepared(tmp_path / "data"), "--output_dir", tmp_path / "run"]
    for steps in (10, 200):
        lines = [*settings, f"generator={{steps={steps}, batch_size=8, learning_rate=0.01}}"]
        result = subprocess.run([*command, *(f"--set={line}" for line in lines)], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        assert "on 1 x cuda" in result.stdout

    pipe = UDiFFPipeline.from_pretrained(tmp_path / "run")
    truths = pipe.encode_shapes([to_unit_frame(tube(radius)) for radius in (0.12, 0.38)])
    made = pipe(["a narrow tube", "a wide tube"], generator=seeded(), output_type="latent").meshes
    assert torch.cdist(made.flatten(1), truths.flatten(1)).argmin(dim=1).tolist() == [0, 1]


def test_text2tex_paints_the_same_texture():
    pipe = Text2TexPipeline(tiny_painter())
    quick = {"num_inference_steps": 2, "num_refinement_views": 1, "image_size": 32, "resolution": 64}

    def texture():
        mesh = pipe(tube(), "red", generator=seeded(), update_strength=0.5, **quick).meshes[0]
        return np.asarray(mesh.visual.material.baseColorTexture, float)

    exact = texture()
    pipe.to("cuda", torch.float16)
    assert np.abs(texture() - exact).mean() < 4
