"""The `udiff` command. Each subcommand imports what it needs only when it runs, so that help is instant."""

from .app import make_app, run
from .curate import curate
from .demo import demo
from .evaluate import evaluate
from .generate import generate
from .mesh import mesh
from .prepare import prepare
from .reconstruct import reconstruct
from .render import render
from .synthesize import synthesize
from .texture import texture

app = make_app(
    generate,
    texture,
    mesh,
    synthesize,
    prepare,
    curate,
    render,
    reconstruct,
    evaluate,
    demo,
    help="Generate, texture and study open-surface 3D shapes.",
)


def main() -> None:
    run(app)
