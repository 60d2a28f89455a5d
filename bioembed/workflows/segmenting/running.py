"""Search many recordings side by side, and keep each one's boxes so that a killed run resumes."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event
from typing import TypeVar

from bioembed._util.array_cache import cached_array
from bioembed._util.progress import progress
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.segmentation.boxes import Boxes, Tick

T = TypeVar("T")
Search = Callable[[Audio, Tick], Boxes]


def search_all(
    audios: Sequence[Audio],
    search: Search,
    key: str,
    keep: Callable[[Audio, Boxes], T],
    threads: int,
) -> list[T | UnusableAudio]:
    """What `keep` makes of each one's boxes, or why it failed. `key` digests the search."""
    stopped = Event()

    def boxes_in(audio: Audio) -> T | UnusableAudio:
        seconds = 0.0

        def tick(more: float) -> None:
            nonlocal seconds
            if stopped.is_set():  # or Ctrl-C would wait for the end of a day-long recording
                raise CancelledError
            advance(int(seconds + more) - int(seconds))
            seconds += more

        try:
            boxes = cached_array(lambda: search(audio, tick), audio.key, key, folder="segments")
            return keep(audio, boxes)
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
