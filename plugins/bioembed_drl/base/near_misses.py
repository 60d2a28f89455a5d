"""Types that differ from another in one way only: in their notes, voice, order or rhythm."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.random import Generator

from bioembed_drl.base.notes import Voice, draw_note, log_uniform, varied
from bioembed_drl.base.songs import Phrase, SoundType

Change = Literal["notes", "voice", "order", "rhythm"]
Phrases = tuple[Phrase, ...]

_TRIES = 8
# A new rhythm moves some onset or offset by this many frames and this share of its phrase.
_LEAST_MOVE = (1.5, 0.04)


def near_miss(type_: SoundType, change: Change, voice: Voice, rng: Generator) -> SoundType | None:
    """None if the type has nothing of that kind to change, as a single note has no order."""
    for _ in range(_TRIES):
        if phrases := _CHANGES[change](type_.phrases, voice, rng):
            return replace(type_, phrases=phrases)
    return None


def _other_notes(phrases: Phrases, voice: Voice, rng: Generator) -> Phrases:
    """Some notes are new, and the others are sung otherwise."""
    notes = {note: None for phrase in phrases for note, _ in phrase.notes}
    new = rng.random(len(notes)) < 0.35
    new[rng.integers(len(new))] = True
    others = {
        note: draw_note(voice, note.frames, rng) if is_new else varied(note, 2.5, rng)
        for note, is_new in zip(notes, new, strict=True)
    }
    return tuple(replace(p, notes=tuple((others[n], gap) for n, gap in p.notes)) for p in phrases)


def _other_voice(phrases: Phrases, _: Voice, rng: Generator) -> Phrases:
    """The type as another animal has it, or another point of a graded call."""
    amount, shift = log_uniform(rng, 3, 9), rng.normal(0, 0.08)
    notes = {note: None for phrase in phrases for note, _ in phrase.notes}
    others = {n: varied(replace(n, pitch=n.pitch + shift), amount, rng) for n in notes}
    return tuple(replace(p, notes=tuple((others[n], gap) for n, gap in p.notes)) for p in phrases)


def _other_order(phrases: Phrases, _: Voice, rng: Generator) -> Phrases:
    """Two phrases, or two notes, change places. The gaps stay where they are."""
    if len(phrases) > 1:
        return tuple(phrases[place] for place in _swapped(len(phrases), rng))
    (phrase,) = phrases
    notes, gaps = zip(*phrase.notes, strict=True)
    if len(notes) < 2 or min(gaps) < 0:
        return ()
    others = tuple(notes[place] for place in _swapped(len(notes), rng))
    # A phrase that repeats sounds the same from wherever it starts.
    starts = range(len(notes) if phrase.repeats > 1 else 1)
    if any(others == notes[start:] + notes[:start] for start in starts):
        return ()
    return (replace(phrase, notes=tuple(zip(others, gaps, strict=True))),)


def _swapped(count: int, rng: Generator) -> list[int]:
    places, (first, second) = list(range(count)), rng.choice(count, 2, replace=False)
    places[first], places[second] = places[second], places[first]
    return places


def _other_rhythm(phrases: Phrases, _: Voice, rng: Generator) -> Phrases:
    """Each phrase shares out its time anew among its gaps, and perhaps among its notes too."""
    others, heard, stretch = [], False, rng.choice([0, 0.35])
    for phrase in phrases:
        spans = np.array([(note.frames, gap) for note, gap in phrase.notes])
        if spans.min() < 0:
            return ()
        last = phrase is phrases[-1] and phrase.repeats == 1
        spans[-1, 1] *= not last
        new = spans * np.exp(rng.normal(0, (stretch, 0.6), spans.shape))
        if len(spans) > 2 and rng.random() < 0.3:  # the same gaps, in other places
            new = spans.copy()
            rng.shuffle(new[:-1, 1])
        elif stretch or not spans[:, 1].any():
            new *= spans.sum() / new.sum()
        else:
            new[:, 1] *= spans[:, 1].sum() / new[:, 1].sum()
        moved = np.abs(np.cumsum(new - spans)).max()
        heard |= moved > max(_LEAST_MOVE[0], _LEAST_MOVE[1] * spans.sum())
        timed = zip(phrase.notes, new.tolist(), strict=True)
        notes = tuple((replace(note, frames=frames), gap) for (note, _), (frames, gap) in timed)
        others.append(replace(phrase, notes=notes))
    return tuple(others) if heard else ()


_CHANGES: dict[Change, Callable[[Phrases, Voice, Generator], Phrases]] = {
    "notes": _other_notes,
    "voice": _other_voice,
    "order": _other_order,
    "rhythm": _other_rhythm,
}
