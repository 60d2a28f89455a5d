"""Keep UMAP's machine code between processes.

umap-learn and pynndescent have numba compile their functions anew in each process, which takes
half a minute. Numba can store the result beside the package, as Python stores bytecode.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_PACKAGES = ("umap.", "pynndescent.")


@contextmanager
def compiled_once() -> Iterator[None]:
    """Turn on numba's cache for the functions that those two packages declare in the meantime."""
    import numba

    plain = numba.njit

    def njit(*arguments: Any, **options: Any) -> Any:
        if arguments and callable(arguments[0]) and hasattr(arguments[0], "__code__"):
            return njit(*arguments[1:], **options)(arguments[0])

        def declare(function: Callable[..., Any]) -> Any:
            if function.__module__.startswith(_PACKAGES):
                try:
                    return plain(*arguments, **{**options, "cache": True})(function)
                except RuntimeError:  # numba finds no folder that it may write in
                    pass
            return plain(*arguments, **options)(function)

        return declare

    numba.njit = njit
    try:
        # UMAP warns of what is intended: no TensorFlow, no `transform`, one thread for a seed.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        numba.njit = plain
