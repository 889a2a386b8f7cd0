"""Loading the checkpoints on offer, and serving the page."""

import os
import signal
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import gradio as gr
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ..models.encoder import Encoder
from ..pipelines.udiff import UDiFFPipeline
from .limits import MAX_SESSIONS, MAX_UPLOAD_BYTES
from .page import Page
from .scratch import scratch_folder
from .studio import Studio

LOOPBACK = "127.0.0.1"
FOLDER_VARIABLE = "GRADIO_TEMP_DIR"
# These fonts ship with Gradio, so the page loads nothing from another site.
THEME = gr.themes.Default(
    primary_hue="indigo", neutral_hue="slate", font=[gr.themes.LocalFont("IBM Plex Sans", (400, 700)), "sans-serif"]
)


@contextmanager
def serving(pipelines: Mapping[str, UDiFFPipeline], host: str = LOOPBACK, port: int | None = None) -> Iterator[Page]:
    """Serve the page in the background, at `page.blocks.local_url`. Afterwards, every upload and result is removed."""
    with scratch_folder() as folder, _gradio_files_in(folder):
        page = Page(Studio(pipelines, folder))
        try:
            page.blocks.launch(
                server_name=host,
                server_port=port,
                share=False,
                prevent_thread_lock=True,
                quiet=True,
                max_file_size=MAX_UPLOAD_BYTES,
                app_kwargs={"middleware": [Middleware(RequestBodyLimitMiddleware, MAX_UPLOAD_BYTES + 2**20)]},
                state_session_capacity=MAX_SESSIONS,
                enable_monitoring=False,
                run_history=False,
                ssr_mode=False,
                mcp_server=False,
                footer_links=["api", "gradio"],
                theme=THEME,
                css_paths=Path(__file__).with_name("style.css"),
            )
        except OSError as error:
            raise OSError(
                f"Can't listen on {host}, port {port or 'from 7860'}. Try another --port or --host."
            ) from error
        try:
            yield page
        finally:
            page.blocks.close(verbose=False)


@contextmanager
def _gradio_files_in(folder: Path) -> Iterator[None]:
    """Gradio serves all that is in its folder, and by default shares one with the machine's other apps."""
    earlier = os.environ.get(FOLDER_VARIABLE, "")
    os.environ[FOLDER_VARIABLE] = str(folder)
    try:
        yield
    finally:
        os.environ[FOLDER_VARIABLE] = earlier


def serve(pipelines: Mapping[str, UDiFFPipeline], host: str = LOOPBACK, port: int | None = None) -> None:
    """Serve the pipelines, under the names that visitors will see, until the process is stopped."""
    encoders: dict[str, Encoder] = {}
    for pipe in pipelines.values():
        pipe.set_progress_bar_config(disable=True)
        pipe.encoder = pipe.painter.encoder = encoders.setdefault(pipe.encoder.name, pipe.encoder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up, as after Ctrl-C.
    with suppress(KeyboardInterrupt), serving(pipelines, host, port) as page:
        print(f"Serving on {page.blocks.local_url} (Ctrl-C stops it).", flush=True)
        print("Warming up. The first run also downloads the text encoder and compiles kernels.", file=sys.stderr)
        page.studio.generate(next(iter(pipelines)), "a red dress", seed=0)
        print("Ready.", file=sys.stderr)
        while True:
            time.sleep(60)
