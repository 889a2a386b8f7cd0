"""Threads for kernels that release the GIL. Unlike Numba's own pool, these are safe under forks and other threads."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba

# Forked workers start at once and share their parent's memory. Others would each import torch, and run the user's
# script again. Only on Linux are the system's libraries safe under a fork.
PROCESSES = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")

_this_thread = threading.local()


def core_count() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def thread_count() -> int:
    """`core_count()`, but at most NUMBA_NUM_THREADS. Inside `thread_map` it is one."""
    if getattr(_this_thread, "is_worker", False):
        return 1
    return min(core_count(), numba.config.NUMBA_NUM_THREADS)


def mark_as_worker(*_: object) -> None:
    """Keep kernels that this thread calls on this thread. It is the initialiser for any pool that fills the cores."""
    _this_thread.is_worker = True


def loader_workers(count: int) -> dict[str, Any]:
    """The arguments that give a `DataLoader` this many worker processes."""
    if not count:
        return {}
    return {"num_workers": count, "worker_init_fn": mark_as_worker, "multiprocessing_context": PROCESSES}


def thread_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`[function(item) for item in items]`, shared among `thread_count()` threads."""
    items = list(items)
    workers = min(thread_count(), len(items))
    if workers <= 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(workers, initializer=mark_as_worker) as pool:
        return list(pool.map(function, items))
