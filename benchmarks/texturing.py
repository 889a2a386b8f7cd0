"""Speed and quality of the two painters.

    python benchmarks/texturing.py FOLDER [-o SHEETS] [--parts speed,looks,text2tex]

FOLDER holds garment meshes with +Y up. Times are CPU seconds, after one earlier call.
"""

import argparse
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import trimesh
from PIL import Image

from udiff_pipelines.geometry.files import SHAPE_SUFFIXES, load_mesh
from udiff_pipelines.geometry.frame import to_unit_frame
from udiff_pipelines.geometry.preview import contact_sheet, render_preview
from udiff_pipelines.geometry.raster import rasterize, sample_image
from udiff_pipelines.geometry.remesh import remesh
from udiff_pipelines.texturing.fabric import FabricPainter

TIMED = ("camouflage", "tartan", "floral", "polka dots", "spiderman", "black lace", "denim", "tie-dye")
# Model-written, after the painter was finished. Don't tune the painter to them: write new ones if you do.
DESCRIBED = (
    "red and grey camouflage", "sand digital camouflage", "orange and brown tartan", "purple and white stripes",
    "black and yellow diagonal stripes", "charcoal pinstripe", "yellow with black polka dots", "sky blue gingham",
    "blue buffalo plaid", "red and black checkerboard", "navy with orange flowers", "pink with white daisies",
    "cream with green leaves", "green with white stars", "blue leopard print", "pink zebra print",
    "classic tiger stripes", "grey snakeskin", "light wash denim", "forest green cable-knit", "beige ribbed knit",
    "burgundy lace", "purple and yellow tie-dye", "pink to blue gradient", "green and white houndstooth",
    "navy and red argyle", "emerald sequin", "brown leather", "teal paisley", "coral and white chevron",
    "lavender with white hearts", "sapphire velvet", "green marble", "black with blue flames", "ivory satin",
    "red Fair Isle", "black and silver damask", "white with colourful paint splatter", "purple galaxy print",
    "red with white snowflakes",
)  # fmt: skip
ALLUDED = (
    "commando", "Edinburgh", "flower power", "Serengeti cat", "dairy farm", "Las Vegas showgirl", "heavy metal",
    "Bollywood", "Mexican fiesta", "Oslo winter", "gondolier", "little mermaid", "Cupid", "sorcerer", "court jester",
    "Amazon rainforest", "Versailles", "friendly neighbourhood hero", "convict", "tennis champion",
)  # fmt: skip


def cpu_seconds(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def with_faces(mesh, count):
    return remesh(mesh, np.sqrt(mesh.area / count / (np.sqrt(3) / 4)))


def speed(meshes, sheets):
    painter = FabricPainter()
    for prompt in TIMED:
        painter.paint(meshes[0], prompt)
    for count, chosen in ((15_000, meshes[:16]), (400_000, meshes[:4])):
        rows = []
        for index, mesh in enumerate(chosen):
            mesh = with_faces(mesh, count)
            seconds, painted = cpu_seconds(painter.paint, mesh, TIMED[index % len(TIMED)])
            rows.append((len(mesh.faces), seconds, cpu_seconds(painted.export, file_type="glb")[0]))
        faces, paint, export = np.median(rows, axis=0)
        worst = np.max(rows, axis=0)[1]
        print(f"{faces:,.0f} faces: unwrap and paint {paint:.2f} s (worst {worst:.2f}), export {export:.2f} s")


def looks(meshes, sheets):
    """The encoder, which also serves the painter, matches each render to one of its set's descriptions."""
    from udiff_pipelines.models.encoder import Encoder

    encoder = Encoder()
    painter = FabricPainter(encoder)
    for name, group in (("described", DESCRIBED), ("alluded", ALLUDED)):
        texts = [f"a {look} garment" for look in group]
        embeddings = encoder.embed_texts(texts)
        painted = [
            painter.paint(meshes[index % len(meshes)], text, prompt_embedding=embeddings[index], seed=index)
            for index, text in enumerate(texts)
        ]
        matches = (encoder.embed_images([render_preview(mesh, 448) for mesh in painted]) @ embeddings.T).argmax(1)
        misses = [f"{group[index]} -> {group[match]}" for index, match in enumerate(matches) if match != index]
        print(f"{len(group) - len(misses)} of {len(group)} {name} looks match their own words. Misses: {misses}")
        if sheets:
            contact_sheet(painted, group).save(sheets / f"{name}.png")


def text2tex(meshes, sheets):
    """Recover a painted garment from a painter that returns true views of it."""
    from udiff_pipelines.pipelines.text2tex import Text2TexPipeline

    pairs = []
    for mesh, prompt in zip(meshes[:4], TIMED, strict=False):
        truth = FabricPainter().paint(with_faces(mesh, 15_000), prompt)
        oracle = TrueViews(truth)
        pipe = Text2TexPipeline(oracle)
        pipe.set_progress_bar_config(disable=True)
        # Another resolution gives another layout, so that the texels don't line up with the true ones.
        seconds, output = cpu_seconds(pipe, truth, prompt, resolution=1280, callback_on_view=oracle.views.append)
        recovered = output.meshes[0]
        errors = [
            (view_of(truth, view, 700)[0] - view_of(recovered, view, 700)[0])[view_of(truth, view, 700)[1]]
            for view in oracle.views[:8]
        ]
        psnr = 10 * np.log10(255**2 / (np.concatenate(errors) ** 2).mean())
        print(
            f"{prompt}: {psnr:.1f} dB; {len(oracle.views)} views in {seconds - oracle.seconds:.1f} s, less the painter"
        )
        pairs += [truth, recovered]
    if sheets:
        contact_sheet(pairs, columns=4, size=500, azimuth=70).save(sheets / "text2tex.png")


class TrueViews:
    def __init__(self, mesh):
        self.mesh, self.views, self.seconds = mesh, [], 0.0

    def __call__(self, image, mask_image, height, **_):
        seconds, (pixels, _) = cpu_seconds(view_of, self.mesh, self.views[-1], height)
        self.seconds += seconds
        return SimpleNamespace(images=[Image.composite(Image.fromarray(pixels.astype(np.uint8)), image, mask_image)])


def view_of(mesh: trimesh.Trimesh, view, size):
    """The unlit (S, S, 3) view, and its (S, S) mask."""
    vertices = np.asarray(mesh.vertices)
    seen = rasterize(view.project(vertices, vertices, size), mesh.faces, size, size)
    pixels = np.full((size, size, 3), 255.0)
    texture = np.asarray(mesh.visual.material.baseColorTexture)
    pixels[seen.mask] = sample_image(texture, seen.interpolate(mesh.visual.uv, mesh.faces))
    return pixels, seen.mask


def main():
    parts = {part.__name__: part for part in (speed, looks, text2tex)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--sheets", type=Path, help="a folder for contact sheets")
    parser.add_argument("--parts", default=",".join(parts))
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.folder.rglob("*") if path.suffix.lower() in SHAPE_SUFFIXES)
    if not paths:
        parser.error(f"There are no meshes in {arguments.folder}.")
    meshes = [to_unit_frame(load_mesh(path, appearance=False)) for path in paths[: len(DESCRIBED)]]
    if arguments.sheets:
        arguments.sheets.mkdir(parents=True, exist_ok=True)
    for name in arguments.parts.split(","):
        parts[name](meshes, arguments.sheets)


if __name__ == "__main__":
    main()
