"""How little each constant of the default clusterer matters: the small studies at other values.

    python benchmarks/cluster_constants.py RECORDINGS [--repeats 1] [--most-clips 300] [--draws 4]

One constant is changed at a time. Each study is embedded once, by a `blend` of its own.
"""

import logging
from pathlib import Path
from unittest.mock import patch

import click

import bioembed
from any_animal import bare
from bioembed.clustering.default import DefaultClusterer
from small_studies import outcome, studies, table_row

OTHER_VALUES = {
    "partition.DIMENSIONS": (32, 96),
    "partition.CAUTION": (0, 3),
    "partition.COMPANIONS": (2, 5),
    "partition.LEAST_GAP": (0.06, 0.1),
    "partition.LEAST_SILHOUETTE": (0.45, 0.6),
    "partition.FOR_A_DOUBLING": (0.1, 0.35),
    "tree.AVERAGED": (4, 16),
    "default.SHARE_DRAWN": (0.8, 0.9),
}


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--repeats", default=1, show_default=True)
@click.option("--most-clips", default=300, show_default=True)
@click.option("--draws", default=4, show_default=True, help="Of the consensus. Fewer are quicker.")
def main(recordings: Path, repeats: int, most_clips: int, draws: int) -> None:
    logging.getLogger("bioembed").setLevel(logging.ERROR)
    chosen = [s.clips for s in studies(recordings, repeats, seed=1) if len(s.clips) <= most_clips]
    vectors = [bioembed.embed(bare(clips), "blend").vectors for clips in chosen]

    def show(title: str, *, heading: bool = False) -> None:
        found = (DefaultClusterer().sort(rows, 0, bioembed.Hints()).clusters for rows in vectors)
        click.echo(table_row(title, list(map(outcome, chosen, found)), heading=heading))

    widest = max(OTHER_VALUES["partition.DIMENSIONS"])
    with patch.multiple("bioembed.clustering.default", DRAWS=(draws, draws), DIMENSIONS=widest):
        show("as they are", heading=True)
        for name, values in OTHER_VALUES.items():
            for value in values:
                with patch(f"bioembed.clustering.{name}", value):
                    show(f"`{name}` = {value}")


if __name__ == "__main__":
    main()
