"""The script that `accelerate launch` starts."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .app import make_app, run


def train(
    data: Annotated[Path, Option(help="A folder that `udiff prepare` wrote.")],
    output_dir: Annotated[Path, Option("--output_dir", help="Where the pipeline goes. The same command resumes.")],
    preset: Annotated[
        str | None, Option(help="compact (the default), finetune, paper, sdfusion, garments, wings, or a TOML file.")
    ] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", help="A setting to change, such as generator.steps=2000. Repeatable.")
    ] = None,
    max_train_steps: Annotated[int | None, Option("--max_train_steps", min=1, help="Caps every stage.")] = None,
    init_from: Annotated[str | None, Option("--init_from", help="A checkpoint to fine-tune.")] = None,
    mixed_precision: Annotated[str | None, Option("--mixed_precision", help="no, bf16 or fp16.")] = None,
    report_to: Annotated[list[str] | None, Option("--report_to", help="A tracker, such as tensorboard.")] = None,
    push_to_hub: Annotated[bool, Option("--push_to_hub", help="Upload the finished pipeline.")] = False,
    hub_model_id: Annotated[
        str | None, Option("--hub_model_id", help="The repository to upload to. By default, the folder's name.")
    ] = None,
    hub_private: Annotated[bool, Option("--hub_private", help="Make a new repository private.")] = False,
) -> None:
    """Train the codec, the generator and its decoders, and save them as a pipeline."""
    from ..training.config import TrainingConfig

    config = TrainingConfig.load(preset or ("finetune" if init_from else "compact"), overrides or ())
    if max_train_steps is not None:
        config = config.capped(max_train_steps)

    import torch
    from accelerate import Accelerator

    from ..pipelines.storage import create_repo, upload
    from ..training.run import train

    torch.backends.cudnn.benchmark = True
    accelerator = Accelerator(mixed_precision=mixed_precision, log_with=report_to, project_dir=output_dir / "training")
    if len(accelerator.log_with) < len(report_to or ()):
        raise ValueError(f"A tracker is not installed: {', '.join(report_to or ())}.")
    uploads = push_to_hub and accelerator.is_main_process
    if uploads:  # A missing token or a bad name shows now, not after training.
        hub_model_id = create_repo(hub_model_id or output_dir.resolve().name, hub_private or None)
    train(data, output_dir, config, accelerator, init_from)
    accelerator.print(f"Saved the pipeline in {output_dir}.")
    if uploads and hub_model_id:
        print(f"Uploaded it: {upload(output_dir, hub_model_id)}")
    accelerator.end_training()


def main() -> None:
    run(make_app(train))
