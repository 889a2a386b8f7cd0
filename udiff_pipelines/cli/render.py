"""`udiff render`."""

from pathlib import Path
from typing import Annotated

import typer


def render(
    mesh: Annotated[Path, typer.Argument(help="A GLB, glTF, OBJ, OFF, PLY or STL file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for images/ and transforms.json.")],
    views: Annotated[int, typer.Option(help="How many cameras, spread evenly round the mesh.")] = 93,
    size: Annotated[int, typer.Option(help="The side of each image, in pixels.")] = 512,
) -> None:
    """Render textured views of a mesh, with masks and cameras, in the NeRF layout."""
    from ..data.views import check_views, render_views
    from ..geometry.files import load_mesh

    check_views(views, size)
    render_views(load_mesh(mesh), output, views, size)
    typer.echo(f"Wrote {views} views to {output}")
