"""What stands between visitors and the app: checks on raw inputs, and errors that are fit to show."""

import html
import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.exceptions import ComponentProcessingError
from gradio_client.utils import is_file_obj, traverse

from .examples import SAMPLES
from .uploads import UNREADABLE_PHOTO

# Gradio keeps each session's last inputs in memory.
MAX_INPUT_CHARACTERS = 20_000

logger = logging.getLogger(__name__)


def refusal(message: str) -> gr.Error:
    """Gradio shows a message as HTML, and this one may quote the visitor."""
    return gr.Error(html.escape(message.replace("`", "")), title="That didn't work", print_exception=False)


@contextmanager
def friendly_errors(folder: Path) -> Iterator[None]:
    """Show the visitor their mistake, without the server's paths. Any other fault goes to the log."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise refusal(re.sub(rf"{re.escape(str(folder))}[/\\]\w+[/\\]", "", str(error))) from error
    except Exception as error:
        logger.exception("A request failed.")
        raise refusal("Something went wrong on the server. Try another seed or prompt.") from error


class GuardedBlocks(gr.Blocks):
    """Takes files only as uploads. Gradio itself would download any address given in place of one, at any size."""

    async def preprocess_data(self, block_fn: Any, inputs: list[Any], *args: Any, **kwargs: Any) -> Any:
        if len(json.dumps(inputs, default=str)) > MAX_INPUT_CHARACTERS:
            raise refusal("The request is too long. Shorten the prompt, and send files as uploads.")
        traverse(inputs, self._check_upload, is_file_obj)
        try:
            return await super().preprocess_data(block_fn, inputs, *args, **kwargs)
        except ComponentProcessingError as error:
            is_photo = type(error.__cause__).__module__.startswith("PIL")
            raise refusal(UNREADABLE_PHOTO if is_photo else "One of the inputs is missing or isn't valid.") from error

    def _check_upload(self, file: dict[str, Any]) -> None:
        path = Path(os.path.normpath(file["path"]))
        if not (path.is_relative_to(self.GRADIO_CACHE) or path.is_relative_to(SAMPLES)) or not path.is_file():
            raise refusal("The file isn't among the uploads, which are cleared after a while. Upload it again.")
