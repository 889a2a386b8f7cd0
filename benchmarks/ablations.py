"""Train small models at equal budgets and score them: the paper's Table III, three codecs, and closed shapes.

    OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 python benchmarks/ablations.py FOLDER [--only NAME] [--scale 1.0]

At a scale of 1, each model takes about 30 minutes of one core with bfloat16. The same command resumes.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import trimesh
import typer
from accelerate import Accelerator
from skimage.measure import marching_cubes
from torch.utils.flop_counter import FlopCounterMode
from unit_clouds import clouds

from udiff_pipelines import UDiFFUNet3DConditionModel, generation_metrics, udf_to_mesh
from udiff_pipelines.data.dataset import PreparedData
from udiff_pipelines.data.prepare import prepare
from udiff_pipelines.data.synthesis import synthesize
from udiff_pipelines.evaluation.surface import surface_error
from udiff_pipelines.geometry.meshing import NoSurfaceError
from udiff_pipelines.geometry.preview import contact_sheet
from udiff_pipelines.geometry.topology import mesh_topology
from udiff_pipelines.training.config import STAGES, TrainingConfig
from udiff_pipelines.training.run import train

SHAPES, SAMPLES = 1000, 100
SHARED = ["use_partials=false", "validation_steps=0", "generator={steps=3400, batch_size=16, ema_decay=0.995}"]
UNCONDITIONAL = "use_captions=false"
LATENT = [UNCONDITIONAL, "autoencoder.steps=2000"]  # As long as the wavelet and its fine predictor take.
# Each run's data, preset and overrides.
RUNS = {
    "learned-wavelet": ("garments", "compact", [UNCONDITIONAL]),
    "fixed-wavelet": ("garments", "compact", [UNCONDITIONAL, "wavelet.steps=0"]),
    "vq": ("garments", "sdfusion", LATENT),
    "continuous": ("garments", "sdfusion", [*LATENT, "autoencoder.model.num_vq_embeddings=0"]),
    "chairs": ("chairs", "compact", ["generator.steps=2500", "sheet.steps=1100"]),
}
# The component that a run is also scored without.
WITHOUT = {"learned-wavelet": "fine_predictor", "chairs": "sheet_predictor"}
CHAIRS = ("a stool", "a chair with a low back", "a chair with a high back", "an armchair")
rng = np.random.default_rng(0)


def chair(kind):
    """One closed surface round a union of boxes, each given by its middle and half of its sides."""
    width, depth, legs, bar = rng.uniform([0.2, 0.2, 0.3, 0.035], [0.3, 0.28, 0.45, 0.055])
    boxes = [[0, 0, 0, width, bar, depth]]
    boxes += [[x * (width - bar), -legs / 2, z * (depth - bar), bar, legs / 2, bar] for x in (-1, 1) for z in (-1, 1)]
    if back := (0, 0.25, 0.55, 0.45)[kind] * rng.uniform(0.85, 1.15):
        boxes.append([0, back / 2, bar - depth, width, back / 2, bar])
    if CHAIRS[kind] == "an armchair":
        boxes += [[x * (width - bar), 0.1, 0, bar, 0.1, depth] for x in (-1, 1)]
    nodes = np.stack(np.meshgrid(*[np.linspace(-0.7, 0.7, 64)] * 3, indexing="ij"), axis=-1)
    field = np.min([(np.abs(nodes - box[:3]) - box[3:]).max(axis=-1) for box in boxes], axis=0)
    return trimesh.Trimesh(*marching_cubes(field, 0)[:2])


def prepared(folder, kind):
    meshes = folder / f"{kind}-meshes"
    if kind == "garments":
        synthesize(kind, SHAPES, meshes)
    elif not (table := meshes / "metadata.csv").exists():
        meshes.mkdir(parents=True, exist_ok=True)
        for index in range(SHAPES):
            chair(index % len(CHAIRS)).export(meshes / f"{index}.ply")
        table.write_text("file_name,text\n" + "".join(f"{n}.ply,{CHAIRS[n % len(CHAIRS)]}\n" for n in range(SHAPES)))
    prepare(meshes, folder / f"{kind}-data", test_fraction=SAMPLES / SHAPES)
    return PreparedData(folder / f"{kind}-data")


def training_minutes(run, config):
    seconds, done = 0, dict.fromkeys(STAGES, 0)
    for entry in map(json.loads, (run / "training" / "log.jsonl").read_text().splitlines()):
        samples = max(entry["step"] - done[entry["stage"]], 0) * getattr(config, entry["stage"]).batch_size
        seconds, done[entry["stage"]] = seconds + samples / entry["samples_per_second"], entry["step"]
    return seconds / 60


def step_cost(unet):
    """The multiply-adds of one denoising pass, and the bytes that it keeps for training on one sample."""
    kept = []
    hooks = torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor.nbytes), lambda _: None)
    with FlopCounterMode(display=False) as counter, hooks:
        unet(torch.randn(1, unet.config.out_channels, *[unet.config.sample_size] * 3), 500)
    return f"{counter.get_total_flops() / 2e9:.2f} | {sum(kept) / 1e6:.0f}"


def score(name, pipe, data, folder):
    tests = [data.load(record.id) for record in data.split("test")]
    prompts = [CHAIRS[index % len(CHAIRS)] if pipe.caption_bank else "" for index in range(SAMPLES)]
    meshes, errors = [], []
    for latents in pipe(prompts, generator=torch.manual_seed(0), output_type="latent").meshes.split(1):
        try:
            meshes.append(pipe.extract_mesh(pipe.decode_latents(latents)))
        except NoSurfaceError:
            print(f"{name}: a sample has no surface.")
    for shape in tests[:20]:
        errors.append(surface_error(udf_to_mesh(pipe.decode_latents(pipe.encode_shapes([shape]))[0, 0]), shape, 2000))
    contact_sheet(meshes[:32]).save(folder / f"{name}.png")
    scores = generation_metrics(clouds(meshes, rng), clouds(tests, rng))
    found = [mesh_topology(mesh) for mesh in meshes]
    most_loops = 0 if name.startswith("chairs") else 5
    whole = sum(each.pieces == 1 and each.manifold and each.loops <= most_loops for each in found) / SAMPLES
    sets = " | ".join(
        f"{scores[f'cov_{d}']:.0%} | {1e3 * scores[f'mmd_{d}']:.2f} | {scores[f'nna_{d}']:.0%}" for d in ("cd", "emd")
    )
    return f"{np.median(errors):.2f} | {sets} | {whole:.0%} | {step_cost(pipe.unet)}"


def main(folder: Path, only: list[str] | None = None, scale: float = 1.0):
    accelerator, rows = Accelerator(mixed_precision="bf16"), []
    for name in only or RUNS:
        kind, preset, overrides = RUNS[name]
        data, config = prepared(folder, kind), TrainingConfig.load(preset, SHARED + overrides)
        stages = {stage: getattr(config, stage) for stage in STAGES}
        config = replace(config, **{key: replace(it, steps=round(scale * it.steps)) for key, it in stages.items()})
        pipe = train(data.folder, folder / name, config, accelerator)
        minutes = training_minutes(folder / name, config)
        rows.append(f"| {name} | {minutes:.0f} | {score(name, pipe, data, folder)} |")
        if part := WITHOUT.get(name):
            pipe.register_modules(**{part: None})
            rows.append(f"| {name}, no {part} | | {score(f'{name}-no-{part}', pipe, data, folder)} |")
    raw = UDiFFUNet3DConditionModel(64, encoder_hid_dim=None, **TrainingConfig.load("sdfusion").generator.model)
    rows.append(f"| no codec, untrained {'| ' * 10}{step_cost(raw)} |")
    sets = " | ".join(f"COV-{name} | MMD-{name} x1e3 | 1-NNA-{name}" for name in ("CD", "EMD"))
    print(f"| Model | Minutes | Codec's surface error | {sets} | Whole | GMACs a step | MB a sample |")
    print("|---" * 12 + "|", *rows, sep="\n")


if __name__ == "__main__":
    typer.run(main)
