"""The report and the figure of `bench`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bioembed._util.progress import progress
from bioembed._util.text import counted, short_text
from bioembed.clustering.density import Space
from bioembed.clustering.labels import Labels
from bioembed.evaluation.results import Results
from bioembed.report.bench_files import bench_output
from bioembed.report.bench_methods import bench_methods
from bioembed.report.bench_tables import heading, notes, row_name, tables
from bioembed.report.figures import comparison_figure, save_figure
from bioembed.report.html import Page, types_of, write_page
from bioembed.report.maps import MOST_FOR_TSNE, map_of, maps_of_folds, sample_of
from bioembed.tables.clips import Item
from bioembed.tables.dataset import Dataset


def write_bench_report(
    results: Results,
    spaces: Sequence[Space],
    test: Sequence[Item],
    data: Dataset,
    folder: Path,
    key: str,
) -> None:
    """`key` goes into the page, so that a rerun knows whether it is still the right one."""
    main = results.main
    spaces = [space for space in spaces if main in results[space.name].metrics]
    spaces.sort(key=lambda space: -results[space.name].metrics[main].value)
    groups = (
        "No task made clusters, so the groups below are the labels."
        if results.protocol["clustering"] == "none"
        else "The clusters below are those of the first seed."
    )
    if results.folds:
        groups += " Each fold has its own part of the map, from left to right and then down."
    page = Page(
        title="bioembed bench",
        lead=heading(results),
        answer=str(results.answer or ""),
        tables=tables(results),
        notes=[*notes(results), groups],
        items=test,
        data=data,
        spaces=spaces,
        folds=_folds(results) if results.folds else None,
        skipped=results.skipped,
        methods=bench_methods(results),
        seed=results.run["seed"],
        key=key,
        compare_with_labels=results.protocol["clustering"] != "none",
    )
    with bench_output(folder).writing() as scratch:
        if spaces:
            _write_comparison(results, spaces, test, data, scratch)
        write_page(page, scratch / "report.html")


def _folds(results: Results) -> Labels:
    """The fold of each test clip. They come fold by fold."""
    sizes = [each["test"]["clips"] for each in results.folds or [results.split]]
    return np.repeat(np.arange(len(sizes)), sizes)


def _write_comparison(
    results: Results, spaces: Sequence[Space], test: Sequence[Item], data: Dataset, folder: Path
) -> None:
    seed, main = results.run["seed"], results.main
    label = results.scores[main].label
    sample = sample_of(len(test), MOST_FOR_TSNE, seed)
    types, names = types_of([test[index] for index in sample], data)
    panels = {}
    with progress("Drawing maps", len(spaces)) as advance:
        for space in spaces:
            row = results[space.name]
            if results.folds:
                method, points = maps_of_folds(space.vectors[sample], _folds(results)[sample], seed)
            else:
                method, points = map_of(space.vectors[sample], seed)
            title = f"{short_text(row_name(row, results))}: {label} {row.metrics[main].value:.3f}"
            panels[title if method == "t-SNE" else f"{title} ({method})"] = points
            advance()
    clips = counted(len(test), "SIMULATED test clip" if data.simulated else "test clip")
    caption = (
        f"t-SNE of {f'{len(sample):,} of ' * (len(sample) < len(test))}{clips}. Colour and shape "
        f"show {counted(len(names), 'type')}."
    ) + " Scores of clusters are optimistic." * results.protocol["optimistic"]
    if results.folds:
        caption += f" Each of the {len(results.folds)} folds has its own part of a panel."
    figure = comparison_figure(panels, types, names, caption)
    for suffix in ("png", "svg"):
        save_figure(figure, folder / f"tsne.{suffix}")
