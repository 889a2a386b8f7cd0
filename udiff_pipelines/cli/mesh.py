from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def mesh(
    field: Annotated[Path, Argument(help="An (R, R, R) unsigned distance field, as .npy, indexed [x, y, z].")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A GLB, OBJ, PLY or STL file. By default, the field's name as GLB.")
    ] = None,
    max_faces: Annotated[int | None, Option(min=4, help="The most triangles that the mesh may have.")] = None,
    method: Annotated[str, Option(help="valley, or double_cover for the paper's method.")] = "valley",
) -> None:
    """Turn a distance field into a single-sheet mesh."""
    from ..geometry.files import check_mesh_path, load_array, save_mesh
    from ..geometry.meshing import udf_to_mesh
    from ..geometry.remesh import remesh
    from .output import unused

    output = output or unused(field.with_suffix(".glb"))
    check_mesh_path(output)
    surface = udf_to_mesh(load_array(field).squeeze(), method)
    if max_faces is not None and len(surface.faces) > max_faces:
        surface = remesh(surface, max_faces=max_faces)
    save_mesh(surface, output)
    print(f"Wrote {output}: {len(surface.faces):,} faces.")
