"""Writing the kept models out: for each pose a mesh in the unit sphere, its points and its views."""

import csv
import hashlib
import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import trimesh
from tqdm import tqdm

from ...atomic import atomic_path
from ...geometry.files import save_mesh
from ...geometry.sampling import surface_points
from ...geometry.sphere import bounding_sphere
from ..layouts import Source
from ..views import SIZE, VIEWS, check_views, render_views
from .poses import load_poses

MAX_POSES, MAX_POINTS = 100, 10_000_000

_SHAPE_NAME = re.compile(r".*-[0-9a-f]{6}-\d\d")


@dataclass(frozen=True)
class Export:
    """The most poses of a model, and for each its points, its views and their side in pixels."""

    poses: int = 4
    points: int = 10_000
    views: int = VIEWS
    size: int = SIZE

    def __post_init__(self) -> None:
        check_views(self.views or 1, self.size)
        if not 1 <= self.poses <= MAX_POSES:
            raise ValueError(f"The number of poses must be from 1 to {MAX_POSES}, not {self.poses}.")
        if not 1 <= self.points <= MAX_POINTS:
            raise ValueError(f"The number of points must be from 1 to {MAX_POINTS:,}, not {self.points:,}.")


def export_models(folder: Path, kept: Sequence[Source], output: Path, export: Export, progress: bool) -> int:
    """Write what is missing or out of date, remove the shapes of models no longer kept, and count the shapes."""
    rows = []
    for source in tqdm(kept, "Writing", unit="model", disable=not progress):
        model = _model_name(source)
        for shape in _export_model(folder / source.name, model, output, export):
            rows += [(f"{shape}.glb", text, source.category, model) for text in source.texts or [""]]
    with atomic_path(output / "meshes/metadata.csv") as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("file_name", "text", "category", "group"), *rows])

    shapes = {Path(row[0]).stem for row in rows}
    for part, wanted in {"meshes": shapes, "points": shapes, "views": shapes if export.views else set()}.items():
        for path in list((output / part).glob("*")):
            if _SHAPE_NAME.fullmatch(path.stem) and path.stem not in wanted:
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    return len(shapes)


def _model_name(source: Source) -> str:
    readable = re.sub(r"[^a-z0-9]+", "-", source.key.lower())[:40].strip("-") or "model"
    return f"{readable}-{hashlib.sha256(source.name.encode()).hexdigest()[:6]}"


def _export_model(path: Path, model: str, output: Path, export: Export) -> list[str]:
    """The names of the model's shapes. A receipt, written last, tells a later run that they are up to date."""
    receipt, status = output / ".receipts" / f"{model}.json", path.stat()
    recipe = asdict(export) | {"bytes": status.st_size, "modified": status.st_mtime_ns}
    done = json.loads(receipt.read_bytes()) if receipt.is_file() else {}
    if done.get("recipe") == recipe and all(
        file.exists() for shape in done["shapes"] for file in _files(output, shape)[: 3 if export.views else 2]
    ):
        return done["shapes"]
    receipt.unlink(missing_ok=True)
    shapes = []
    for index, mesh in enumerate(load_poses(path, export.poses)):
        shapes.append(f"{model}-{index:02}")
        mesh_path, points_path, cameras_path = _files(output, shapes[-1])
        mesh.vertices = bounding_sphere(mesh).to_unit(mesh.vertices)
        save_mesh(mesh, mesh_path)
        with atomic_path(points_path) as draft:
            rng = np.random.default_rng(list(shapes[-1].encode()))
            trimesh.PointCloud(surface_points(mesh, export.points, rng)).export(draft)
        if export.views:
            render_views(mesh, cameras_path.parent, export.views, export.size)
    with atomic_path(receipt) as draft:
        draft.write_text(json.dumps({"recipe": recipe, "shapes": shapes}))
    return shapes


def _files(output: Path, shape: str) -> tuple[Path, Path, Path]:
    return output / f"meshes/{shape}.glb", output / f"points/{shape}.ply", output / f"views/{shape}/transforms.json"
