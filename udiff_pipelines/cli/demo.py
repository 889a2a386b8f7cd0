import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option


def demo(
    checkpoints: Annotated[
        list[str] | None,
        Option(
            "--checkpoint",
            "-c",
            metavar="NAME",
            help="A bundled name, folder or Hub id; repeat it for more. Default: the bundled.",
        ),
    ] = None,
    host: Annotated[str, Option(help="The address to listen on. The default admits this machine only.")] = "127.0.0.1",
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, the first free one from 7860.")] = None,
    encoder: Annotated[str | None, Option(help="A local copy of the checkpoints' text encoder.")] = None,
    device: Annotated[str | None, Option(help="cpu or cuda, for example. By default, a GPU if there is one.")] = None,
) -> None:
    """Generate and retexture shapes in a web page."""
    if find_spec("gradio") is None:
        raise ValueError("The demo needs Gradio. Install the udiff-pipelines[demo] extra: pip install '.[demo]'")
    print("Loading the models.", file=sys.stderr)

    from ..demo.server import serve
    from ..pipelines.storage import BUNDLED, INDEX
    from .loading import load_pipeline

    checkpoints = checkpoints or sorted(path.parent.name for path in BUNDLED.glob(f"*/{INDEX}"))
    if not checkpoints:
        raise FileNotFoundError("This installation has no bundled checkpoint. Name one with --checkpoint.")
    # Visitors see only a folder's last part.
    names = [Path(name).resolve().name if Path(name).is_dir() else name for name in checkpoints]
    if len(set(names)) < len(names):
        raise ValueError(f"Checkpoints need different names, but these are {', '.join(names)}.")
    pipelines = [load_pipeline(checkpoint, device, encoder) for checkpoint in checkpoints]
    serve(dict(zip(names, pipelines, strict=True)), host, port)
