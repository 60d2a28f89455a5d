"""Work on several items at once, in order and in bounded memory."""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import torch

T = TypeVar("T")
R = TypeVar("R")

_MOST_SIDE_BY_SIDE = 8  # each holds a network's activations


def default_threads() -> int:
    """One for each core that this process may use, up to eight."""
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(usable) or os.cpu_count() or 1, 8)


def ahead(work: Callable[[T], R], items: Iterable[T], threads: int) -> Generator[R, None, None]:
    """`map(work, items)`, with threads a few items ahead, so that Ctrl-C waits for few."""
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def side_by_side(
    work: Callable[[T], R], items: Iterable[T], device: torch.device
) -> Generator[R, None, None]:
    """`map(work, items)`, where `work` runs a network.

    On a CPU torch's threads are divided among up to eight items, not within every operation, so
    that they seldom wait for each other. `work` must be safe for threads, and enter
    `inference_mode` itself.
    """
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
