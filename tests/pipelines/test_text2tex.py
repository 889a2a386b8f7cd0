from types import SimpleNamespace

import numpy as np
import pytest
import torch
import trimesh
from PIL import Image
from texturing_shapes import flat, scroll, shirt, surface_colours, tube
from tiny_painter import tiny_painter

from udiff_pipelines.geometry.preview import view_rotation
from udiff_pipelines.geometry.raster import rasterize
from udiff_pipelines.pipelines.text2tex import Text2TexPipeline
from udiff_pipelines.texturing.views import PRESET_VIEWS, REFINING_VIEWS

QUICK = {
    "num_inference_steps": 2,
    "update_strength": 0.5,
    "num_refinement_views": 1,
    "image_size": 32,
    "resolution": 64,
}


def true_colours(points):
    """Waves in red and green, and no blue, so that any trace of the background or of unpainted grey shows."""
    return np.c_[128 + 100 * np.sin(points @ [[19, -7], [11, 23], [-13, 17]]), np.zeros(len(points))]


class Oracle:
    """A painter that fills its mask with the true view of a mesh. With `shadow`, back faces are black."""

    def __init__(self, mesh, shadow=False):
        self.mesh, self.shadow, self.views, self.calls = mesh, shadow, [], []

    def __call__(self, image, mask_image, height, **options):
        vertices, faces = np.asarray(self.mesh.vertices), self.mesh.faces
        places = self.views[-1].project(vertices, vertices, height)
        seen = rasterize(places, faces, height, height)
        truth = np.full((height, height, 3), 255.0)
        truth[seen.mask] = true_colours(seen.interpolate(vertices, faces))
        if self.shadow:
            truth[seen.mask & (trimesh.Trimesh(places, faces, process=False).face_normals[seen.face, 2] > 0)] = 0
        mask = np.asarray(mask_image) > 0
        self.calls.append(
            SimpleNamespace(view=self.views[-1], image=np.asarray(image), mask=mask, seen=seen, **options)
        )
        return SimpleNamespace(images=[Image.fromarray(np.where(mask[..., None], truth.round().astype("u1"), image))])

    def run(self, prompt="waves", **options):
        options = {"image_size": 192, "resolution": 256, "num_refinement_views": 4} | options
        return Text2TexPipeline(self)(self.mesh, prompt, callback_on_view=self.views.append, **options)


def psnr(mesh):
    points, colours = surface_colours(mesh)
    return 10 * np.log10(255**2 / ((colours - true_colours(points)) ** 2).mean())


@pytest.mark.parametrize("make", [tube, flat, shirt, lambda: trimesh.creation.torus(0.35, 0.15)])
def test_true_views_recover_the_texture(make):
    assert psnr(Oracle(make()).run().meshes[0]) > 35


def test_the_shadowed_inside_is_never_painted_on_the_outside():
    assert psnr(Oracle(tube(-0.1), shadow=True).run().meshes[0]) > 35


def test_no_texel_is_left_unpainted_even_where_no_view_reaches():
    texture = np.asarray(Oracle(scroll()).run().meshes[0].visual.material.baseColorTexture)
    assert texture[..., 2].max() == 0


def test_the_painter_is_asked_as_in_the_paper():
    oracle = Oracle(tube())
    oracle.run(num_refinement_views=3)
    assert oracle.views[:10] == list(PRESET_VIEWS)
    assert len(set(oracle.views[10:]) & set(REFINING_VIEWS)) == 3

    first, second, third = oracle.calls[:3]
    assert (first.prompt, first.num_inference_steps, first.guidance_scale) == ("the front view of waves", 50, 10)
    assert first.mask[first.seen.mask].all()
    depth = np.asarray(first.control_image)[..., 0]
    assert (depth[first.seen.mask].min(), depth.max(), *np.unique(depth[~first.seen.mask])) == (50, 255, 10)
    # From 45 degrees, the right edge is new, the middle is better seen than it was, and the left is kept.
    assert [(call.view.azimuth, call.strength) for call in (second, third)] == [(45, 1), (45, 0.3)]
    left, middle, right = np.quantile(np.flatnonzero(second.seen.mask[96]), [0.15, 0.55, 0.95]).astype(int)
    assert second.mask[96, [left, middle, right]].tolist() == [False, False, True]
    assert third.mask[96, [left, middle]].tolist() == [False, True]
    assert second.image[96, left, 2] == 0


def test_refinement_chooses_the_view_with_most_to_gain():
    oracle = Oracle(flat().apply_transform(trimesh.transformations.rotation_matrix(np.pi / 4, [1, 0, 0])))
    oracle.run()
    chosen = oracle.views[10]
    assert abs(view_rotation(chosen.azimuth, chosen.elevation)[2] @ oracle.mesh.face_normals[0]) > 0.98


def test_a_photo_alone_is_painted_from_its_caption():
    oracle = Oracle(flat())
    output = oracle.run(
        None, image=Image.new("RGB", (8, 8), "red"), captioner=lambda photo: str(photo.getpixel((0, 0)))
    )
    assert output.prompt == "(255, 0, 0)"
    assert oracle.calls[0].prompt.endswith(output.prompt)


def test_views_that_a_safety_checker_refused_are_not_used():
    refusing = Text2TexPipeline(lambda image, **_: SimpleNamespace(images=[image], nsfw_content_detected=[True]))
    with pytest.raises(ValueError, match="safety checker"):
        refusing(flat(), "waves", **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": " "}, "needs a `prompt`"),
        ({"image_size": 100}, "multiple of 8"),
        ({"num_inference_steps": 3}, "at least one step"),
        ({"num_refinement_views": 37}, "from 0 to 36"),
    ],
)
def test_bad_arguments_are_refused_before_any_painting(options, message):
    oracle = Oracle(flat())
    with pytest.raises(ValueError, match=message):
        oracle.run(**options)
    assert not oracle.views


def test_diffusers_own_classes_paint_save_and_load(tmp_path):
    def texture(pipe, prompt="red", seed=0):
        mesh = pipe(flat(), prompt, generator=torch.Generator().manual_seed(seed), **QUICK).meshes[0]
        return mesh.visual.material.baseColorTexture.tobytes()

    pipe = Text2TexPipeline(tiny_painter())
    first = texture(pipe)
    assert texture(pipe, seed=1) != first != texture(pipe, "blue")

    pipe.save_pretrained(tmp_path)
    assert texture(Text2TexPipeline.from_pretrained(tmp_path).to("cpu")) == first
    assert texture(Text2TexPipeline.from_pretrained(tmp_path, controlnet=tmp_path / "controlnet")) == first
    with pytest.raises(OSError, match="Can't load the painter"):
        Text2TexPipeline.from_pretrained(tmp_path / "vae")
