"""`udiff evaluate`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer


def evaluate(
    source: Annotated[str, typer.Argument(help="A pipeline, or any method's meshes or clouds: a folder or an .npy.")],
    reference: Annotated[Path, typer.Argument(help="The true shapes, or prepared data. For completion, the parts.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A JSON file for scores and settings.")] = None,
    task: Annotated[
        str, typer.Option(help="generation (COV, MMD, 1-NNA), completion (UHD, TMD) or reconstruction (Chamfer).")
    ] = "generation",
    count: Annotated[
        int | None,
        typer.Option("--count", "-n", help="Shapes, or completions of each part.", show_default="all, or 1000, or 10"),
    ] = None,
    points: Annotated[
        int | None,
        typer.Option(help="Points sampled on each shape.", show_default="2048, or 100000 for reconstruction"),
    ] = None,
    distances: Annotated[str, typer.Option(help="Any of cd, emd and lfd, with commas between.")] = "cd,emd",
    normalisation: Annotated[str, typer.Option(help="unit-frame, unit-sphere or none.")] = "unit-frame",
    split: Annotated[str, typer.Option(help="The part of prepared data to use.")] = "test",
    prompt: Annotated[list[str] | None, typer.Option(help="For a pipeline. Repeat it to use several in turn.")] = None,
    captions: Annotated[bool, typer.Option("--captions", help="Prompt with the prepared data's captions.")] = False,
    steps: Annotated[int | None, typer.Option(help="Sampling steps.", show_default="the pipeline's")] = None,
    guidance_scale: Annotated[float | None, typer.Option(help="Prompt weight.", show_default="the pipeline's")] = None,
    seed: Annotated[int, typer.Option(help="Fixes the samples and the points.")] = 0,
) -> None:
    """Score a pipeline, or any method's shapes, against reference shapes."""
    from ..evaluation.benchmark import TASKS, Settings
    from ..evaluation.reconstruction import POINTS, evaluate_reconstruction

    tasks = TASKS | {"reconstruction": evaluate_reconstruction}
    if task not in tasks:
        raise ValueError(f"The task is one of {', '.join(tasks)}, not {task!r}.")
    usual_points = Settings.points
    if task == "reconstruction":
        usual_points, distances = POINTS, "cd"
    settings = Settings(
        count=count,
        points=usual_points if points is None else points,
        distances=list(dict.fromkeys(distances.lower().replace(",", " ").split())),
        normalisation=normalisation,
        split=split,
        seed=seed,
        prompts=prompt or (),
        captions=captions,
        steps=steps,
        guidance_scale=guidance_scale,
        progress=True,
    )
    if output is not None:
        if output.is_dir():
            raise IsADirectoryError(f"{output} is a folder. Name a file, such as {output / 'scores.json'}.")
        output.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output.parent).close()  # Fail now, and not after the scoring.
    report = tasks[task](source, reference, settings)
    typer.echo(report)
    if output is not None:
        report.save(output)
        typer.echo(f"\nWrote {output}")
