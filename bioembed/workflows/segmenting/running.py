"""Search many recordings side by side, and keep each one's boxes so that a killed run resumes."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from threading import Event

from bioembed._util.array_cache import cached_array
from bioembed._util.progress import progress
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.segmentation.search import Boxes


def search_all(
    audios: Sequence[Audio], search: Callable[..., Boxes], how: object, key: str, threads: int
) -> list[Boxes | UnusableAudio]:
    """`search(audio, how, tick)` for each, or why it failed. `key` digests `how`."""
    stopped = Event()

    def boxes_in(audio: Audio) -> Boxes | UnusableAudio:
        seconds = 0.0

        def tick(more: float) -> None:
            nonlocal seconds
            if stopped.is_set():  # or Ctrl-C would wait for the end of a day-long recording
                raise CancelledError
            advance(int(seconds + more) - int(seconds))
            seconds += more

        try:
            return cached_array(
                partial(search, audio, how, tick), audio.key, key, folder="segments"
            )
        except UnusableAudio as problem:
            return problem.with_traceback(None)
        finally:
            advance(max(math.ceil(audio.duration_s) - int(seconds), 0))

    total = sum(math.ceil(audio.duration_s) for audio in audios)
    pool = ThreadPoolExecutor(threads)
    with progress("Searching (seconds of sound)", total) as advance:
        try:
            return list(pool.map(boxes_in, audios))
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
