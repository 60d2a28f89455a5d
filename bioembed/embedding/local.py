"""Run tasks in this process: threads decode a bounded number of batches ahead of the embedders."""

from collections.abc import Generator, Iterable, Mapping
from contextlib import closing

from bioembed._util.threads import ahead
from bioembed.embedding.work import Done, Task, decoded, embedded
from bioembed.models.model import Model


def run_here(
    tasks: Iterable[Task], models: Mapping[str, Model], threads: int
) -> Generator[Done, None, None]:
    with closing(ahead(lambda task: decoded(task, models), tasks, threads)) as batches:
        for batch in batches:
            yield embedded(batch, models)
