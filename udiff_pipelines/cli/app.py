"""What all the commands share: plain help, and short errors."""

import logging
import os
import sys
from collections.abc import Callable

import typer
from safetensors import SafetensorError

# Faults in the input or the machine, which a message explains better than a traceback.
USER_ERRORS = (ValueError, OSError, FloatingPointError, MemoryError, SafetensorError)


def make_app(*commands: Callable[..., None], help: str | None = None) -> typer.Typer:
    app = typer.Typer(
        help=help, no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    for command in commands:
        app.command()(command)
    return app


def run(app: typer.Typer) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except USER_ERRORS as error:
        sys.exit(f"Error: {str(error) or 'out of memory.'}")
