"""The threads and memory that a fit may use."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

import psutil
from threadpoolctl import ThreadpoolController

from trisim.core.errors import InputError

Item = TypeVar("Item")
CONTROL_GROUPS, OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def default_threads() -> int:
    """The cores this process may run on, or OMP_NUM_THREADS if that is fewer."""
    import joblib  # It is slow to import, and small jobs never need it.

    cores, asked = int(joblib.cpu_count()), os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(asked))) if asked.isdigit() else cores


def one_blas_thread() -> AbstractContextManager[object]:
    """Return a context with one BLAS thread, so that results do not depend on the core count."""
    return cast(AbstractContextManager[object], _libraries(len(sys.modules)).limit(limits=1))


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Find the loaded BLAS libraries. That is slow, so it is redone only if `modules` changes."""
    return ThreadpoolController()


def available_memory() -> int:
    """Bytes that this process can still take, under `ulimit -v` and a job's or container's cap."""
    process = psutil.Process()
    room = [psutil.virtual_memory().available, *_control_group_room()]
    if psutil.LINUX and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(cap - process.memory_info().vms)
    return max(0, int(min(room)))


def _control_group_room() -> Iterator[int]:
    """Yield the bytes left under each cgroup memory limit that applies to this process."""
    with suppress(OSError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):  # These are cgroup v2 and v1.
                for folder in Path(group), *Path(group).parents:
                    with suppress(OSError, ValueError):  # no such file, or a cap of "max"
                        yield _room_in(Path(f"{CONTROL_GROUPS / controllers}{folder}"), controllers)


def _room_in(group: Path, version_1: object) -> int:
    names = ("limit_in_bytes", "usage_in_bytes") if version_1 else ("max", "current")
    cap, used = (int((group / f"memory.{name}").read_text()) for name in names)
    # Cached files count as used, but the kernel drops them before it refuses memory.
    cached = rf"^{'total_' if version_1 else ''}(?:in)?active_file (\d+)$"
    statistics = (group / "memory.stat").read_text()
    return cap - used + sum(map(int, re.findall(cached, statistics, re.MULTILINE)))


def require_memory(need: int, limit: int | None, work: str, remedy: str) -> int:
    """Refuse work that needs more memory than is free. Otherwise return the bytes to spare."""
    room = min(available_memory(), limit) if limit else available_memory()
    if need > room:
        raise InputError(
            f"{work} needs about {_size(need)} of memory, and {_size(room)} is available. {remedy}"
        )
    return room - need


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:.3g} MB"


def share_out(work: Callable[[Item, int], object], items: Iterable[Item], threads: int) -> None:
    """Call `work(item, thread number)` for each item; a free thread takes the next one."""
    pending = iter(list(items))

    def drain(thread: int) -> None:
        for item in pending:
            work(item, thread)

    if threads == 1:
        drain(0)
        return
    helpers = [_POOL.submit(drain, thread) for thread in range(1, threads)]
    try:
        drain(0)
    finally:
        for _ in pending:  # after an error or Ctrl-C, leave the helpers nothing more to start
            pass
        # Cancel helpers still queued behind other callers' work: they might never start.
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()


def _new_pool() -> None:
    global _POOL
    _POOL = ThreadPoolExecutor(os.cpu_count(), "trisim")


_POOL: ThreadPoolExecutor
_new_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_pool)  # a forked child has none of the threads
