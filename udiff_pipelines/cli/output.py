"""Writing a command's mesh and its preview."""

from itertools import count
from pathlib import Path

import trimesh

from ..atomic import atomic_path
from ..geometry.files import check_mesh_path, save_mesh
from ..geometry.preview import render_preview


def unused(path: Path) -> Path:
    """A default name, numbered if need be, so that neither a mesh nor its preview replaces a file."""
    names = (path.with_stem(f"{path.stem}_{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not (name.exists() or name.with_suffix(".png").exists()))


def check_output(path: Path, preview: bool, photo: Path | None) -> None:
    check_mesh_path(path)
    if preview and photo and photo.resolve() == path.with_suffix(".png").resolve():
        raise ValueError(f"The preview would overwrite the photo {photo}. Give the mesh another name with -o.")


def write_output(mesh: trimesh.Trimesh, path: Path, preview: bool, seed: int) -> None:
    save_mesh(mesh, path)
    if preview:
        with atomic_path(path.with_suffix(".png")) as draft:
            render_preview(mesh).save(draft)
    print(f"Wrote {path}: {len(mesh.faces):,} faces, seed {seed}.")
