"""How often `measure --by` finds a difference that is not there, on SIMULATED vectors.

    python benchmarks/group_errors.py --trials 500

Individuals differ as much as their songs do, and so do sites where there are any. With
--effect the groups differ too, which shows the power and how often the intervals hold the truth.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy.stats import f_oneway

import bioembed
from bioembed.inference.between import Between
from bioembed.inference.design import Design
from bioembed.inference.grouping import ALPHA, grouping_of
from bioembed.tables.clip_table import clip_table

WIDTH = 24
SONGS = 12


@dataclass(frozen=True)
class Study:
    """`returning` birds are heard in every group. `uneven` gives them 1 to 40 songs."""

    groups: tuple[int, ...]
    returning: int = 0
    birds_at_a_site: int = 0
    uneven: bool = False


STUDIES = {
    "5 and 5 birds": Study((5, 5)),
    "4 and 12 birds, with 1 to 40 songs": Study((4, 12), uneven=True),
    "3 groups of 6": Study((6, 6, 6)),
    "8 birds in both groups": Study((0, 0), returning=8),
    "4 and 4 birds, and 4 in both": Study((4, 4), returning=4),
    "5 and 5 sites of 3 birds": Study((15, 15), birds_at_a_site=3),
}


def simulated(study: Study, effect: float, rng: np.random.Generator) -> tuple[Between, np.ndarray]:
    """The second group lies `effect` higher in the first number. Also each song's group."""
    birds = [[group] for group, count in enumerate(study.groups) for _ in range(count)]
    birds += [list(range(len(study.groups)))] * study.returning
    voices, sites = rng.standard_normal((2, len(birds), WIDTH))
    clips, vectors, groups = [], [], []
    for bird, heard_in in enumerate(birds):
        site = bird // study.birds_at_a_site if study.birds_at_a_site else None
        for group in heard_in:
            songs = int(rng.integers(1, 41)) if study.uneven else SONGS
            own = voices[bird] + rng.standard_normal((songs, WIDTH))
            own[:, 0] += effect * (group == 1)
            vectors.append(own if site is None else own + sites[site])
            facts: dict[str, Any] = {
                "individual": f"bird {bird}",
                "site": None if site is None else f"{site}",
            }
            clips += [bioembed.Clip(path=Path(), extra={"group": f"{group}"}, **facts)] * songs
            groups += [group] * songs
    rows = np.vstack(vectors)
    between = Between(
        grouping=grouping_of(clip_table(clips), "group", None),
        weights=np.ones(len(rows)),
        vectors=rows,
        types=rows[:, :4].argmax(axis=1),
        measures=pd.DataFrame(rows[:, :3], columns=["first", "second", "third"]),
        seed=int(rng.integers(1 << 30)),
    )
    return between, np.array(groups)


def outcomes(study: Study, effect: float, rng: np.random.Generator) -> dict[str, bool]:
    between, groups = simulated(study, effect, rng)
    tests, difference = between.tests.set_index("measure"), between.difference_table().iloc[0]
    songs = [each for _, each in between.measures["first"].groupby(groups)]
    found = {
        "embedding": tests["p"]["embedding"],
        "dispersion": tests["dispersion_p"]["embedding"],
        "pDFA": tests["pdfa_p"]["embedding"],
        "types": tests["p"]["type_use"],
        "one measure": tests["p"]["first"],
        "any, adjusted": tests["p_adjusted"].min(),
        "songs as units": f_oneway(*songs).pvalue,
    }
    # The variance of a cell's mean about its group's, where no bird is in two groups.
    noise, share = 1 + 1 / SONGS, study.groups[1] / max(sum(study.groups), 1)
    noise = 1 + (1 + 1 / SONGS) / study.birds_at_a_site if study.birds_at_a_site else noise
    signal = effect**2 * share * (1 - share)
    first = tests.loc["first"]
    held = {"difference held": difference["low"] <= effect <= difference["high"]}
    if not study.returning:
        held["effect held"] = (
            first["effect_low"] <= signal / (signal + noise) <= first["effect_high"]
        )
    return {name: p <= ALPHA for name, p in found.items()} | held


@click.command()
@click.option("--trials", default=500)
@click.option("--effect", default=0.0)
def main(trials: int, effect: float) -> None:
    rng = np.random.default_rng(0)
    Design.permutations = 499  # type: ignore[assignment, method-assign]  # fewer only coarsen p
    rates = {
        name: pd.DataFrame(outcomes(study, effect, rng) for _ in range(trials)).mean()
        for name, study in STUDIES.items()
    }
    click.echo(pd.DataFrame(rates).T.to_string(float_format="{:.1%}".format, na_rep=""))


if __name__ == "__main__":
    main()
