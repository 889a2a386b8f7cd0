"""From a prompt, photo, category or partial shape to a textured open surface."""

import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
import trimesh
from diffusers import SchedulerMixin
from diffusers.utils import BaseOutput
from diffusers.utils.torch_utils import randn_tensor
from numpy.typing import ArrayLike

from ..geometry.frame import Shape
from ..geometry.meshing import udf_to_mesh
from ..geometry.remesh import remesh
from ..geometry.sampling import surface_points
from ..geometry.splat import SURFACE_POINTS, splat_points
from ..images import Photo
from ..models.caption_bank import CaptionBank
from ..models.codec import UDFCodec
from ..models.encoder import DEFAULT_ENCODER, Encoder
from ..models.fine_predictor import UDiFFFinePredictor
from ..models.sheet_predictor import UDiFFSheetPredictor
from ..models.unet import UDiFFUNet3DConditionModel
from ..models.wavelet import WaveletUDFTransform
from ..texturing.fabric import FabricPainter
from .card import write_card
from .guidance import Guidance
from .inputs import MAX_SHAPES, Request, ShapeLike, check_number, draw_seeds, make_requests
from .schedule import from_clean, signal_share, start_sampling, to_clean
from .storage import FORMAT_VERSION, StoredPipeline

logger = logging.getLogger(__name__)

OUTPUT_TYPES = ("mesh", "udf", "latent")
MAX_FIELD_BYTES = 8 * 2**30
EDGE_LENGTH = 0.014
# A prompt whose cosine to every prototype is below this gets a note. Garments score about 0.5, and others 0.25.
FAMILIAR = 0.3

StepCallback = Callable[[Any, int, torch.Tensor, dict[str, torch.Tensor]], dict[str, torch.Tensor] | None]


@dataclass
class UDiFFPipelineOutput(BaseOutput):
    """`meshes` is a list of meshes, or for the other output types one batch of fields or latents."""

    meshes: list[trimesh.Trimesh] | torch.Tensor


