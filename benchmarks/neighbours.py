"""The time, memory and accuracy of the search for neighbours, on synthetic vectors.

    python benchmarks/neighbours.py [--rows 98000] [--dimensions 1000]

The vectors lie around one centre for every 70 rows, about as many as a song type has in Wytham.
"""

import resource
import time

import click
import numpy as np
from sklearn.metrics import euclidean_distances

from bioembed._util.arrays import Array, unit_rows
from bioembed.clustering.projection import NEIGHBOURS
from bioembed.vectors.neighbours import nearest_neighbours

ROWS_OF_A_TYPE = 70
ROWS_CHECKED = 200


def synthetic(rows: int, dimensions: int) -> Array:
    """The noise is as large as the differences between types, and some axes matter more."""
    rng = np.random.default_rng(0)
    types = rng.standard_normal((max(rows // ROWS_OF_A_TYPE, 1), dimensions), dtype=np.float32)
    vectors = rng.standard_normal((rows, dimensions), dtype=np.float32)
    vectors += types[rng.integers(len(types), size=rows)]
    vectors /= np.sqrt(np.arange(1, dimensions + 1, dtype=np.float32))
    return unit_rows(vectors, in_place=True)


@click.command(help=__doc__)
@click.option("--rows", default=98_000)
@click.option("--dimensions", default=1000)
def main(rows: int, dimensions: int) -> None:
    vectors = synthetic(rows, dimensions)
    started = time.process_time()
    found = nearest_neighbours(vectors, NEIGHBOURS).indices
    seconds = time.process_time() - started
    gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    true = euclidean_distances(vectors[:ROWS_CHECKED], vectors).argsort(axis=1)[:, 1:NEIGHBOURS]
    recall = (true[:, :, None] == found[:ROWS_CHECKED, None]).any(axis=2).mean()
    click.echo(f"{seconds:.0f} s of CPU, {gigabytes:.2f} GB at most, {recall:.1%} of neighbours")


if __name__ == "__main__":
    main()
