"""`udiff prepare`."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer


def prepare(
    folder: Annotated[Path, typer.Argument(help="Meshes or point clouds, at any depth, or a well-known data set.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder, or prepared data to bring up to date.")],
    up: Annotated[str, typer.Option(help="The axis that points up in the files, such as z or -y.")] = "+y",
    front: Annotated[
        str | None, typer.Option(help="The axis that the shapes face.", show_default="the data set's, or +z")
    ] = None,
    metadata: Annotated[
        Path | None, typer.Option(help="A CSV or JSONL file of captions.", show_default="those in the folder")
    ] = None,
    caption: Annotated[
        bool, typer.Option("--caption", help="Caption the shapes that have none, from renders.")
    ] = False,
    captioner: Annotated[
        str | None, typer.Option(help="The image-to-text model. Implies --caption.", show_default="SmolVLM-256M")
    ] = None,
    test_fraction: Annotated[float, typer.Option(help="The share of garments to hold out.")] = 0.05,
    seed: Annotated[int, typer.Option(help="Chooses the split.")] = 0,
    workers: Annotated[int | None, typer.Option(help="Processes to use.", show_default="all cores")] = None,
) -> None:
    """Turn a folder of shapes and captions into training data. Run it again to resume, or to take in changes."""
    from tqdm import tqdm

    from ..data.captioning import DEFAULT_CAPTIONER, Captioner
    from ..data.prepare import prepare

    is_main = int(os.environ.get("RANK", 0)) == 0
    summary = prepare(
        folder,
        output,
        up=up,
        front=front,
        metadata=metadata,
        test_fraction=test_fraction,
        seed=seed,
        captioner=Captioner(captioner or DEFAULT_CAPTIONER) if caption or captioner else None,
        workers=workers,
        progress=partial(tqdm, unit="shape", disable=not is_main),
    )
    if is_main:
        typer.echo(f"{summary}\nWrote {output}")
