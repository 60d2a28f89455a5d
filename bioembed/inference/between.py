"""`measure --by`: every measure compared between the groups, as tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bioembed.clustering.labels import Labels, members_of
from bioembed.inference.design import Design, Matrix, cell_means
from bioembed.inference.discriminant import permuted_discriminant
from bioembed.inference.estimates import differences, mean_interval
from bioembed.inference.grouping import Grouping
from bioembed.inference.permanova import anova, dispersion, effect_interval, permanova_p
from bioembed.vectors.axes import principal_axes

EMBEDDING, TYPE_USE, ACOUSTICS = "embedding", "type_use", "acoustics"
_COLUMNS = (
    *("measure", "statistic", "p", "p_adjusted", "r2", "effect", "effect_low", "effect_high"),
    *("groups", "units", "unit", "permutations", "dispersion_statistic", "dispersion_p"),
    *("pdfa_correct", "pdfa_chance", "pdfa_p", "withheld"),
)
_MOST_CLASSIFIED = 1500


@dataclass(frozen=True, kw_only=True, eq=False)
class Between:
    """All but `grouping` have a row for each clip.

    weights: what each counts for in its cell's mean.
    types: -1 for none. None if the groups could share none.
    """

    grouping: Grouping
    weights: Matrix
    vectors: NDArray[np.floating] | None
    types: Labels | None
    measures: pd.DataFrame
    seed: int

    @cached_property
    def tests(self) -> pd.DataFrame:
        from scipy.stats import false_discovery_control  # it is slow to import

        table = pd.DataFrame(self._test(*each) for each in self._means.items())
        table = table.reindex(columns=_COLUMNS).astype({"permutations": "Int64", "units": "Int64"})
        tested = table["p"].notna()
        if tested.any():
            table.loc[tested, "p_adjusted"] = false_discovery_control(table["p"][tested])
        return table.assign(by=self.grouping.by, within=self.grouping.within)

    @cached_property
    def cell_table(self) -> pd.DataFrame:
        """What was tested: each unit's means in each group, and its place in the ordination."""
        grouping, design = self.grouping, self.grouping.design
        table = pd.DataFrame(
            {
                "unit": np.array(grouping.unit_names, dtype=object)[design.units],
                "group": np.array(grouping.names, dtype=object)[design.groups],
                "block": design.blocks + 1,
                "clips": np.bincount(grouping.cells + 1)[1:],
            }
        )
        if self.ordination:
            table[["axis_1", "axis_2"]] = self.ordination[0]
        return table.assign(**dict(self._single()))

    @cached_property
    def ordination(self) -> tuple[Matrix, Matrix] | None:
        """The cells on the first two principal axes of their vectors, and those axes' shares."""
        if EMBEDDING not in self._means:
            return None
        own = (self._means[EMBEDDING] - self._means[EMBEDDING].mean(axis=0)).astype(np.float32)
        own = np.pad(own, ((0, 0), (0, 1)))  # a vector of one number has a second axis too
        axes, squares = principal_axes(own, 2)
        return (own @ axes).astype(float), squares.astype(float) / (np.square(own).sum() + 1e-30)

    def mean_table(self) -> pd.DataFrame:
        rows = []
        for measure, means in self._single():
            for name, own in zip(
                self.grouping.names, members_of(self.grouping.design.groups), strict=True
            ):
                values = means[own][np.isfinite(means[own])]
                rows.append((measure, name, len(values), *mean_interval(values)))
        return pd.DataFrame(rows, columns=["measure", "group", "units", "mean", "low", "high"])

    def difference_table(self) -> pd.DataFrame:
        names = self.grouping.names
        rows = [
            (measure, names[first], names[second], *numbers)
            for measure, means in self._single()
            for first, second, numbers in differences(self.grouping.design, means)
        ]
        header = ["measure", "group_a", "group_b", "difference", "low", "high", "cohens_d"]
        return pd.DataFrame(rows, columns=header)

    def _single(self) -> Iterator[tuple[str, Matrix]]:
        return ((name, self._means[name][:, 0]) for name in self._means if name in self.measures)

    @cached_property
    def _vectors(self) -> Mapping[str, NDArray[np.floating]]:
        """Those that songs are classified by. Measures that most clips lack are left out."""
        vectors = {} if self.vectors is None else {EMBEDDING: self.vectors}
        kept = self.measures[self.grouping.cells >= 0]
        usual = kept.columns[(kept.notna().mean() > 0.9) & (kept.std() > 0)]
        if len(usual) > 1:
            standard = (self.measures[usual] - kept[usual].mean()) / kept[usual].std()
            vectors[ACOUSTICS] = standard.to_numpy(float)
        return vectors

    @cached_property
    def _means(self) -> dict[str, Matrix]:
        cells, count = self.grouping.cells, len(self.grouping.design.groups)
        means = {
            name: cell_means(each, cells, self.weights, count)
            for name, each in self._vectors.items()
        }
        if self.types is not None:
            typed = (cells >= 0) & (self.types >= 0)
            use = np.zeros((count, self.types.max() + 1))
            np.add.at(use, (cells[typed], self.types[typed]), self.weights[typed])
            with np.errstate(invalid="ignore"):  # Hellinger's distance suits shares
                means[TYPE_USE] = np.sqrt(use / use.sum(axis=1, keepdims=True))
        for name in self.measures.dropna(axis=1, how="all"):
            means[str(name)] = cell_means(
                self.measures[[name]].to_numpy(float), cells, self.weights, count
            )
        return means

    def _test(self, measure: str, means: Matrix) -> dict[str, object]:
        design, places = self.grouping.design.informative(np.isfinite(means.sum(axis=1)))
        values, unit = means[places], self.grouping.unit
        row: dict[str, object] = {"measure": measure, "groups": design.group_count, "unit": unit}
        row["units"] = len(np.unique(design.units))
        if (fit := anova(design, values)) is None:
            return row | {"withheld": f"it does not vary, or too few {unit}s have it"}
        row |= {"statistic": fit.f, "r2": fit.r2, "effect": max(fit.effect, 0)}
        if self.grouping.withheld:
            return row | {"withheld": self.grouping.withheld}
        shuffled = design.shuffled(np.random.default_rng(self.seed))
        row |= {"p": permanova_p(design, values, shuffled), "permutations": len(shuffled)}
        row["effect_low"], row["effect_high"] = effect_interval(design, values, fit.effect)
        row["dispersion_statistic"], row["dispersion_p"] = dispersion(design, values, shuffled)
        if measure in self._vectors:
            row["pdfa_correct"], row["pdfa_chance"], row["pdfa_p"] = permuted_discriminant(
                design, values, *self._songs(self._vectors[measure], design, places), shuffled
            )
        return row

    def _songs(
        self, vectors: NDArray[np.floating], design: Design, places: Labels
    ) -> tuple[Matrix, Labels]:
        """Some of each cell's clips, with the cell's place in this design."""
        cells = pd.Index(places).get_indexer(pd.Index(self.grouping.cells))
        rows = np.flatnonzero((cells >= 0) & np.isfinite(vectors.sum(axis=1)))
        rows = np.random.default_rng(self.seed).permutation(rows)
        most = max(_MOST_CLASSIFIED // len(design.groups), 1)
        some = np.concatenate([rows[each[:most]] for each in members_of(cells[rows])])
        return vectors[some].astype(np.float64), cells[some]
