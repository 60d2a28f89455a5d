"""From the published recipe to `quick`, one change at a time, at sizes for a CPU.

    python benchmarks/drl_ablation.py
    python benchmarks/drl_ablation.py --data ovenbird/manifest.csv --species ovenbird

Rows are scored on the test individuals, so they describe a frozen recipe. To choose a new one,
pass --hold-out, which drops the test individuals and scores on some of the other sites.
"""

import logging
from dataclasses import replace

import click

import bioembed
from bioembed_drl.options import DRL_PAPER, DrlOptions

# The options that each row moves from their published values to those of `quick`.
CHANGES = {
    "published input and loss": (),
    "+ capacities as ceilings": ("loss",),
    "+ filtered input": ("input",),
    "+ contrastive term, no shuffling": ("contrastive", "shuffle"),
    "+ neighbours, other songs and noise": ("neighbours", "mix", "noise"),
    "+ disguises": ("shift", "warp", "reverse"),
    "+ lagged products in the local encoder": ("size",),
    "+ sparsity (this is quick)": ("sparsity",),
}


def recipes(steps: int) -> dict[str, dict[str, object]]:
    options: dict[str, object] = {
        name: DRL_PAPER[name] for names in CHANGES.values() for name in names
    }
    options |= {"size": "small", "steps": steps}
    rows = {}
    for title, names in CHANGES.items():
        options = options | {name: getattr(DrlOptions, name) for name in names}
        rows[title] = options
    return rows | {
        "quick, the local encoder alone": options | {"encoders": "local"},
        "quick, untrained": options | {"steps": 1, "learning_rate": 1e-9},
    }


def held_out(data: bioembed.Dataset, sites: list[str]) -> bioembed.Dataset:
    clips = [clip for clip in data.clips if clip.split != "test"]
    clips = [replace(clip, split="test") if clip.site in sites else clip for clip in clips]
    return bioembed.load_data(clips, species=data.species, labels=data.labels)


@click.command(help=__doc__)
@click.option("--data", default="simulated-great-tit", show_default=True)
@click.option("--species")
@click.option("--steps", default=200, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--hold-out", metavar="SITE,SITE", help="Training sites to score on.")
def main(data: str, species: str | None, steps: int, seed: int, hold_out: str | None) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    dataset = bioembed.load_data(data, species=species)
    if hold_out:
        dataset = held_out(dataset, hold_out.split(","))
    rows = recipes(steps)
    results = bioembed.bench(dataset, dict.fromkeys(rows, "drl"), options=rows, seed=seed)
    click.echo("| recipe | NMI | AMI | mAP |\n|---|---:|---:|---:|")
    for row in results.rows:
        names = ("nmi", "ami", "mean_average_precision")
        cells = [f"{row.metrics[n].value:.3f}" for n in names] if row.metrics else [row.message]
        click.echo(f"| {' | '.join([row.embedder, *cells])} |")


if __name__ == "__main__":
    main()
