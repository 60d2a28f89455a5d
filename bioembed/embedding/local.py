"""Run tasks in this process: threads decode a bounded number of batches ahead of the embedders."""

from collections import deque
from collections.abc import Generator, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

from bioembed.embedding.model import Model
from bioembed.embedding.work import Decoded, Done, Task, decoded, embedded


def run_here(
    tasks: Iterable[Task], models: Mapping[str, Model], threads: int
) -> Generator[Done, None, None]:
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Decoded]] = deque()
    try:
        for task in tasks:
            waiting.append(pool.submit(decoded, task, models))
            if len(waiting) > threads:
                yield embedded(waiting.popleft().result(), models)
        while waiting:
            yield embedded(waiting.popleft().result(), models)
    finally:
        pool.shutdown(cancel_futures=True)
