"""`udiff reconstruct`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def reconstruct(
    source: Annotated[Path, Argument(help="Points, as PLY, XYZ or NPY, or a folder of NeRF or NeuS views.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A GLB, OBJ, PLY or STL file. By default, SOURCE-surface.glb.")
    ] = None,
    max_faces: Annotated[int | None, Option(min=4, help="The most triangles that the mesh may have.")] = None,
) -> None:
    """Reconstruct an open surface from points or posed images, in their own coordinates."""
    from ..geometry.files import check_mesh_path, save_mesh
    from ..geometry.remesh import remesh
    from ..geometry.topology import mesh_topology
    from ..reconstruction.points import read_cloud, reconstruct_points
    from ..reconstruction.views import reconstruct_views
    from .output import unused

    output = output or unused(source.absolute().parent / f"{source.absolute().stem}-surface.glb")
    check_mesh_path(output)
    if output.resolve() == source.resolve():
        raise ValueError(f"The mesh would overwrite {source}. Give it another name with -o.")
    if source.is_dir() or source.suffix.lower() in (".json", ".npz"):
        mesh = reconstruct_views(source, max_faces, progress=True)
    else:
        points = read_cloud(source)
        check_mesh_path(output, points)
        mesh = reconstruct_points(points)
        if max_faces is not None and len(mesh.faces) > max_faces:
            mesh = remesh(mesh, max_faces=max_faces)
    save_mesh(mesh, output)
    print(f"Wrote {output}: {len(mesh.faces):,} faces; boundary loops: {mesh_topology(mesh).loops}.")
