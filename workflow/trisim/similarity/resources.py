"""The threads and memory that a fit may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import psutil

Item = TypeVar("Item")


def default_threads() -> int:
    """The cores this process may run on, or OMP_NUM_THREADS if that is fewer."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores or 1, int(asked)) if asked.isdigit() else cores or 1)


def available_memory() -> int:
    """Bytes that this process can still take."""
    return int(psutil.virtual_memory().available)


def share_out(work: Callable[[Item, int], object], items: Iterable[Item], threads: int) -> None:
    """Call `work(item, thread number)` for each item; a free thread takes the next one."""
    pending = iter(list(items))

    def drain(thread: int) -> None:
        for item in pending:
            work(item, thread)

    helpers = [_POOL.submit(drain, thread) for thread in range(1, threads)]
    try:
        drain(0)
    finally:
        for _ in pending:  # after an error or Ctrl-C, leave the helpers nothing more to start
            pass
        wait(helpers)
    for helper in helpers:
        helper.result()


def _new_pool() -> None:
    global _POOL
    _POOL = ThreadPoolExecutor(os.cpu_count(), "trisim")


_POOL: ThreadPoolExecutor
_new_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_pool)  # a forked child has none of the threads
