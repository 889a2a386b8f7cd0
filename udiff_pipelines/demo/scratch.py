"""The folder that holds uploads and results, bounded in age and size."""

import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .limits import MAX_FILE_AGE_SECONDS, MAX_FOLDER_BYTES

SWEEP_SECONDS = 10.0


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new folder that is swept while the block runs, and then removed.

    Gradio's own `delete_cache` sets no bound on size, and leaves a folder behind for each file.
    """
    with tempfile.TemporaryDirectory(prefix="udiff-demo-", ignore_cleanup_errors=True) as name:
        folder, finished = Path(name).resolve(), threading.Event()

        def keep_sweeping() -> None:
            while not finished.wait(SWEEP_SECONDS):
                sweep(folder)

        threading.Thread(target=keep_sweeping, daemon=True).start()
        try:
            yield folder
        finally:
            finished.set()


def sweep(folder: Path, max_age: float = MAX_FILE_AGE_SECONDS, max_bytes: int = MAX_FOLDER_BYTES) -> None:
    """Keep the newest files that fit in `max_bytes`, and nothing older than `max_age` seconds."""
    entries = []
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # A draft was moved into place.
            entries.append((path.stat(), path))
    total, cutoff = 0, time.time() - max_age
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += status.st_size
        if status.st_mtime < cutoff or total > max_bytes:
            with suppress(OSError):  # A folder isn't empty yet, or Windows has the file open.
                path.rmdir() if path.is_dir() else path.unlink()
