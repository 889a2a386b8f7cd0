import diffusers
import numpy as np
import pytest
import torch
from PIL import Image
from tiny import seeded, tube

from udiff_pipelines.geometry.meshing import NoSurfaceError
from udiff_pipelines.pipelines.guidance import Guidance
from udiff_pipelines.pipelines.schedule import from_clean, make_scheduler, signal_share, to_clean

PHOTO = Image.radial_gradient("L")


def latents(pipe, *args, seed=0, **options):
    return pipe(*args, **{"generator": seeded(seed), "output_type": "latent"} | options).meshes


def test_outputs_come_as_one_batch(tiny_pipeline):
    assert latents(tiny_pipeline, ["a tube", "a disc"], num_shapes_per_prompt=3).shape == (6, 1, 8, 8, 8)
    (fields,) = tiny_pipeline(num_shapes_per_prompt=2, output_type="udf", return_dict=False)
    assert fields.shape == (2, 1, 32, 32, 32)
    assert fields.min() >= 0


def test_a_shape_depends_on_its_seed_and_not_on_its_batch(tiny_pipeline):
    generators = [seeded(seed) for seed in range(4)]
    batch = latents(tiny_pipeline, ["a tube", "a disc"], num_shapes_per_prompt=2, batch_size=3, generator=generators)
    for seed, prompt in enumerate(["a tube", "a tube", "a disc", "a disc"]):
        assert torch.allclose(latents(tiny_pipeline, prompt, seed=seed)[0], batch[seed], atol=1e-4)
    assert not torch.allclose(batch[0], batch[1], atol=1e-2)


@pytest.mark.parametrize(
    ("condition", "weight"),
    [
        ({"prompt": "a tube"}, "guidance_scale"),
        ({"category": "TUBE"}, "category_guidance_scale"),
        ({"image": PHOTO}, "image_guidance_scale"),
        ({"partial": tube(height=0.3)}, "partial_guidance_scale"),
        ({"negative_prompt": "a disc"}, None),
    ],
)
def test_each_condition_acts_and_has_its_own_weight(tiny_pipeline, condition, weight):
    plain = latents(tiny_pipeline)
    assert (latents(tiny_pipeline, **condition) - plain).abs().max() > 1e-4
    if weight:
        assert torch.allclose(latents(tiny_pipeline, **condition, **{weight: 0}), plain, atol=1e-5)


def test_guidance_adds_each_conditions_difference(tiny_pipeline):
    unet, noisy = tiny_pipeline.unet, torch.randn(1, 1, 8, 8, 8, generator=seeded())
    text, photo = torch.randn(2, 1, 16, generator=seeded(1))
    partial = torch.rand(1, 1, 8, 8, 8, generator=seeded(2))
    nothing, given = unet(noisy, 900).sample, unet(noisy, 900, None, partial).sample
    expected = nothing + 1.5 * (given - nothing)
    expected += 3 * (unet(noisy, 900, text, partial).sample - given) + 2 * (
        unet(noisy, 900, photo, partial).sample - given
    )
    guidance = Guidance([(3.0, text), (2.0, photo)], partial=partial, partial_weight=1.5)
    assert torch.allclose(guidance.predict(unet, noisy, torch.tensor(900), 0.0), expected, atol=1e-4)


def test_blank_prompts_and_given_embeddings(tiny_pipeline):
    assert torch.equal(latents(tiny_pipeline, "  "), latents(tiny_pipeline))
    embeds = tiny_pipeline.encode_prompt(["a red tube"])
    assert torch.equal(latents(tiny_pipeline, prompt_embeds=embeds), latents(tiny_pipeline, "a red tube"))


@pytest.mark.parametrize("kind", ["sample", "epsilon", "v_prediction"])
@pytest.mark.parametrize("steps", [5, 61])
@pytest.mark.parametrize("name", ["DDPMScheduler", "DDIMScheduler", "DPMSolverMultistepScheduler"])
def test_a_perfect_denoiser_gives_its_volume_back_unclipped(tiny_pipeline, monkeypatch, name, steps, kind):
    trained, truth = make_scheduler(kind), 3 * torch.randn(1, 1, 8, 8, 8, generator=seeded())

    def perfect(self, unet, noisy, timestep, signal):
        return from_clean(truth, noisy, signal_share(trained, timestep), kind)

    monkeypatch.setattr(Guidance, "predict", perfect)
    # Going by way of DPM-Solver loses `clip_sample=False`.
    config = diffusers.DPMSolverMultistepScheduler.from_config(trained.config).config
    tiny_pipeline.scheduler = getattr(diffusers, name).from_config(config)
    assert torch.allclose(latents(tiny_pipeline, num_inference_steps=steps), truth, atol=1e-2)


