"""The plain answer of a run: which rows cannot be told from the best, and what would settle it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bioembed.evaluation.intervals import Resampled, plain_estimate, units_needed
from bioembed.evaluation.wording import count_of, plural_of


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`print` gives it in words. `score` is the main score's label, and `unit` what was resampled.

    tied: the rows whose paired 95% interval reaches the best, each with about how many more units
        would tell them apart if the gap is as it seems. That is None where it is out of reach.
    behind: the rows that are clearly worse.
    """

    best: str
    score: str
    unit: str
    units: int
    tied: Mapping[str, int | None]
    behind: Sequence[str]
    has_intervals: bool = True
    caveats: Sequence[str] = ()

    def __str__(self) -> str:
        on = f"on {count_of(self.units, self.unit)}"
        if not (self.tied or self.behind):
            return f"{self.best} was scored {on}. Add another embedder to compare it with."
        sentences = [f"{self.best} has the highest {self.score} {on}."]
        if self.tied:
            sentences.append(f"{_listed(self.tied)} cannot be told apart from it.")
        if self.behind:
            verb = "is" if len(self.behind) == 1 else "are"
            sentences.append(f"{_listed(self.behind)} {verb} clearly behind.")
        return " ".join([*sentences, *self._settling(), *self.caveats])

    def _settling(self) -> list[str]:
        if not self.has_intervals:
            return [f"There are too few test {plural_of(self.unit)} for an interval."]
        sentences = []
        if needs := [(name, more) for name, more in self.tied.items() if more]:
            (name, more), *others = needs
            parts = [f"about {count_of(more, self.unit, 'more')} would settle {name}"]
            parts += [f"{more:,} more would settle {name}" for name, more in others]
            sentences.append(f"If the gaps are as they seem, {_listed(parts)}.")
        if close := [name for name, more in self.tied.items() if not more]:
            sentences.append(
                f"No practical number of {plural_of(self.unit)} would settle {_listed(close)}, so "
                "choose by cost."
            )
        return sentences


def answer_from(
    best: str, gaps: Mapping[str, Resampled], score: str, unit: str, units: int
) -> Answer:
    """`gaps` are the other rows' paired differences from the best."""
    nearest_first = sorted(gaps, key=lambda name: -gaps[name].value)
    highs = {name: plain_estimate(gaps[name]).high for name in nearest_first}
    behind = [name for name, high in highs.items() if high is not None and high < 0]
    return Answer(
        best=best,
        score=score,
        unit=unit,
        units=units,
        tied={name: _more(gaps[name], units) for name in highs if name not in behind},
        behind=behind,
        has_intervals=None not in highs.values(),
    )


def _more(gap: Resampled, units: int) -> int | None:
    """To two figures, since it is a rough guess."""
    needed = units_needed(gap, units)
    return None if needed is None else int(float(f"{needed - units:.2g}"))


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
