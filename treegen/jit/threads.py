"""Threads for kernels, which release the interpreter's lock."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from treegen.base.errors import OptionError

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

T = TypeVar("T")
R = TypeVar("R")


def thread_count() -> int:
    if chosen := os.environ.get("TREEGEN_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise OptionError(f"TREEGEN_THREADS is {chosen!r}. Set it to 1 or more, or unset it.")
        return int(chosen)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool(size: int, process: int) -> "ThreadPoolExecutor":
    # Keyed by process, because a forked child inherits a pool but none of its threads.
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(size, thread_name_prefix="treegen")


def pool() -> "ThreadPoolExecutor":
    """The shared pool. A job on it must not wait for another job on it."""
    return _pool(thread_count(), os.getpid())


def each(job: Callable[[T], R], inputs: Iterable[T], threaded: bool = True) -> Iterator[R]:
    """The results of `job`, in the order of `inputs`."""
    return pool().map(job, inputs) if threaded and thread_count() > 1 else map(job, inputs)


def in_slices(job: Callable[[int, int], object], count: int, least: int) -> None:
    """Call `job(start, stop)` on threads to cover `range(count)`, in slices of `least` or more."""
    parts = min(count // least, 4 * thread_count()) if count >= 2 * least else 1
    edges = [count * part // parts for part in range(parts + 1)]
    for _ in each(lambda part: job(edges[part], edges[part + 1]), range(parts), parts > 1):
        pass
