"""Warn of clips that can be read, but are probably not what the user means."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from bioembed._util.text import counted, some_of
from bioembed.tables.clip_table import clips_of
from bioembed.tables.clips import Clip
from bioembed.tables.selecting import Box, boxes_of

log = logging.getLogger("bioembed")


def warn_of_likely_mistakes(table: pd.DataFrame) -> None:
    _warn_of_spellings(table["individual"], "individuals", "animal")
    _warn_of_spellings(table["label"], "labels", "type")
    if fields := [field for field in ("individual", "label") if (table[field] == "NA").any()]:
        log.warning(
            "NA is taken as a name (%s). If it means no value, leave those cells empty.",
            " and ".join(fields),
        )
    sounds = pd.Series([(a.key, a.path, a.member) for a in table["audio"]], table.index)
    repeated = table[sounds.duplicated(keep=False)]
    by_sound = defaultdict(list)
    for sound, clip, box in zip(
        sounds[repeated.index], clips_of(repeated), boxes_of(repeated), strict=True
    ):
        by_sound[sound].append((clip, box))
    _warn_of_shared_sound(list(by_sound.values()))


def _warn_of_spellings(column: pd.Series, things: str, thing: str) -> None:
    """Labels of one letter are let be, since `a` and `A` are often meant as two notes."""
    spellings = defaultdict(list)
    for name in sorted(column.dropna().unique()):
        # Between digits a mark matters: 1-12 is not 11-2.
        bare = re.sub(
            r"(?<=\w)(?<!\d)[ _-]+(?=\w)|(?<=\d)[ _-]+(?=[^\W\d])", "", name.rstrip(".,;: ")
        )
        bare = " ".join(bare.replace("_", " ").split())
        spellings[bare if len(bare) < 2 and thing == "type" else bare.casefold()].append(
            f"'{name}'"
        )
    if alike := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        log.warning(
            "These count as different %s, though only case, spaces or punctuation tell them "
            "apart: %s. If they are one %s, spell it one way.",
            *(things, some_of(alike), thing),
        )


def _warn_of_shared_sound(groups: Sequence[Sequence[tuple[Clip, Box | None]]]) -> None:
    boxed, labelled = [], []
    for group in groups:
        clips = [clip for clip, _ in group]
        if len({box for _, box in group if box}) > 1:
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
