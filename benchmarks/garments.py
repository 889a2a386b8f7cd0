"""Score a garment checkpoint. Each command is one part of the model card's table.

REAL is a folder of real garments, +Y up unless their names start with --z-up. The prompts' labels are model-labelled.
"""

import csv
import time
from functools import cache
from pathlib import Path

import numpy as np
import torch
import typer
from unit_clouds import clouds

from udiff_pipelines import UDiFFPipeline, generation_metrics, to_unit_frame
from udiff_pipelines.data.convert import axes_rotation
from udiff_pipelines.data.garments.captions import caption_pool
from udiff_pipelines.data.garments.style import openings
from udiff_pipelines.evaluation.garments import mean_absolute_curvature, measurable, measure_style
from udiff_pipelines.evaluation.generation import total_mutual_difference, unidirectional_hausdorff
from udiff_pipelines.evaluation.sources import stored_shapes
from udiff_pipelines.geometry.preview import contact_sheet
from udiff_pipelines.geometry.sampling import surface_points
from udiff_pipelines.geometry.topology import mesh_topology

app = typer.Typer(help=__doc__, rich_markup_mode=None)
options = {}
rng = np.random.default_rng(0)


@app.callback()
def configure(checkpoint: str = "udiff-garments", z_up: str = "clothfit", sheets: Path | None = None):
    options.update(checkpoint=checkpoint, z_up=z_up, sheets=sheets)


@cache
def pipeline():
    pipe = UDiFFPipeline.from_pretrained(options["checkpoint"])
    pipe.set_progress_bar_config(disable=True)
    return pipe


def generate(*args, **kwargs):
    return pipeline()(*args, generator=torch.manual_seed(0), texture=False, **kwargs).meshes


def real_garments(folder):
    meshes = {name: load() for name, load in stored_shapes(folder).items()}
    for name, mesh in meshes.items():
        if name.startswith(options["z_up"]):
            mesh.vertices = mesh.vertices @ axes_rotation("+z").T
    return {name: to_unit_frame(mesh) for name, mesh in meshes.items()}


def draw(name, meshes, labels=None):
    if options["sheets"] and meshes:
        contact_sheet(meshes[:60], labels and labels[:60], 10, 180).save(options["sheets"] / f"{name}.png")