def test_predictions_convert_as_diffusers_defines_them():
    scheduler, timesteps = make_scheduler(), torch.tensor([10, 700])
    clean, noise = torch.randn(2, 2, 1, 4, 4, 4, generator=seeded())
    noisy, signal = scheduler.add_noise(clean, noise, timesteps), signal_share(scheduler, timesteps)
    for kind, target in {"epsilon": noise, "v_prediction": scheduler.get_velocity(clean, noise, timesteps)}.items():
        assert torch.allclose(from_clean(clean, noisy, signal, kind), target, atol=1e-4)
        assert torch.allclose(to_clean(target, noisy, signal, kind), clean, atol=1e-3)


def test_a_callback_sees_each_step_and_may_change_the_latents(tiny_pipeline):
    seen = []

    def callback(pipe, step, timestep, tensors):
        seen.append(step)
        return {"latents": torch.ones_like(tensors["latents"])}

    assert (latents(tiny_pipeline, callback_on_step_end=callback) == 1).all()
    assert seen == [0, 1, 2, 3]


def test_given_noise_decides_a_deterministic_run(tiny_pipeline):
    tiny_pipeline.scheduler = diffusers.DDIMScheduler.from_config(tiny_pipeline.scheduler.config)
    noise = torch.randn(1, 1, 8, 8, 8, generator=seeded())
    assert torch.equal(latents(tiny_pipeline, latents=noise, seed=1), latents(tiny_pipeline, latents=noise, seed=2))


def test_bfloat16_stays_close(tiny_pipeline):
    options = {"prompt": "a tube", "partial": tube(), "output_type": "udf"}
    exact = latents(tiny_pipeline, **options)
    assert torch.allclose(latents(tiny_pipeline.to("cpu", torch.bfloat16), **options), exact, atol=5e-3)


def test_a_field_with_no_surface_is_an_error(tiny_pipeline):
    tiny_pipeline.register_modules(fine_predictor=None)
    with pytest.raises(NoSurfaceError):
        tiny_pipeline(callback_on_step_end=lambda *args: {"latents": torch.full((1, 1, 8, 8, 8), 1.3)})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": 3}, "must be a string"),
        ({"prompt": []}, "not be empty"),
        ({"prompt": "a" * 20_000}, "limit"),
        ({"prompt": ["a", "a"], "category": ["tube"] * 3}, "one length"),
        ({"category": "hat"}, "Tube, disc"),
        ({"image": np.zeros((4, 4, 3))}, "PIL image"),
        ({"num_shapes_per_prompt": 0}, "num_shapes_per_prompt"),
        ({"num_inference_steps": 2.5}, "whole number"),
        ({"guidance_scale": float("nan")}, "guidance_scale"),
        ({"generator": 7}, "torch.Generator"),
        ({"generator": [seeded(), seeded()]}, "2 generators for 1"),
        ({"latents": torch.zeros(1, 8, 8, 8)}, r"\(1, 1, 8, 8, 8\)"),
        ({"prompt_embeds": torch.zeros(1, 5)}, "prompts, 16"),
        ({"output_type": "pil"}, "mesh, udf, latent"),
        ({"output_type": "udf", "num_shapes_per_prompt": 90_000}, "8 GB"),
        ({"partial": tube(radius=300)}, "partial_bounds"),
        ({"partial": np.full((5, 3), np.nan)}, "finite"),
        ({"partial": tube(), "partial_bounds": [[0, 0, 0], [1, 1, 1]]}, "outside the box"),
        ({"partial_bounds": [[0, 0, 0], [1, 1, 1]]}, "needs a `partial`"),
        ({"mesh": tube(), "height": 1.0}, "already set the size"),
    ],
)
def test_bad_arguments_are_named_before_any_work(tiny_pipeline, options, message):
    tiny_pipeline.unet.forward = None
    with pytest.raises((ValueError, TypeError), match=message):
        tiny_pipeline(**options)


def test_a_shape_with_no_condition_follows_a_prototype_that_its_noise_picks(tiny_pipeline):
    def latents(*prompt, **options):
        return tiny_pipeline(*prompt, generator=seeded(), output_type="latent", **options).meshes[0]

    free, asked = latents(), latents("a tube")
    assert torch.allclose(latents(["", "a tube"]), free, atol=1e-4)
    assert torch.allclose(latents("a tube", guidance_scale=0), free, atol=1e-4)
    tiny_pipeline.caption_bank.prototypes.neg_()
    assert not torch.allclose(latents(), free, atol=1e-3)
    assert torch.equal(latents("a tube"), asked)
