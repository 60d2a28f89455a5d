"""Find the clips that cannot be used. Only decoding shows silence and NaN samples."""

from collections.abc import Mapping, Sequence
from contextlib import closing

import numpy as np

from bioembed._util.code_keys import own_code
from bioembed._util.files import digest
from bioembed._util.progress import progress
from bioembed._util.threads import MOST_SAMPLES_IN_FLIGHT, ahead
from bioembed._util.vector_cache import VectorCache
from bioembed.audio.excerpt import Audio
from bioembed.audio.files import UnusableAudio
from bioembed.audio.waveforms import waveform_of
from bioembed.core.species import Species
from bioembed.tables.clips import Item, Skipped


def screen(
    items: Sequence[Item], threads: int = 4, *, trust_cache: bool = True
) -> tuple[list[Item], list[Skipped]]:
    """The usable clips, and the others. A check of the user's files trusts no cache."""
    audios = {item.audio.key: item.audio for item in items}
    # A cache of empty vectors: the clips that are known to decode to usable sound.
    name = digest("usable", own_code("audio")) if trust_cache else None
    with closing(VectorCache(name)) as usable:
        known = usable.holds(list(audios))
        new = [audio for key, audio in audios.items() if key not in known]
        problems = {}
        with progress("Checking clips", len(new)) as advance:
            for audio, problem in zip(new, ahead(_problem, new, threads, _share), strict=True):
                if problem:
                    problems[audio.key] = problem
                advance()
        passed = [audio.key for audio in new if audio.key not in problems]
        usable.write(passed, np.empty((len(passed), 0), np.float32), 0.0)
    return without_problems(items, problems)


def without_problems(
    items: Sequence[Item], problems: Mapping[str, str]
) -> tuple[list[Item], list[Skipped]]:
    """`problems` says, by the digest of its audio, why a clip is unusable."""
    return (
        [item for item in items if item.audio.key not in problems],
        [Skipped(i.clip.id, problems[i.audio.key]) for i in items if i.audio.key in problems],
    )


def without_short(items: Sequence[Item], species: Species) -> tuple[list[Item], list[Skipped]]:
    """Without the clips whose spectrogram would be a single smear."""
    least_s = species.n_fft / species.sample_rate / 2
    reason = (
        f"too short to describe: the species' window needs {1000 * least_s:.3g} ms, "
        "and a lower n_fft would need less"
    )
    short = {item.audio.key: reason for item in items if item.audio.duration_s < least_s}
    return without_problems(items, short)


def _share(audio: Audio) -> float:
    return (audio.stop - audio.start) / MOST_SAMPLES_IN_FLIGHT


def _problem(audio: Audio) -> str:
    try:
        waveform_of(audio)
    except UnusableAudio as problem:
        return str(problem)
    return ""
