"""What each code of `drl-base` gives: mAP after the label-free fit, on one row for each choice.

    python benchmarks/drl_base.py real RECORDINGS [--weights FILE]       # on the design sets
    python benchmarks/drl_base.py simulated [--birdnet FILE] [--design]  # on SIMULATED dialects

The dialects are six types of six singers each, which differ only in rhythm, order or pitch.
A singer's own songs are left out of the ranking. `--design` takes the species that shaped the
design, and not the unheard ones. `--weights` adds a row for a file of `bioembed drl pretrain`.
"""

import logging
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import click

import bioembed
from any_animal import SETS, bare, chosen, clips_of, mean_average_precision, show
from bioembed import Clip, Dataset
from bioembed.embedding.shared_fit import SharedFit
from dialects import KINDS, dialects

Choice = tuple[str, Mapping[str, object]]

MOST_CLIPS = 300
DESIGN_SPECIES, UNHEARD_SPECIES = range(6), range(100, 112)
CHOICES: dict[str, Choice] = {
    "the first `drl-base`": chosen("first-drl-base", None),
    "`blend` of the first": chosen("first-blend", None),
    **{f"`codes={c}`": ("drl-base", {"codes": c}) for c in ("local", "order", "rhythm", "all")},
    "`blend` of `drl-base` alone": ("blend", {"parts": "drl-base"}),
    "`blend` without `lagcov`": ("blend", {"parts": "drl-base,picture:0.7"}),
    "`blend`": ("blend", {}),
}


@click.group(help=__doc__)
def main() -> None:
    logging.getLogger("bioembed").setLevel(logging.ERROR)


def score(data: Dataset, clips: list[Clip], choice: Choice) -> float:
    embedder, options = choice
    vectors = bioembed.embed(data, embedder, options=options).vectors
    fitted = vectors if embedder == "blend" else SharedFit.fit(vectors)(vectors)
    return mean_average_precision(fitted, clips)


@main.command()
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--weights", multiple=True, type=click.Path(exists=True, path_type=Path))
def real(recordings: Path, weights: tuple[Path, ...]) -> None:
    """On an even sample of up to 300 clips of each set."""
    sets = {
        name: (bare(some := clips[:: -(-len(clips) // MOST_CLIPS)]), some)
        for name in SETS
        if (clips := clips_of(recordings, name, design=True))
    }
    choices = CHOICES | {path.stem: ("drl-base", {"weights": path}) for path in weights}
    click.echo(f"| | {' | '.join(SETS)} | mean |")
    for title, choice in choices.items():
        show(title, {name: score(*each, choice) for name, each in sets.items()})


def species_of(folder: str, kind: str, seeds: range) -> Iterator[tuple[Dataset, list[Clip]]]:
    for seed in seeds:
        clips = list(dialects(Path(folder, f"{kind}{seed}"), kind, seed))
        yield bare(clips), [replace(clip, event=clip.individual) for clip in clips]


@main.command()
@click.option("--birdnet", metavar="FILE", help="Its weights.")
@click.option("--design", is_flag=True)
def simulated(birdnet: str | None, design: bool) -> None:
    """The mean over species, with the lowest in brackets."""
    choices = CHOICES | ({"`birdnet`": chosen("birdnet", birdnet)} if birdnet else {})
    seeds = DESIGN_SPECIES if design else UNHEARD_SPECIES
    with tempfile.TemporaryDirectory() as folder:
        kinds = [list(species_of(folder, kind, seeds)) for kind in KINDS]
        click.echo(f"| | {' | '.join(KINDS)} |")
        for title, choice in choices.items():
            scores = [[score(*each, choice) for each in species] for species in kinds]
            cells = (f"{fmean(each):.3f} ({min(each):.2f})" for each in scores)
            click.echo(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
