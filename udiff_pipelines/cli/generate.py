import secrets
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

BATCH_SIZE = 8
Corners = tuple[float, float, float, float, float, float]


def generate(
    prompt: Annotated[str | None, Argument(help="What to make, and how it should look.")] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="GLB, OBJ, PLY or STL. Several are numbered.", show_default="PROMPT-SEED.glb"),
    ] = None,
    count: Annotated[int, Option("--count", "-n", min=1, max=100_000, help="How many shapes.")] = 1,
    seed: Annotated[int | None, Option(min=0, max=2**62, help="The first shape's seed. The next adds one.")] = None,
    preview: Annotated[bool, Option("--preview", help="Also write a PNG beside each mesh.")] = False,
    checkpoint: Annotated[
        str, Option("--checkpoint", "-c", help="A bundled name, a folder or a Hub id.")
    ] = "udiff-garments",
    image: Annotated[Path | None, Option(help="A photo of the thing to make.")] = None,
    category: Annotated[str | None, Option(help="One of the checkpoint's categories.")] = None,
    negative_prompt: Annotated[str | None, Option(help="What the shape should not be.")] = None,
    partial: Annotated[Path | None, Option(help="A mesh or point cloud to complete, in the unit frame.")] = None,
    partial_bounds: Annotated[
        Corners | None,
        Option(metavar="X0 Y0 Z0 X1 Y1 Z1", help="The box that the whole should fill, for a scan in its own units."),
    ] = None,
    mesh: Annotated[Path | None, Option(help="A mesh to make variations of.")] = None,
    strength: Annotated[float, Option(min=0, max=1, help="How far variations may stray.")] = 0.5,
    steps: Annotated[int | None, Option(min=1, help="Denoising steps.")] = None,
    guidance_scale: Annotated[float | None, Option(min=0, help="The prompt's weight.")] = None,
    image_guidance_scale: Annotated[float | None, Option(min=0, help="The photo's weight.")] = None,
    category_guidance_scale: Annotated[float | None, Option(min=0, help="The category's weight.")] = None,
    partial_guidance_scale: Annotated[float, Option(min=0, help="The partial shape's weight.")] = 1.0,
    texture: Annotated[bool, Option(help="Paint the mesh.")] = True,
    height: Annotated[float | None, Option(help="The mesh's height in metres.")] = None,
    max_faces: Annotated[int | None, Option(help="The most triangles that a mesh may have.")] = None,
    encoder: Annotated[str | None, Option(help="A local copy of the checkpoint's text encoder.")] = None,
    device: Annotated[str | None, Option(help="cpu or cuda, for example. By default, a GPU if there is one.")] = None,
) -> None:
    """Make a textured mesh from a prompt, a photo, a category or a partial shape."""
    from ..geometry.files import check_mesh_path, file_stem, load_shape
    from .output import check_output, unused, write_output

    seed = secrets.randbelow(2**31) if seed is None else seed

    def path_of(number: int) -> Path:
        if output is None:
            return unused(Path(f"{file_stem(prompt or category, seed + number)}.glb"))
        return output if count == 1 else output.with_stem(f"{output.stem}-{number + 1:0{len(str(count))}}")

    check_output(output or path_of(0), preview and count == 1, image)
    if image is not None and not image.is_file():
        raise FileNotFoundError(f"There is no file {image}.")
    part, original = (None if path is None else load_shape(path, appearance=False) for path in (partial, mesh))
    if output and original is not None:
        check_mesh_path(output, original.bounds)
    if output and partial_bounds:
        check_mesh_path(output, [partial_bounds[:3], partial_bounds[3:]])
    print("Loading the model. The first run also downloads the text encoder and compiles kernels.", file=sys.stderr)

    import torch

    from ..data.workers import Ranks
    from .loading import load_pipeline

    # Under `accelerate launch`, each process makes its own share of the shapes.
    share = Ranks().share(range(count))
    pipe = load_pipeline(checkpoint, device, encoder)
    print(f"Generating on {pipe.device}.", file=sys.stderr)
    for start in range(0, len(share), BATCH_SIZE):
        numbers = share[start : start + BATCH_SIZE]
        shapes = pipe(
            prompt,
            image,
            category,
            part,
            partial_bounds=partial_bounds,
            mesh=original,
            strength=strength,
            negative_prompt=negative_prompt,
            num_shapes_per_prompt=len(numbers),
            num_inference_steps=steps,
            guidance_scale=guidance_scale,
            image_guidance_scale=image_guidance_scale,
            category_guidance_scale=category_guidance_scale,
            partial_guidance_scale=partial_guidance_scale,
            generator=[torch.Generator().manual_seed(seed + number) for number in numbers],
            texture=texture,
            height=height,
            max_faces=max_faces,
        )[0]
        for number, shape in zip(numbers, shapes, strict=True):
            write_output(shape, path_of(number), preview, seed + number)
