"""What a suite found on all of its sets, and `suite.json`."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from bioembed._util.files import read_versioned_json
from bioembed.errors import InputError, unknown_name
from bioembed.evaluation.answer import Answer, answer_from
from bioembed.evaluation.frame import COUNTS
from bioembed.evaluation.intervals import mean_of_sample
from bioembed.evaluation.results import Results, results_from
from bioembed.evaluation.standings import Standings, standings_of

_FORMAT = 1
_WHAT = "a suite.json that `bioembed bench` wrote"


@dataclass(frozen=True, kw_only=True)
class SetOutcome:
    """One set's results, or why it has none. `about` is what the suite's file says of it."""

    results: Results | None = None
    problem: str = ""
    about: str = ""


@dataclass(frozen=True, kw_only=True)
class SuiteResults:
    """`suite["canary"]` is that set's `Results`.

    `peer` is the embedder that the others are held against. Without one, that is the best.
    """

    name: str
    sets: Mapping[str, SetOutcome]
    peer: str | None = None

    def __getitem__(self, name: str) -> Results:
        if name not in self.sets:
            raise unknown_name("set", name, self.sets)
        if (results := self.sets[name].results) is None:
            raise InputError(f"The set {name} has no results. {self.sets[name].problem}")
        return results

    @property
    def finished(self) -> dict[str, Results]:
        return {name: each.results for name, each in self.sets.items() if each.results}

    @property
    def standings(self) -> dict[str, Standings]:
        """Embedders by sets, for each score that its task ranks."""
        return standings_of(self.finished, self.peer)

    @property
    def answer(self) -> Answer | None:
        """By the first set's main score, with the sets taken as a sample of all animals.

        Where that score has one set, it is that set's own answer.
        """
        first = next(iter(self.finished.values()), None)
        standings = first and standings_of(self.finished, None).get(first.main)
        if not standings or standings.peer is None:
            return None
        if (count := len(standings.sets)) == 1:
            return self[standings.sets[0]].answer
        best, *others = (line for line in standings.lines if line.mean is not None)
        gaps = {
            line.embedder: mean_of_sample([line.values[n] - best.values[n] for n in standings.sets])
            for line in others
        }
        found = answer_from(best.embedder, gaps, f"mean {standings.label}", "set", count)
        advantages = (self[name].advantages(found.best) for name in standings.sets)
        return replace(found, caveats=[*dict.fromkeys(chain(*advantages))])

    def to_frame(self) -> pd.DataFrame:
        """The content of `results.csv`: a row for each set and embedder."""
        frames = [
            each.results.to_frame().assign(dataset=name)
            if each.results
            else pd.DataFrame(
                [{"dataset": name, "embedder": None, "status": "failed", "message": each.problem}]
            )
            for name, each in self.sets.items()
        ]
        frame = pd.concat(frames, ignore_index=True)
        frame = frame.astype({name: "Int64" for name in COUNTS if name in frame})
        return frame[["dataset", "embedder", *frame.columns.drop(["dataset", "embedder"])]]

    def to_dict(self) -> dict[str, Any]:
        """The content of `suite.json`. Its standings are for other programs, and never read."""
        sets = {
            name: {**vars(each), "results": each.results and each.results.to_dict()}
            for name, each in self.sets.items()
        }
        standings = {key: asdict(each) for key, each in self.standings.items()}
        head = {"format": _FORMAT, "name": self.name, "peer": self.peer}
        return {**head, "standings": standings, "sets": sets}


def load_suite(path: str | os.PathLike[str]) -> SuiteResults:
    """Read a `suite.json`, or the folder that holds one."""
    source = Path(path) / "suite.json" if Path(path).is_dir() else Path(path)
    return suite_from(read_versioned_json(source, _WHAT, _FORMAT), source)


def suite_from(content: dict[str, Any], source: Path) -> SuiteResults:
    try:
        sets = {
            name: SetOutcome(
                results=entry["results"] and results_from(entry["results"], source),
                problem=entry["problem"],
                about=entry["about"],
            )
            for name, entry in content["sets"].items()
        }
        return SuiteResults(name=content["name"], sets=sets, peer=content["peer"])
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source} is incomplete ({error}). Give the path of {_WHAT}.") from error
