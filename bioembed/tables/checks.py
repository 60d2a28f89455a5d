"""Warn of clips that can be read, but are probably not what the user means."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from bioembed._util.text import counted, some_of
from bioembed.tables.clips import Clip, Item
from bioembed.tables.selecting import box_of

log = logging.getLogger("bioembed")


def warn_of_doubts(items: Sequence[Item]) -> None:
    _warn_of_spellings({item.clip.individual for item in items if item.clip.individual})
    by_sound = defaultdict(list)
    for item in items:
        by_sound[item.audio.key, item.clip.path, item.clip.member].append(item.clip)
    _warn_of_shared_sound([clips for clips in by_sound.values() if len(clips) > 1])


def _warn_of_spellings(individuals: set[str]) -> None:
    spellings = defaultdict(list)
    for name in sorted(individuals):
        spellings[" ".join(name.casefold().rstrip(". ").split())].append(f"'{name}'")
    if alike := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        log.warning(
            "These count as different individuals, though only case, spaces or a full stop tell "
            "them apart: %s. If they are one animal, spell it one way.",
            some_of(alike),
        )


def _warn_of_shared_sound(groups: Sequence[Sequence[Clip]]) -> None:
    boxed, labelled = [], []
    for clips in groups:
        if len(set(filter(None, map(box_of, clips)))) > 1:
            boxed.append(clips[0].id)
        elif len({clip.label for clip in clips if clip.label}) > 1:
            labelled.append(clips[0].id)
    if boxed:
        log.warning(
            "In %s, boxes at different frequencies share one id and one vector: %s. --own-bands "
            "hears each box in its own band.",
            *(counted(len(boxed), "interval"), some_of(boxed, 3)),
        )
    if labelled:
        log.warning(
            "Several labels share one id and one vector in %s: %s. Keep one row for each, or "
            "for a detector's table raise --min-confidence.",
            *(counted(len(labelled), "clip"), some_of(labelled, 3)),
        )
