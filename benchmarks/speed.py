"""Time each feature through each interface, with its peak memory, on a usual input and one ten times the size.

    python benchmarks/speed.py [FEATURE ...]

Each figure has a process of its own. Python's and the demo's times are warm, and a command's is the whole of it.
"""

import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from udiff_pipelines import mesh_to_udf, to_unit_frame
from udiff_pipelines.data.synthesis import design, synthesize
from udiff_pipelines.data.views import render_views
from udiff_pipelines.geometry.files import save_mesh
from udiff_pipelines.geometry.remesh import remesh
from udiff_pipelines.geometry.sampling import surface_points
from udiff_pipelines.texturing.fabric import FabricPainter

PROMPT = "a teal paisley tunic with elbow sleeves"
PIPELINE = "import udiff_pipelines as u; pipe = u.UDiFFPipeline.from_pretrained('udiff-garments')"
DEMO = f"""{PIPELINE}
from gradio_client import Client
from udiff_pipelines.demo.server import serving
page = stack.enter_context(serving({{'garments': pipe}}))
client = Client(page.blocks.local_url, verbose=False, analytics_enabled=False, download_files='downloads')
"""
TIMED = """import contextlib, numpy as np, pathlib, time, udiff_pipelines as u
from udiff_pipelines.geometry.files import save_mesh
with contextlib.ExitStack() as stack:
    exec({setup!r})
    for out, size in ('warm{size}', {least}), ('timed{size}', {size}):
        start = time.perf_counter()
        exec({job!r})
    pathlib.Path('seconds').write_text(str(time.perf_counter() - start))
"""
# A process starts with its parent's peak memory, so a small one goes between.
WATCHED = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Feature(NamedTuple):
    """In `command` and `python`, `size` names the input that `make_input` wrote, and `out` the output."""

    unit: str
    sizes: tuple[int, int]
    make_input: Callable[[int], object] | None
    command: str | None
    python: tuple[str, str] | None
    demo: str | None = None


def garment(faces=10_000):
    mesh = to_unit_frame(design("garments", 2027, 3)[1]())
    return remesh(mesh, np.sqrt(mesh.area / faces / 0.433))


def shapes(count):
    synthesize("garments", count, str(count), seed=2027)


def insects(count):
    synthesize("wings", count, str(count), seed=2027)


def prepared(count):
    shapes(count)
    subprocess.run(["udiff", "prepare", str(count), "-o", f"data{count}"], check=True, capture_output=True)


def painted(faces):
    save_mesh(FabricPainter().paint(garment(faces), "floral"), f"{faces}.glb")


