from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def mesh(
    field: Annotated[Path, Argument(help="An (R, R, R) unsigned distance field, as .npy, indexed [x, y, z].")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A GLB, OBJ, PLY or STL file. By default, the field's name as GLB.")
    ] = None,
    max_faces: Annotated[int | None, Option(min=4, help="The most triangles that the mesh may have.")] = None,
    method: Annotated[str | None, Option(help="double_cover selects the paper's method.")] = None,
) -> None:
    """Turn a distance field into a single-sheet mesh."""
    import numpy as np

    from ..geometry.files import check_mesh_path, save_mesh
    from ..geometry.meshing import udf_to_mesh
    from ..geometry.remesh import remesh

    output = output or field.with_suffix(".glb")
    check_mesh_path(output)
    try:
        udf = np.lib.format.open_memmap(field, mode="r").squeeze()
    except (ValueError, EOFError) as error:
        raise ValueError(f"{field} is not a whole .npy array of numbers: {error}") from error
    surface = udf_to_mesh(udf) if method is None else udf_to_mesh(udf, method=method)
    if max_faces is not None and len(surface.faces) > max_faces:
        surface = remesh(surface, max_faces=max_faces)
    save_mesh(surface, output)
    print(f"Wrote {output}: {len(surface.faces):,} faces.")
