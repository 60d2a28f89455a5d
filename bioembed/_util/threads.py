"""Work on several items at once, in order and in bounded memory."""

from __future__ import annotations

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import torch
    from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

MOST_SAMPLES_IN_FLIGHT = 128_000_000  # half a gigabyte of decoded audio
_MOST_SIDE_BY_SIDE = 8  # each holds a network's activations


def default_threads() -> int:
    """One for each core that this process may use, up to eight."""
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(usable) or os.cpu_count() or 1, 8)


def ahead(
    work: Callable[[T], R],
    items: Iterable[T],
    threads: int,
    share: Callable[[T], float] | None = None,
) -> Generator[R, None, None]:
    """`map(work, items)`, with threads a few items ahead, so that Ctrl-C waits for few.

    `share` gives the part of the memory allowed that an item takes. The items under way and the
    one being used never take more than all of it, unless one does so alone.
    """
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[R]] = deque()
    shares: deque[float] = deque()

    def oldest() -> R:
        shares.popleft()
        return running.popleft().result()

    try:
        for item in items:
            needed = share(item) if share else 0
            while running and sum(shares) + needed > 1:
                yield oldest()
            running.append(pool.submit(work, item))
            shares.append(needed)
            if len(running) > threads:
                yield oldest()
        while running:
            yield oldest()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def one_thread_each() -> Iterator[None]:
    """For our own threads that each run a small network. Its result then depends on no count."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def side_by_side(
    work: Callable[[T], R], items: Iterable[T], device: torch.device | None
) -> Generator[R, None, None]:
    """`map(work, items)`, where `work` runs a network.

    On a CPU torch's threads are divided among up to eight items, not within every operation, so
    that they seldom wait for each other. `work` must be safe for threads, and enter
    `inference_mode` itself. With no device it computes in NumPy, and BLAS's threads are divided.
    """
    if device is None:
        yield from _in_numpy(work, items)
        return
    import torch

    threads, waiting = torch.get_num_threads(), iter(items)
    first = list(islice(waiting, threads // math.ceil(threads / _MOST_SIDE_BY_SIDE)))
    if device.type != "cpu" or len(first) < 2:
        yield from map(work, chain(first, waiting))
        return

    def on_its_share(item: T) -> R:
        if torch.get_num_threads() != threads // len(first):
            torch.set_num_threads(threads // len(first))
        return work(item)

    try:
        yield from ahead(on_its_share, chain(first, waiting), len(first))
    finally:
        torch.set_num_threads(threads)  # or threads that start later would inherit the share


# BLAS's limit is process-wide, so callers take turns, each with all the cores.
_turn = threading.Lock()
_within = threading.local()


def _in_numpy(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Each item has one of BLAS's threads, also if it is alone, so that its sums never change."""
    items = list(items)
    if not getattr(_within, "turn", False):
        with _turn:
            # A BLAS that cannot be asked, such as Apple's, sets no limit of its own.
            counts = [library["num_threads"] for library in _blas().info()]
            allowed = max(counts, default=default_threads())
            if allowed > 1:
                threads = min(allowed, default_threads())
                pool = ThreadPoolExecutor(
                    threads, initializer=setattr, initargs=(_within, "turn", True)
                )
                with _blas().limit(limits=1), pool:
                    return list(pool.map(work, items))
    return list(map(work, items))


@cache
def _blas() -> ThreadpoolController:
    import numpy  # noqa: F401 (only a library that is loaded is found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