@app.command()
def prompts(seeds: int = 2):
    """Clean garments, and the traits asked for, on wordings that training never saw."""
    with Path(__file__).with_name("garment_prompts.csv").open() as file:
        rows = [{name: value for name, value in row.items() if value} for row in csv.DictReader(file)]
    seen = {caption.text.lower() for captions in caption_pool().values() for caption in captions}
    if repeats := [row["prompt"] for row in rows if row["prompt"].lower() in seen]:
        raise ValueError(f"Training saw: {repeats}")
    meshes = generate([row["prompt"] for row in rows], num_shapes_per_prompt=seeds)
    hits, misses = {name: [] for name in ("clean", "kind", "sleeves", "length", "cut")}, {}
    for index, mesh in enumerate(meshes):
        asked, found, topology = rows[index // seeds], measure_style(mesh), mesh_topology(mesh)
        results = {trait: found.get(trait) == value for trait, value in measurable(asked).items()}
        may_be_strapless = asked["kind"] in ("dress", "top")
        results["clean"] = topology.is_clean(openings((found if may_be_strapless else {}) | asked))
        for name, hit in results.items():
            hits[name].append(hit)
        if wrong := [found.get(name, f"{topology.loops} loops") for name, hit in results.items() if not hit]:
            misses[index] = f"{'+'.join(wrong)}: {asked['prompt']}"
    for name, values in hits.items():
        print(f"{name}: {np.mean(values):.1%} of {len(values)}")
    draw("misses", [meshes[index] for index in misses], list(misses.values()))


@app.command()
def unconditional(real: Path, count: int = 200):
    """MMD and COV against real garments."""
    meshes = generate(num_shapes_per_prompt=count)
    scores = generation_metrics(clouds(meshes, rng), clouds(real_garments(real).values(), rng), ["cd"])
    print(f"MMD-CD {scores['mmd_cd']:.2e}, COV {scores['cov_cd']:.1%}")
    draw("unconditional", meshes)


@app.command()
def drape(real: Path, count: int = 10):
    """The curvature of flared and pleated skirts, beside that of real ones after the same codec."""
    pipe = pipeline()
    skirts = [mesh for name, mesh in real_garments(real).items() if "skirt" in name]
    skirts = [mesh for mesh in skirts if measure_style(mesh).get("cut") in ("flared", "pleated")]
    skirts = [pipe.extract_mesh(pipe.wavelet(pipe.wavelet.field_of(mesh)[None]).detach()) for mesh in skirts]
    reference = np.mean([mean_absolute_curvature(mesh) for mesh in skirts])
    for prompt in ("a skirt that flares out", "a skirt with lots of pleats"):
        meshes = generate(prompt, num_shapes_per_prompt=count)
        share = np.mean([mean_absolute_curvature(mesh) for mesh in meshes]) / reference
        print(f"'{prompt}': {share:.0%} of the {reference:.1f} of {len(skirts)} real skirts")
        skirts_shown = skirts + meshes
    draw("drape", skirts_shown)


@app.command()
def photos(folder: Path, seeds: int = 3):
    """What is made of each photo."""
    paths = sorted(folder.glob("*.jpg"))
    meshes = generate(image=paths, num_shapes_per_prompt=seeds)
    labels = [
        f"{paths[index // seeds].stem}: {' '.join(measure_style(mesh).values())}" for index, mesh in enumerate(meshes)
    ]
    print(*labels, sep="\n")
    draw("photos", meshes, labels)


@app.command()
def completion(real: Path, every: int = 8):
    """Ten completions each of the upper and lower halves of real garments."""
    scores, shown = [], []
    for mesh in list(real_garments(real).values())[::every]:
        points = surface_points(mesh, 20_000, rng)
        for side in (1, -1):
            half = points[side * points[:, 1] > 0][:2048]
            meshes = generate(partial=half, num_shapes_per_prompt=10)
            topologies = [mesh_topology(mesh) for mesh in meshes]
            completions = np.stack([surface_points(mesh, 2048, rng) for mesh in meshes])  # In the part's own frame.
            whole = np.mean([found.pieces == 1 and found.manifold and found.loops <= 6 for found in topologies])
            scores.append((unidirectional_hausdorff(half, completions), total_mutual_difference(completions), whole))
            shown += [mesh.submesh([side * mesh.triangles_center[:, 1] > 0], repair=False)[0], *meshes[:4]]
    uhd, tmd, whole = np.mean(scores, axis=0)
    print(f"{len(scores)} halves: UHD {uhd:.3f} (median {np.median(scores, axis=0)[0]:.3f}), TMD {tmd:.4f}")
    print(f"One manifold piece with at most 6 openings: {whole:.1%}")
    draw("completion", shown)


@app.command()
def gallery():
    """The README's picture: the first seed of each prompt."""
    texts = [
        "a camouflage slip dress",
        "A short-sleeved dress in spiderman style",
        "A Batman upper with long sleeves",
        "A superman pant",
        "a floral sleeveless midi dress",
        "a red tartan A-line skirt",
        "a sailor's striped t-shirt",
        "wide-leg denim jeans",
        "a leopard print pencil skirt",
        "tie-dye shorts",
        "a yellow polka dot camisole",
        "a sleeveless green jumpsuit",
    ]
    meshes = pipeline()(texts, generator=torch.manual_seed(0)).meshes
    contact_sheet(meshes, texts, 6, 260).save(Path(__file__).parents[1] / "docs" / "images" / "gallery.jpg", quality=88)


@app.command()
def speed():
    """Warm seconds from a prompt to a mesh, and the machine's float32 matrix rate."""

    def seconds(job):
        times = []
        for _ in range(6):
            start = time.perf_counter()
            job()
            times.append(time.perf_counter() - start)
        return np.median(times[1:])

    matrix, pipe, prompt = torch.rand(2048, 2048), pipeline(), "a striped flared dress with short sleeves"
    print(f"{2 * 2048**3 / seconds(lambda: matrix @ matrix) / 1e9:.0f} GFLOP/s on {torch.get_num_threads()} threads")
    print(f"Untextured mesh: {seconds(lambda: pipe(prompt, texture=False)):.2f} s")
    print(f"Textured GLB: {seconds(lambda: pipe(prompt).meshes[0].export(file_type='glb')):.2f} s")


if __name__ == "__main__":
    app()
