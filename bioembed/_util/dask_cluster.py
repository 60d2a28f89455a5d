"""What every job on a dask.distributed cluster needs, whose workers see the same files."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from bioembed.errors import BioembedError, InputError

log = logging.getLogger("bioembed")

_CONNECT_S = 15
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client. The scheduler gives a dead worker's tasks to the others."""
    import distributed

    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No dask scheduler answers at {address} ({error}). Check the address, as in "
            "tcp://HOST:8786, and that `dask scheduler` is running there."
        ) from error
    with client:
        if not client.nthreads():
            log.info("The scheduler has no workers yet. Waiting for one.")
        yield client


def result_of(future: Any, address: str) -> Any:
    try:
        return future.result()
    except BioembedError:
        raise
    except Exception as error:
        raise BioembedError(
            f"The cluster at {address} failed ({type(error).__name__}: {error}). See its workers' "
            "logs. Finished work is cached: the same command goes on from here."
        ) from error


def require_visible(path: Path) -> None:
    if not path.exists():
        raise InputError(
            f"A worker cannot see {path}. Keep the recordings on a file system that every machine "
            "mounts at the same place."
        )


@contextmanager
def in_senders_folder(folder: Path) -> Iterator[None]:
    """Any option of a plugin may be a relative path, so it runs in the sender's folder."""
    with ExitStack() as stack:
        with suppress(OSError):  # a folder that only the sender has is no bar to absolute paths
            stack.enter_context(chdir(folder))
        stack.enter_context(_with_the_workers_cores())
        yield


@contextmanager
def _with_the_workers_cores() -> Iterator[None]:
    """dask holds libraries to one thread, as it expects a task on each. Here tasks take turns."""
    import distributed

    named = os.environ.get("OMP_NUM_THREADS", "")
    threads = max(distributed.get_worker().state.nthreads, int(named) if named.isdecimal() else 1)
    with ExitStack() as stack:
        for variable in _THREAD_VARIABLES:  # for the libraries that are yet to be loaded
            if variable in os.environ:
                stack.callback(os.environ.__setitem__, variable, os.environ[variable])
            else:
                stack.callback(os.environ.pop, variable)
            os.environ[variable] = str(threads)
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        stack.enter_context(threadpool_limits(threads))
        yield