FEATURES = {
    "help": Feature("", (1,), None, "udiff --help", None),
    "generate": Feature(
        "shapes",
        (1, 10),
        None,
        f"udiff generate '{PROMPT}' -n {{size}} -o {{out}}/shape.glb",
        (PIPELINE, f"for m in pipe('{PROMPT}', num_shapes_per_prompt=size).meshes: m.export(out + '.glb')"),
        f"for _ in range(size): client.predict('{PROMPT}', variants=1, api_name='/generate')",
    ),
    "texture": Feature(
        "faces",
        (10_000, 100_000),
        painted,
        "udiff texture {size}.glb 'red tartan' -o {out}.glb",
        ("", "save_mesh(u.FabricPainter().paint(u.load_mesh(f'{size}.glb', False), 'red tartan'), out + '.glb')"),
    ),
    "field": Feature(
        "faces",
        (10_000, 100_000),
        lambda faces: save_mesh(garment(faces), f"{faces}.ply"),
        None,
        ("", "u.mesh_to_udf(u.load_mesh(f'{size}.ply'))"),
    ),
    "mesh": Feature(
        "nodes a side",
        (128, 276),
        lambda side: np.save(f"{side}.npy", mesh_to_udf(garment(), side)),
        "udiff mesh {size}.npy -o {out}.glb",
        ("", "save_mesh(u.udf_to_mesh(np.load(f'{size}.npy')), out + '.glb')"),
    ),
    "render": Feature(
        "faces",
        (10_000, 100_000),
        painted,
        "udiff render {size}.glb -o {out}",
        ("from udiff_pipelines.data.views import render_views", "render_views(u.load_mesh(f'{size}.glb'), out)"),
    ),
    "points": Feature(
        "points",
        (10_000, 100_000),
        lambda count: np.save(f"{count}.npy", surface_points(garment(), count, np.random.default_rng(0))),
        "udiff reconstruct {size}.npy -o {out}.glb",
        ("", "save_mesh(u.reconstruct_points(np.load(f'{size}.npy')), out + '.glb')"),
    ),
    "views": Feature(
        "pixels a side, in 40 views",
        (400, 1264),
        lambda side: render_views(FabricPainter().paint(garment(), "floral"), str(side), 40, side),
        "udiff reconstruct {size} -o {out}.glb",
        ("", "save_mesh(u.reconstruct_views(str(size)), out + '.glb')"),
    ),
    "synthesize": Feature(
        "garments",
        (10, 100),
        None,
        "udiff synthesize garments -n {size} -o {out}",
        ("from udiff_pipelines.data.synthesis import synthesize", "synthesize('garments', size, out)"),
    ),
    "prepare": Feature(
        "meshes",
        (50, 500),
        insects,
        "udiff prepare {size} -o {out}",
        ("from udiff_pipelines.data.prepare import prepare", "prepare(str(size), out)"),
    ),
    "curate": Feature(
        "models",
        (5, 50),
        insects,
        "udiff curate {size} --captions {size}/metadata.jsonl --views 8 -o {out}",
        (
            "from udiff_pipelines.data.curation import curate, export",
            "curate(str(size), out, f'{size}/metadata.jsonl', export=export.Export(views=8))",
        ),
    ),
    "evaluate": Feature(
        "shapes against 8",
        (8, 80),
        shapes,
        "udiff evaluate {size} 8",
        (
            "from udiff_pipelines.evaluation.benchmark import Settings, evaluate_generation",
            "evaluate_generation(str(size), pathlib.Path('8'), Settings())",
        ),
    ),
    "train": Feature(
        "shapes, for 5 steps",
        (10, 100),
        prepared,
        "accelerate launch -m udiff_pipelines.training --data data{size} --output_dir {out} --max_train_steps 5"
        " --set use_captions=false",
        None,
    ),
}


def measure(command):
    """The seconds that a command took or reported, and the peak memory of its largest process."""
    result = subprocess.run([sys.executable, "-c", WATCHED, *command], capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr)
    seconds, kilobytes = map(float, result.stdout.split()[-2:])
    if (report := Path("seconds")).exists():
        seconds = float(report.read_text())
        report.unlink()
    return f"{seconds:.2f} s, {kilobytes * 1024 / 1e9:.2f} GB"


def row(name, feature, size):
    if feature.make_input:
        feature.make_input(size)
    programs = [feature.python, feature.demo and (DEMO, feature.demo)]
    python, demo = (
        program
        and [sys.executable, "-c", TIMED.format(setup=program[0], job=program[1], least=feature.sizes[0], size=size)]
        for program in programs
    )
    command = feature.command and shlex.split(feature.command.format(size=size, out=f"out{size}"))
    cells = [measure(job) if job else "" for job in (python, command, demo)]
    return f"| {name} | {f'{size:,} {feature.unit}' if feature.unit else ''} | {' | '.join(cells)} |"


def main(names):
    matrix = np.ones((2048, 2048), np.float32)
    times = np.diff([time.perf_counter() for _ in range(8) if (matrix @ matrix).size])
    print(f"Float32 matrix rate: {2 * 2048**3 / times.min() / 1e9:.0f} GFLOP/s\n")
    print("| Feature | Input | Python | Command | Demo |\n|---|---|---|---|---|")
    for name in names or FEATURES:
        with TemporaryDirectory() as folder, chdir(folder):
            for size in FEATURES[name].sizes:
                print(row(name, FEATURES[name], size), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
