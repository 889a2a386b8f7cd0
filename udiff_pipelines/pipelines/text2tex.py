"""Text2Tex (Chen et al., 2023): a depth-guided inpainting model paints a mesh, one view at a time."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Self

import numpy as np
import torch
import trimesh
from diffusers import DiffusionPipeline
from diffusers.utils import BaseOutput
from PIL import Image

from ..images import Photo, load_photo
from ..texturing.views import LATENT_PIXELS, PRESET_VIEWS, REFINING_VIEWS, Sight, View, ViewTexture

DEFAULT_PAINTER = "stable-diffusion-v1-5/stable-diffusion-inpainting"
DEFAULT_CONTROLNET = "lllyasviel/control_v11f1p_sd15_depth"

LEAST_UPDATE_SHARE = 0.05
LEAST_NEW_SHARE = 0.001  # Specks aren't worth a run of the painter. They take their neighbours' colours in the end.
MAX_IMAGE_SIZE = 2048


@dataclass
class Text2TexPipelineOutput(BaseOutput):
    """The painted mesh, as a list of one, and the prompt that it was painted from."""

    meshes: list[trimesh.Trimesh]
    prompt: str | None = None


class Text2TexPipeline(DiffusionPipeline):
    """Paints a mesh from ten preset views, and then refines it from the views that have the most to improve.

    Args:
        painter: A `StableDiffusionControlNetInpaintPipeline` with a depth ControlNet, or anything called like one.
    """

    def __init__(self, painter: Any) -> None:
        super().__init__()
        self.register_modules(painter=painter)

    @classmethod
    def from_pretrained(
        cls, name: str | os.PathLike[str] = DEFAULT_PAINTER, controlnet: Any = None, **options: Any
    ) -> Self:
        """Load a Stable Diffusion inpainting model, by Hub id or folder, with diffusers' usual options.

        `controlnet` is a depth ControlNet, or its id or folder. By default it is the model's own, if it was saved
        with one, and otherwise the one for Stable Diffusion 1.5.
        """
        from diffusers import ControlNetModel, StableDiffusionControlNetInpaintPipeline

        options = {"use_safetensors": True} | options
        hub = {key: options[key] for key in ("cache_dir", "local_files_only", "token") if key in options}
        if name == DEFAULT_PAINTER:
            options.setdefault("variant", "fp16")  # Its other weights are pickles.
        try:
            if controlnet is None and "controlnet" not in cls.load_config(
                name, revision=options.get("revision"), **hub
            ):
                controlnet = DEFAULT_CONTROLNET
            if isinstance(controlnet, str | os.PathLike):
                shared = {key: options[key] for key in ("dtype", "torch_dtype", "use_safetensors") if key in options}
                controlnet = ControlNetModel.from_pretrained(controlnet, **hub, **shared)
            if controlnet is not None:
                options["controlnet"] = controlnet
            return cls(StableDiffusionControlNetInpaintPipeline.from_pretrained(name, **options))
        except OSError as error:
            raise OSError(
                f"Can't load the painter '{name}' and its depth ControlNet. Check their names and your connection, "
                f"or name local folders. {str(error).splitlines()[0]}"
            ) from error

    def save_pretrained(self, folder: str | os.PathLike[str], **options: Any) -> None:
        """Save the painter with its ControlNet."""
        self.painter.save_pretrained(os.fspath(folder), **options)

    def to(self, *args: Any, **options: Any) -> Self:
        self.painter.to(*args, **options)
        return self

    @property
    def device(self) -> torch.device:
        return self.painter.device

    @torch.no_grad()
    def __call__(
        self,
        mesh: trimesh.Trimesh,
        prompt: str | None = None,
        *,
        image: Photo | None = None,
        captioner: Callable[[Image.Image], str] | None = None,
        negative_prompt: str | None = None,
        num_inference_steps: int = 50,
        guidance_scale: float = 10.0,
        update_strength: float = 0.3,
        num_refinement_views: int = 20,
        image_size: int = 768,
        resolution: int = 1024,
        generator: torch.Generator | None = None,
        callback_on_view: Callable[[View], None] | None = None,
        return_dict: bool = True,
    ) -> Text2TexPipelineOutput | tuple[list[trimesh.Trimesh]]:
        """Paint a mesh, in any coordinates with +Y up and its front towards +Z.

        Args:
            prompt: What it should look like.
            image: A photo, whose caption is the prompt if none is given.
            captioner: Gives a photo's caption, as `udiff_pipelines.data.captioning.Captioner().describe` does.
            update_strength: How much of the painted picture is noised, where a better view paints it again.
            num_refinement_views: The most views to choose after the preset ones.
            image_size: The side of each view, in pixels.
            resolution: The side of the texture, in texels.
            callback_on_view: Called with each view before it is painted.
        """
        if not 0 < image_size <= MAX_IMAGE_SIZE or image_size % LATENT_PIXELS:
            raise ValueError(f"`image_size` must be a multiple of 8, up to {MAX_IMAGE_SIZE}, not {image_size}.")
        if not 0 <= num_refinement_views <= len(REFINING_VIEWS):
            raise ValueError(
                f"`num_refinement_views` must be from 0 to {len(REFINING_VIEWS)}, not {num_refinement_views}."
            )
        if not (0 < update_strength <= 1 <= num_inference_steps * update_strength):
            raise ValueError(
                f"`update_strength` must be at most 1, and leave at least one step: it is {update_strength} of "
                f"{num_inference_steps} steps."
            )
        if not (prompt and prompt.strip()) and (image is None or captioner is None):
            raise ValueError("Text2Tex needs a `prompt`, or else an `image` and a `captioner` to describe it.")
        texture = ViewTexture(mesh, resolution, image_size)
        if image is not None and captioner is not None and not (prompt and prompt.strip()):
            prompt = captioner(load_photo(image))
        options = {
            "negative_prompt": negative_prompt,
            "num_inference_steps": num_inference_steps,
            "guidance_scale": guidance_scale,
            "generator": generator,
        }

        # Each refining view is chosen only when those before it have been painted.
        views = chain(PRESET_VIEWS, islice(iter(texture.next_view, None), num_refinement_views))
        with self.progress_bar(total=len(PRESET_VIEWS) + num_refinement_views) as progress:
            for view in views:
                if callback_on_view is not None:
                    callback_on_view(view)
                sight, text = texture.look(view), f"the {view.name} view of {prompt}"
                if sight.new_share > LEAST_NEW_SHARE:
                    self._paint(texture, sight, new=True, prompt=text, strength=1.0, **options)
                # A view that was chosen for what it can update is not held to the threshold.
                if sight.update_share > (LEAST_UPDATE_SHARE if view in PRESET_VIEWS else 0):
                    self._paint(texture, sight, new=False, prompt=text, strength=update_strength, **options)
                progress.update()

        meshes = [texture.finish()]
        return Text2TexPipelineOutput(meshes, prompt) if return_dict else (meshes,)

    def _paint(self, texture: ViewTexture, sight: Sight, new: bool, **options: Any) -> None:
        """Inpaint one region of a view, and copy it onto the texture."""
        painted = self.painter(
            image=texture.render(sight),
            mask_image=Image.fromarray((sight.new if new else sight.update) * np.uint8(255)),
            control_image=sight.depth,
            height=texture.size,
            width=texture.size,
            **options,
        )
        # A safety checker blacks out what it refuses.
        if not any(getattr(painted, "nsfw_content_detected", None) or []):
            texture.bake(sight, painted.images[0], new)