class UDiFFPipeline(StoredPipeline):
    """Generates surfaces by diffusion over the coarse coefficients of their unsigned distance fields.

    Args:
        unet: The denoiser of coarse volumes.
        wavelet: The codec between fields and coefficients: a `WaveletUDFTransform` or a `UDFAutoencoder`.
        scheduler: A diffusers scheduler, such as DDPM, DDIM or DPM-Solver.
        fine_predictor: Supplies the fine coefficients. Without it they are zero.
        caption_bank: Turns embeddings into the UNet's conditions. Without it the model takes none.
        encoder_id: The CLIP or SigLIP model, by Hub id or folder. It loads when a text or photo first needs it.
        num_inference_steps, guidance_scale: This checkpoint's defaults.
        fabric: Whether the shapes are made of cloth, and so are painted with prints and weaves.
        sheet_predictor: Stands in for the fine predictor, and mends what the denoiser tore or doubled.
    """

    _optional_components: ClassVar[list[str]] = ["fine_predictor", "caption_bank", "sheet_predictor"]

    def __init__(
        self,
        unet: UDiFFUNet3DConditionModel,
        wavelet: UDFCodec,
        scheduler: SchedulerMixin,
        fine_predictor: UDiFFFinePredictor | None = None,
        caption_bank: CaptionBank | None = None,
        encoder_id: str = DEFAULT_ENCODER,
        num_inference_steps: int = 12,
        guidance_scale: float = 2.5,
        fabric: bool = True,
        format_version: int = FORMAT_VERSION,
        sheet_predictor: UDiFFSheetPredictor | None = None,
    ) -> None:
        super().__init__()
        self.register_modules(
            unet=unet,
            wavelet=wavelet,
            scheduler=scheduler,
            fine_predictor=fine_predictor,
            caption_bank=caption_bank,
            sheet_predictor=sheet_predictor,
        )
        self.register_to_config(
            encoder_id=str(encoder_id),
            num_inference_steps=num_inference_steps,
            guidance_scale=guidance_scale,
            fabric=fabric,
            format_version=format_version,
        )
        self.encoder = Encoder(str(encoder_id))
        self.painter = FabricPainter(self.encoder)

    @torch.no_grad()
    def __call__(
        self,
        prompt: str | list[str] | None = None,
        image: Photo | list[Photo] | None = None,
        category: str | list[str] | None = None,
        partial: ShapeLike | list[ShapeLike] | None = None,
        *,
        partial_bounds: ArrayLike | None = None,
        mesh: ShapeLike | list[ShapeLike] | None = None,
        strength: float = 0.5,
        negative_prompt: str | list[str] | None = None,
        num_shapes_per_prompt: int = 1,
        num_inference_steps: int | None = None,
        guidance_scale: float | None = None,
        image_guidance_scale: float | None = None,
        category_guidance_scale: float | None = None,
        partial_guidance_scale: float = 1.0,
        generator: torch.Generator | list[torch.Generator] | None = None,
        latents: torch.Tensor | None = None,
        prompt_embeds: torch.Tensor | None = None,
        texture: bool = True,
        height: float | None = None,
        max_faces: int | None = None,
        batch_size: int = 8,
        output_type: str = "mesh",
        callback_on_step_end: StepCallback | None = None,
        return_dict: bool = True,
    ) -> UDiFFPipelineOutput | tuple[list[trimesh.Trimesh] | torch.Tensor]:
        """Generate shapes from any mix of conditions, or none. Each condition is one value, or a list for a batch.

        Args:
            prompt: Describes the shape and its look.
            image: A photo of the shape to make, as a PIL image or a path.
            category: One of `pipe.categories`.
            partial: A part of the shape to complete: a mesh, an (N, 3) array or a path. It is in the unit frame,
                unless `partial_bounds` is given.
            partial_bounds: Two corners of the box that the whole should fill, in the coordinates of `partial`.
                Results come back in those coordinates.
            mesh: A shape to make variations of. Results come back in its coordinates.
            strength: How far variations may stray from `mesh`, from 0 to 1.
            negative_prompt: What the shape should not be.
            guidance_scale: The weight of the prompt: 0 ignores it, and 1 follows it without emphasis.
            image_guidance_scale, category_guidance_scale, partial_guidance_scale: The other conditions' weights.
            generator: One for all shapes, or one each.
            latents: The (shapes, *pipe.wavelet.coarse_shape) noise to start from.
            prompt_embeds: What `encode_prompt` gives, in place of encoding `prompt`.
            texture: Whether to paint the meshes.
            height: The meshes' height, in metres. By default they are in the unit frame.
            max_faces: The most triangles that a mesh may have.
            batch_size: How many shapes go through the networks at once. It bounds memory, and doesn't change shapes.
            output_type: "mesh", "udf" or "latent".
            callback_on_step_end: Called as `(pipe, step, timestep, {"latents": latents})`. It may return new latents
                in the same form.
        """
        embeds = None if prompt_embeds is None else self._checked_embeds(prompt_embeds)
        requests = make_requests(
            None if embeds is None else len(embeds),
            partial_bounds,
            prompt=prompt,
            negative_prompt=negative_prompt,
            category=category,
            image=image,
            partial=partial,
            mesh=mesh,
        )
        steps = self.config.num_inference_steps if num_inference_steps is None else num_inference_steps
        given = {
            "guidance_scale": guidance_scale,
            "image_guidance_scale": image_guidance_scale,
            "category_guidance_scale": category_guidance_scale,
            "partial_guidance_scale": partial_guidance_scale,
        }
        scales = {name: self.config.guidance_scale if scale is None else scale for name, scale in given.items()}
        for name, scale in scales.items():
            check_number(name, scale, 0.0, 100)
        check_number("num_shapes_per_prompt", num_shapes_per_prompt, 1, MAX_SHAPES // len(requests))
        check_number("num_inference_steps", steps, 1, self.scheduler.config.num_train_timesteps)
        check_number("strength", strength, 0.0, 1)
        check_number("batch_size", batch_size, 1)
        count = len(requests) * num_shapes_per_prompt
        self._check_request(requests[0], count, latents, output_type, height, max_faces)
        seeds = draw_seeds(generator, count)

        paints = texture and output_type == "mesh"
        if embeds is None and (self.caption_bank is not None or paints) and any(item.prompt for item in requests):
            embeds = self.encode_prompt([request.prompt for request in requests])

        results: list[Any] = []
        for shapes in torch.arange(count).split(batch_size):
            asked, rows = (shapes // num_shapes_per_prompt).unique(return_inverse=True)
            batch = [requests[index] for index in asked]
            guidance = self.prepare_guidance(batch, None if embeds is None else embeds[asked], **scales).select(rows)
            originals = None if mesh is None else self.encode_shapes([request.mesh for request in batch])[rows]
            generators = [torch.Generator().manual_seed(seeds[index]) for index in shapes]
            noise = None if latents is None else latents[shapes]
            clean = self.denoise(guidance, steps, generators, noise, originals, strength, callback_on_step_end)
            if output_type == "latent":
                results.extend(clean)
                continue

            for index, row, udf in zip(shapes, rows, map(self.decode_latents, clean.split(1)), strict=True):
                if output_type == "udf":
                    results.extend(udf)
                    continue
                request, surface = batch[row], self.extract_mesh(udf, max_faces)
                if paints:
                    surface = self.paint(surface, request, None if embeds is None else embeds[asked[row]], seeds[index])
                if request.frame is not None:
                    surface.vertices = request.frame.from_unit(surface.vertices)
                results.append(surface if height is None else surface.apply_scale(height / surface.extents[1]))

        output = results if output_type == "mesh" else torch.stack(results)
        return UDiFFPipelineOutput(output) if return_dict else (output,)

    @property
    def categories(self) -> list[str]:
        return [] if self.caption_bank is None else list(self.caption_bank.config.categories)

    def encode_prompt(self, prompt: str | Sequence[str]) -> torch.Tensor:
        """The encoder's (N, D) embeddings of the prompts. A blank prompt gives zeros."""
        prompts = [prompt] if isinstance(prompt, str) else list(prompt)
        distinct = {text: row for row, text in enumerate(dict.fromkeys(prompts))}
        embeds = self.encoder.embed_texts(list(distinct), self.device)
        embeds[[row for text, row in distinct.items() if not text.strip()]] = 0
        return embeds[[distinct[text] for text in prompts]]

    @torch.no_grad()
    def encode_shapes(self, shapes: Sequence[Shape]) -> torch.Tensor:
        """The latents of meshes or point clouds in the unit frame."""
        coarse = [self.wavelet.encode(self.wavelet.field_of(shape)[None].to(self.device))[0] for shape in shapes]
        return self.unet.standardise(torch.cat(coarse))

    def prepare_guidance(
        self, requests: Sequence[Request], prompt_embeds: torch.Tensor | None, **scales: float
    ) -> Guidance:
        """Turn requests into the UNet's conditions. `scales` are the four weights that `__call__` takes."""
        bank, first = self.caption_bank, requests[0]
        conditions, negative, partial, ceiling = [], None, None, None
        if prompt_embeds is not None and bank is not None:
            conditions.append((scales["guidance_scale"], bank.from_texts(prompt_embeds)))
            self._note_unfamiliar(requests, conditions[0][1])
        if first.category is not None:
            named = bank.from_categories([request.category for request in requests])
            conditions.append((scales["category_guidance_scale"], named))
        if first.image is not None:
            photos = self.encoder.embed_images([item.image for item in requests if item.image], self.device)
            conditions.append((scales["image_guidance_scale"], bank.from_images(photos)))
        if any(request.negative_prompt for request in requests):
            negative = bank.from_texts(self.encode_prompt([request.negative_prompt for request in requests]))
            conditions = conditions or [(scales["guidance_scale"], torch.zeros_like(negative))]
        if first.partial is not None:
            parts = [request.partial for request in requests]
            points = [surface_points(part, SURFACE_POINTS // 2, np.random.default_rng(0)) for part in parts]
            volumes = [
                splat_points(cloud, self.unet.config.sample_size, self.wavelet.config.resolution) for cloud in points
            ]
            partial = torch.from_numpy(np.stack(volumes))[:, None] / 255
            if isinstance(self.wavelet, WaveletUDFTransform) and scales["partial_guidance_scale"]:
                ceiling = self.encode_shapes(parts)
        return Guidance(conditions, negative, partial, scales["partial_guidance_scale"], ceiling)

    @torch.no_grad()
    def denoise(
        self,
        guidance: Guidance,
        num_inference_steps: int,
        generators: list[torch.Generator],
        noise: torch.Tensor | None = None,
        originals: torch.Tensor | None = None,
        strength: float = 1.0,
        callback_on_step_end: StepCallback | None = None,
    ) -> torch.Tensor:
        """Turn noise into latents, one for each generator. With `originals`, start from them, noised by `strength`."""
        scheduler = start_sampling(self.scheduler, num_inference_steps, self.device)
        timesteps, kind = scheduler.timesteps, scheduler.config.prediction_type
        if noise is None:
            noise = randn_tensor((len(generators), *self.wavelet.coarse_shape), generators, dtype=torch.float32)
        noise = noise.to(self.device, torch.float32)
        latents = noise * scheduler.init_noise_sigma
        if originals is not None:
            timesteps = timesteps[len(timesteps) - round(strength * len(timesteps)) :]
            if not len(timesteps):
                return originals
            latents = scheduler.add_noise(originals, noise, timesteps[:1])
        elif self.caption_bank is not None:
            guidance = guidance.or_else(self.caption_bank.from_noise(noise))
        takes_generator = "generator" in inspect.signature(scheduler.step).parameters
        step_options = {"generator": generators} if takes_generator else {}

        for step, timestep in enumerate(self.progress_bar(timesteps)):
            noisy, signal = scheduler.scale_model_input(latents, timestep), signal_share(scheduler, timestep)
            prediction = guidance.predict(self.unet, noisy, timestep, float(signal))
            if guidance.ceiling is not None:
                clean = to_clean(prediction, noisy, signal, kind).minimum(guidance.ceiling)
                prediction = from_clean(clean, noisy, signal, kind)
            latents = scheduler.step(prediction, timestep, latents, **step_options).prev_sample
            if callback_on_step_end is not None:
                changes = callback_on_step_end(self, step, timestep, {"latents": latents}) or {}
                latents = changes.get("latents", latents)
        return latents

    @torch.no_grad()
    def decode_latents(self, latents: torch.Tensor) -> torch.Tensor:
        """The (B, 1, R, R, R) distance fields of latents."""
        coarse = self.unet.unstandardise(latents.to(self.device, torch.float32))
        if self.sheet_predictor is not None:
            return self.sheet_predictor.decode(coarse, self.wavelet)
        fine = None if self.fine_predictor is None else self.fine_predictor(coarse.to(self.fine_predictor.dtype))
        return self.wavelet.decode(coarse, fine).clamp_(min=0)

    def extract_mesh(self, udf: torch.Tensor, max_faces: int | None = None) -> trimesh.Trimesh:
        """The surface of one field, in the unit frame, with even triangles."""
        return remesh(udf_to_mesh(udf.squeeze().float().cpu().numpy()), EDGE_LENGTH, max_faces)

    def paint(
        self, mesh: trimesh.Trimesh, request: Request | str, prompt_embeds: torch.Tensor | None = None, seed: int = 0
    ) -> trimesh.Trimesh:
        """The mesh with a texture that fits a prompt, or a request's prompt and photo."""
        request = Request(request) if isinstance(request, str) else request
        embedding = prompt_embeds.flatten().cpu() if prompt_embeds is not None and prompt_embeds.any() else None
        return self.painter.paint(
            mesh,
            request.prompt or (None if self.config.fabric else request.category),
            prompt_embedding=embedding,
            image=request.image,
            seed=seed,
            fabric=self.config.fabric,
        )

    def describe(self, **more_facts: object) -> str:
        conditions = ["text", "photo"] * (self.caption_bank is not None) + ["partial shape"] * self.unet.takes_partial
        facts = {
            "Conditions": ", ".join(conditions) or "none",
            "Categories": ", ".join(self.categories) or "none",
            "Encoder": self.config.encoder_id,
            "Codec": f"{type(self.wavelet).__name__}, on fields of {self.wavelet.config.resolution}^3",
            "Generator": f"{self.unet.num_parameters():,} parameters",
        }
        return write_card(facts | {name.replace("_", " ").capitalize(): value for name, value in more_facts.items()})

    def _checked_embeds(self, embeds: torch.Tensor) -> torch.Tensor:
        width = self.unet.config.encoder_hid_dim
        if not isinstance(embeds, torch.Tensor) or embeds.ndim != 2 or embeds.shape[1] != (width or embeds.shape[1]):
            raise ValueError(f"`prompt_embeds` must be a (prompts, {width}) tensor, as `encode_prompt` gives.")
        return embeds.float()

    def _check_request(
        self,
        request: Request,
        count: int,
        latents: torch.Tensor | None,
        output_type: str,
        height: float | None,
        max_faces: int | None,
    ) -> None:
        if output_type not in OUTPUT_TYPES:
            raise ValueError(f"`output_type` must be one of {', '.join(OUTPUT_TYPES)}, not {output_type!r}.")
        if output_type == "udf" and 4 * count * self.wavelet.config.resolution**3 > MAX_FIELD_BYTES:
            raise ValueError(f"{count} fields would take over 8 GB. Ask for latents, and decode them a few at a time.")
        if latents is not None and latents.shape != (shape := (count, *self.wavelet.coarse_shape)):
            raise ValueError(f"`latents` must have shape {shape}, not {tuple(latents.shape)}.")
        if max_faces is not None:
            check_number("max_faces", max_faces, 100)
        if height is not None:
            check_number("height", height, 1e-6)
            if request.frame is not None:
                raise ValueError("`height` can't be used with `mesh` or `partial_bounds`, which already set the size.")
        if request.partial is not None and not self.unet.takes_partial:
            raise ValueError("This checkpoint was not trained to complete partial shapes.")
        if self.caption_bank is None:
            if request.image is not None or request.category is not None or request.negative_prompt:
                raise ValueError("This checkpoint had no captions, so it takes no image, category or negative prompt.")
            if request.prompt:
                logger.warning("This checkpoint was trained without captions, so the prompt sets only the look.")

    def _note_unfamiliar(self, requests: Sequence[Request], conditions: torch.Tensor) -> None:
        for request, familiarity in zip(requests, self.caption_bank.familiarity(conditions), strict=True):
            if request.prompt and familiarity < FAMILIAR:
                known = ", ".join(self.categories[:20]) or "only the kinds of shape that it was trained on"
                logger.warning("%r is unlike this checkpoint's captions. It knows: %s.", request.prompt[:80], known)
