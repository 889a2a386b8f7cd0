"""`udiff curate`."""

from pathlib import Path
from typing import Annotated

import typer


def curate(
    folder: Annotated[Path, typer.Argument(help="Models at any depth, such as Objaverse's, with their captions.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder, or one to bring up to date.")],
    captions: Annotated[
        Path | None, typer.Option(help="A Cap3D CSV of ids and captions.", show_default="those in the folder")
    ] = None,
    keywords: Annotated[
        str | None, typer.Option(help='Categories and their synonyms: "bat,bird/owl".', show_default="ten insects")
    ] = None,
    review: Annotated[bool, typer.Option("--review", help="Stop after the keep list and contact sheets.")] = False,
    poses: Annotated[int, typer.Option(help="The most shapes to take from one animated model.")] = 4,
    points: Annotated[int, typer.Option(help="Points sampled on each shape.")] = 10_000,
    views: Annotated[int, typer.Option(help="Views of each shape. 0 renders none.")] = 93,
    size: Annotated[int, typer.Option(help="The side of each view, in pixels.")] = 512,
    workers: Annotated[int | None, typer.Option(help="Processes that check models.", show_default="all cores")] = None,
) -> None:
    """Pick models by their captions, and write their meshes, points and views. Edit keep.txt and run it again."""
    from ..data.curation import Export, curate

    export = None if review else Export(poses, points, views, size)
    typer.echo(curate(folder, output, captions, keywords, export, workers, progress=True))
