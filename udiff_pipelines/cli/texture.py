"""`udiff texture`."""

import secrets
import sys
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from PIL import Image

    from ..pipelines.text2tex import Text2TexPipeline


class Painter(StrEnum):
    FABRIC = "fabric"
    TEXT2TEX = "text2tex"


def texture(
    mesh: Annotated[Path, Argument(help="A GLB, glTF, OBJ, PLY, STL or OFF file, with +Y up and its front to +Z.")],
    prompt: Annotated[str | None, Argument(help="How it should look.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A GLB, OBJ, PLY or STL file. By default, MESH-textured.glb.")
    ] = None,
    image: Annotated[Path | None, Option(help="A photo of a garment to take the look from.")] = None,
    seed: Annotated[int | None, Option(min=0, max=2**62, help="Repeats an earlier result.")] = None,
    painter: Annotated[Painter, Option(help="The built-in painter, or Stable Diffusion.")] = Painter.FABRIC,
    fabric: Annotated[
        bool | None, Option(help="Prints and weaves, or natural colours. By default, guessed.", show_default=False)
    ] = None,
    resolution: Annotated[int, Option(min=64, max=4096, help="The texture's width, in texels.")] = 1024,
    max_faces: Annotated[int | None, Option(min=4, help="The most triangles that the mesh may have.")] = None,
    preview: Annotated[bool, Option("--preview", help="Also write a PNG beside the mesh.")] = False,
    encoder: Annotated[str | None, Option(help="The CLIP or SigLIP model that matches unknown words.")] = None,
    model: Annotated[str | None, Option(help="Text2Tex: the inpainting model, as a Hub id or a folder.")] = None,
    controlnet: Annotated[str | None, Option(help="Text2Tex: its depth ControlNet.")] = None,
    captioner: Annotated[str | None, Option(help="Text2Tex: the model that describes a photo.")] = None,
    steps: Annotated[int, Option(min=4, help="Text2Tex: denoising steps for each view.")] = 50,
    refinements: Annotated[int, Option(min=0, max=36, help="Text2Tex: views after the first ten.")] = 20,
    view_size: Annotated[int, Option(min=8, max=2048, help="Text2Tex: the side of a view, in pixels.")] = 768,
    device: Annotated[str | None, Option(help="Text2Tex: cpu or cuda. By default, a GPU if there is one.")] = None,
) -> None:
    """Paint any mesh from a prompt or a photo."""
    from ..geometry.files import check_mesh_path, load_mesh
    from ..geometry.remesh import remesh
    from ..images import load_photo
    from ..texturing.fabric import FabricPainter, seems_fabric
    from .output import check_output, unused, write_output

    output = output or unused(mesh.with_name(f"{mesh.stem}-textured.glb"))
    check_output(output, preview, image)
    if painter is Painter.TEXT2TEX and not (prompt or image):
        raise ValueError("Text2Tex needs a prompt, or a photo with --image.")
    if painter is Painter.FABRIC and (model or controlnet or captioner):
        raise ValueError("--model, --controlnet and --captioner are for --painter text2tex.")
    photo = None if image is None else load_photo(image)
    surface = load_mesh(mesh, appearance=False)
    check_mesh_path(output, surface.bounds)
    if max_faces is not None and len(surface.faces) > max_faces:
        surface = remesh(surface, max_faces=max_faces)
    seed = secrets.randbelow(2**31) if seed is None else seed

    if painter is Painter.FABRIC:
        fabric = seems_fabric(surface, prompt) if fabric is None else fabric
        brush = FabricPainter(_LazyEncoder(encoder), resolution)
        painted = brush.paint(surface, prompt, image=photo, seed=seed, fabric=fabric)
    else:
        import torch

        pipe = _load_text2tex(model, controlnet, device)
        (painted,) = pipe(
            surface,
            prompt,
            image=photo,
            captioner=lambda photo: _caption(photo, captioner, device),
            num_inference_steps=steps,
            num_refinement_views=refinements,
            image_size=view_size,
            resolution=resolution,
            generator=torch.Generator().manual_seed(seed),
        )[0]

    write_output(painted, output, preview, seed)


class _LazyEncoder:
    """Importing transformers takes seconds, and a prompt that names its look never needs it."""

    def __init__(self, name: str | None) -> None:
        self._name = name

    @cached_property
    def _encoder(self) -> Any:
        print("Loading the text encoder, which the first run downloads.", file=sys.stderr)
        from ..models.encoder import DEFAULT_ENCODER, Encoder

        return Encoder(self._name or DEFAULT_ENCODER)

    @property
    def name(self) -> str:
        return self._encoder.name

    def embed_texts(self, texts: Sequence[str]) -> Any:
        return self._encoder.embed_texts(texts)


def _load_text2tex(model: str | None, controlnet: str | None, device: str | None) -> Text2TexPipeline:
    import torch

    from ..pipelines.text2tex import DEFAULT_PAINTER, Text2TexPipeline
    from .loading import choose_device

    device = choose_device(device)
    advice = " Stable Diffusion takes hours without a GPU." if device == "cpu" else ""
    print(f"Loading the painter, to run on {device}.{advice}", file=sys.stderr)
    dtype = torch.float32 if device == "cpu" else torch.float16
    pipe = Text2TexPipeline.from_pretrained(model or DEFAULT_PAINTER, controlnet, dtype=dtype).to(device)
    pipe.painter.set_progress_bar_config(leave=False)
    return pipe


def _caption(photo: Image.Image, captioner: str | None, device: str | None) -> str:
    from ..data.captioning import DEFAULT_CAPTIONER, Captioner, tidy_caption
    from ..texturing.photo import with_colour

    model = Captioner(captioner or DEFAULT_CAPTIONER, device)
    caption = with_colour(
        tidy_caption(model.describe(photo, "object, with its colours and pattern,"), coloured=True), photo
    )
    print(f"The photo's caption: {caption}", file=sys.stderr)
    return caption
