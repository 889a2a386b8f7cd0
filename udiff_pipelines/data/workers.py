"""Sharing files among a machine's cores, and among the ranks that accelerate launches."""

import atexit
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from datetime import timedelta
from typing import Any

from ..geometry.threads import PROCESSES, core_count


class Ranks:
    """This process's place among those that were launched together. Alone, it needs neither accelerate nor torch."""

    def __init__(self) -> None:
        self.index, self.count = 0, 1
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            from accelerate import PartialState

            state = PartialState(cpu=True, timeout=timedelta(days=7))  # one rank may finish long before another
            self.index, self.count = state.process_index, state.num_processes
            atexit.register(state.destroy_process_group)  # or its threads may abort the process as Python ends
        self.cores = max(core_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)

    def share[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.index :: self.count]

    def gather[Result](self, mine: list[Result]) -> list[Result]:
        """Wait for every rank's results for its `share`, and return them all in the items' order."""
        if self.count == 1:
            return mine
        from accelerate.utils import gather_object

        shares = gather_object([mine])
        return [shares[index % self.count][index // self.count] for index in range(sum(map(len, shares)))]


def process_map[Result](
    function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], workers: int, crashed: Result
) -> Iterator[Result]:
    """`function(*job)` for each job, in order. A job that kills its process, even when run alone, gives `crashed`."""
    if workers == 1:
        yield from (function(*job) for job in jobs)
        return
    done, alone = 0, False
    while batch := jobs[done : done + 1 if alone else None]:
        chunk = min(max(len(batch) // (64 * workers), 1), 16)
        try:
            with ProcessPoolExecutor(min(workers, len(batch)), PROCESSES, initializer=_follow_parent) as pool:
                for result in pool.map(function, *zip(*batch, strict=True), chunksize=chunk):
                    done += 1
                    yield result
        except BrokenProcessPool:
            if alone:
                done += 1
                yield crashed
        alone = not alone


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
