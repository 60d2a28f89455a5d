"""What only decoding shows: which clips are silent or damaged, and which are the same sound."""

import hashlib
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
    _, problems = _examined([item.audio for item in items], threads, trust_cache=trust_cache)
    return without_problems(items, problems)


def in_order_of_sound(audios: Sequence[Audio], threads: int = 4) -> list[Audio]:
    """Each usable sound once, in an order that no file's name, place or encoding can change."""
    digests, _ = _examined(audios, threads)
    by_digest = {digests[audio.key]: audio for audio in audios if audio.key in digests}
    return [by_digest[each] for each in sorted(by_digest)]


def _examined(
    audios: Sequence[Audio], threads: int, *, trust_cache: bool = True
) -> tuple[dict[str, bytes], dict[str, str]]:
    """By key, a digest of each usable clip's samples, and what is wrong with each other one."""
    by_key, problems = {audio.key: audio for audio in audios}, {}
    # The cache holds each digest as a vector of its bytes.
    with closing(
        VectorCache(digest("sounds", own_code("audio")) if trust_cache else None)
    ) as cache:
        known = cache.holds(list(by_key))
        digests = {key: row.astype(np.uint8).tobytes() for key, row, _ in cache.read(list(known))}
        new = [audio for key, audio in by_key.items() if key not in digests]
        with progress("Checking clips", len(new)) as advance:
            for audio, found in zip(new, ahead(_examine, new, threads, _share), strict=True):
                if isinstance(found, bytes):
                    digests[audio.key] = found
                else:
                    problems[audio.key] = found
                advance()
        passed = [audio.key for audio in new if audio.key in digests]
        cache.write(passed, np.array([list(digests[key]) for key in passed], np.float32), 0.0)
    return digests, problems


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


def _examine(audio: Audio) -> bytes | str:
    try:
        content = hashlib.sha256(b"%d " % audio.sample_rate)
        content.update(waveform_of(audio).data)
        return content.digest()[:8]
    except UnusableAudio as problem:
        return str(problem)
