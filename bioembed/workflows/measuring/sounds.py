"""The measures that need each clip's audio."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import TypeVar

import pandas as pd

from bioembed._util.progress import progress
from bioembed._util.threads import ahead
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.tables.boxes import boxed_audio
from bioembed.tables.opening import headers_of

T = TypeVar("T")


def lost_audio(clips: pd.DataFrame) -> dict[int, str]:
    """Why each clip's file is not the one that was embedded, if it is not."""
    headers = headers_of((audio.path, audio.member) for audio in clips["audio"])
    lost = {}
    for index, audio in zip(clips.index, clips["audio"], strict=True):
        if isinstance(header := headers[audio.path, audio.member], str):
            lost[index] = header
        elif audio.sha256 not in ("", header.sha256):
            lost[index] = "its file has changed"
    return lost


def of_each_clip(
    measure: Callable[[Audio], T],
    clips: pd.DataFrame,
    unheard: Mapping[int, str],
    title: str,
    threads: int,
) -> tuple[dict[int, T], dict[int, str]]:
    """By each clip's index: its result, or else the problem that it has."""

    def attempt(clip: tuple[int, Audio]) -> T | UnusableAudio:
        try:
            return measure(clip[1])
        except UnusableAudio as problem:
            return problem.with_traceback(None)

    heard = clips[~clips.index.isin(list(unheard))]
    results, problems = {}, {index: unheard[index] for index in clips.index if index in unheard}
    with (
        closing(
            ahead(attempt, zip(heard.index, boxed_audio(heard), strict=True), threads)
        ) as outcomes,
        progress(title, len(heard)) as advance,
    ):
        for index, outcome in zip(heard.index, outcomes, strict=True):
            if isinstance(outcome, UnusableAudio):
                problems[index] = str(outcome)
            else:
                results[index] = outcome
            advance()
    return results, problems
