from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def synthesize(
    kind: Annotated[str, Argument(help="garments or wings.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder to fill. The same command resumes.")],
    count: Annotated[int, Option("--count", "-n", help="How many shapes.")] = 1000,
    seed: Annotated[int, Option(help="The same seed gives the same shapes.")] = 0,
) -> None:
    """Make captioned training meshes."""
    from ..data import synthesis

    synthesis.synthesize(kind.lower(), count, output, seed)
    print(f"Wrote {count:,} meshes to {output}. Next: udiff prepare {output} -o DATA")
