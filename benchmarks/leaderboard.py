"""Write the leaderboard in docs/results.md from the results in benchmarks/results.

    python benchmarks/leaderboard.py
    python benchmarks/leaderboard.py --run ovenbird --embedders lagcov,drl --seed 0

With --run, those embedders are first scored again and stored. That needs BIOEMBED_TEST_DATA for
the real recordings, and BIOEMBED_TEST_BIRDNET for BirdNET's weights.
"""

import logging
import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import click

import bioembed
from bioembed import Results, Row
from bioembed._util.files import write_json, write_text
from bioembed.regression.likeness import require_alike
from bioembed.report.bench_tables import interval_text, row_name, speed_text
from bioembed.report.tables import TextTable, markdown_table

RESULTS = Path(__file__).with_name("results")
PAGE = Path(__file__).parents[1] / "docs" / "results.md"
BEGIN, END = "<!-- leaderboard: begin -->", "<!-- leaderboard: end -->"
OPTIONS: dict[str, dict[str, object]] = {
    "wav2vec2": {"weights": "facebook/wav2vec2-base-960h", "layer": 1}
}


@dataclass(frozen=True)
class Board:
    title: str
    species: str
    about: str


BOARDS = {
    "ovenbird": Board(
        "Ovenbirds",
        "ovenbird",
        "Lapp, Wilson, Czarnecki, Gregroire, Bayne and Kitzes recorded these wild males and "
        "identified them by song (doi:10.6073/pasta/bd39cd5d5c8fcaad64d402e7c20d12b1, CC BY). They "
        "are the publishers' 32 validation males, cut to 3 s and split again by site, so the "
        "figures do not compare with those on the [`ovenbird` data set](reference/datasets.md). "
        "The rows of `lagcov`, `drl` and `wav2vec2` are somewhat optimistic, because these males "
        "had a part in the design of the first two and in the choice of the last one's layer.",
    ),
    "zebra-finch": Board(
        "Zebra finch calls",
        "zebra-finch",
        "Elie and Theunissen recorded and labelled these calls, whose types all birds share "
        "(doi:10.6084/m9.figshare.11905533). With so few test birds the intervals are rough. One "
        "other species profile has also been scored on these birds.",
    ),
    "simulated-great-tit": Board(
        "Simulated great tits",
        "great-tit",
        "These songs are [simulated](authors/evaluation.md#the-simulated-great-tits), and say "
        "little about real recordings.",
    ),
}

HEAD = """\
`python benchmarks/leaderboard.py` writes this section from `benchmarks/results`, so do not edit it.
With `--run`, the script first scores the embedders again.

Scores are from [`tuned` clustering](authors/evaluation.md) of held-out individuals with seed 0.
Where there are several runs, each with its own training, "seeds" gives their mean NMI. Speed leaves
out decoding and was measured on one thread of a busy machine, so read it as a rough ratio.

`wav2vec2` is layer 1 of facebook/wav2vec2-base-960h, a fine-tune of its default for speech
recognition. `hubert`, `vqapc` and `openl3` are absent: they have not been run on real weights."""

PUBLISHED = """\
### Wytham great tits, as published

**These figures are published, were tuned on the test labels, and have not been reproduced here.**
They are from Shi, Itoyama and Nakadai (arXiv:2412.20146), for 20,018 songs of 71 test individuals
in 305 types. Their clustering is of the `oracle` kind: in their notebook, DRL's figure is the best
of 900 settings, whose median is 0.825. They do not compare with the tables above.

| embedder | published NMI |
| --- | ---: |
| DRL, cut to 27 units | 0.902 |
| DRL | 0.901 |
| OpenL3 | 0.895 |
| HuBERT | 0.827 |
| Wav2Vec2 | 0.741 |
| vanilla VAE | 0.426 |"""


def score(name: str, embedders: list[str], seed: int) -> None:
    source: str | Path = name
    if not name.startswith("simulated"):
        source = Path(os.environ["BIOEMBED_TEST_DATA"], "data", name, "manifest.csv")
    options = OPTIONS.copy()
    options["birdnet"] = {"weights": os.environ.get("BIOEMBED_TEST_BIRDNET")}
    data = bioembed.load_data(source, species=BOARDS[name].species)
    wanted = {embedder: options[embedder] for embedder in embedders if embedder in options}
    store(name, bioembed.bench(data, embedders, options=wanted, seed=seed))


def store(name: str, results: Results) -> None:
    """A file for each embedder and seed, with no path of the machine that it was made on."""
    (RESULTS / name).mkdir(parents=True, exist_ok=True)
    for row in results.rows:
        if row.status != "ok":
            raise click.ClickException(f"{row.embedder} is {row.status}: {row.message}")
        options, weights = (
            {key: Path(v).name if os.path.isabs(str(v)) else v for key, v in each.items()}
            for each in (row.options, row.weights)
        )
        row = replace(row, versus_best={}, options=options, weights=weights)
        alone = replace(
            results, rows=(row,), best=row.embedder, data={**results.data, "source": name}
        )
        write_json(RESULTS / name / f"{row.embedder}.{results.run['seed']}.json", alone.to_dict())


def section(name: str, board: Board) -> str:
    stored = {path: bioembed.load_results(path) for path in sorted((RESULTS / name).glob("*.json"))}
    first_path, first = next(iter(stored.items()))
    runs: dict[str, list[Row]] = defaultdict(list)
    for path, results in stored.items():
        require_alike(first, results, str(first_path), str(path))
        runs[results.rows[0].embedder].append(results.rows[0])
    lines = [line(rows) for rows in sorted(runs.values(), key=lambda r: -r[0].metrics["nmi"].value)]
    header = ["embedder", "NMI (95% interval)", "seeds", "AMI", "mAP", "dimensions", "clips/s"]
    test, floor = first.split["test"], first.site_floor
    counts = (
        f"{test['clips']:,} clips of {len(test['individuals'])} test individuals in "
        f"{test['types']} types."
    )
    site = f" The site alone gives NMI {floor['nmi']:.3f}." if floor else ""
    table = markdown_table(TextTable("", header, lines))
    return f"### {board.title}\n\n{counts}{site}\n\n{table}\n\n{board.about}"


def line(rows: list[Row]) -> list[str]:
    row, each = rows[0], [row.metrics["nmi"].value for row in rows]
    seeds = f"{fmean(each):.3f} ({', '.join(f'{value:.3f}' for value in each)})" * (len(rows) > 1)
    others = (f"{row.metrics[name].value:z.3f}" for name in ("ami", "mean_average_precision"))
    nmi = interval_text(row.metrics["nmi"], "")
    return [row_name(row), nmi, seeds, *others, f"{row.dimensions:,}", speed_text(row)]


def page() -> str:
    """The page as it stands, with what lies between the two markers written anew."""
    before, _, rest = PAGE.read_text("utf-8").partition(BEGIN)
    _, _, after = rest.partition(END)
    if not after:
        raise click.ClickException(f"{PAGE} lacks {BEGIN} or {END}.")
    sections = [section(*each) for each in BOARDS.items()]
    return before + "\n\n".join([BEGIN, HEAD, *sections, PUBLISHED, END]) + after


@click.command(help=__doc__)
@click.option("--run", type=click.Choice(list(BOARDS)))
@click.option(
    "--embedders",
    default="random,mel-stats,spectrogram,lagcov,vae,drl,drl-compact,wav2vec2,birdnet",
)
@click.option("--seed", default=0)
def main(run: str | None, embedders: str, seed: int) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    if run:
        score(run, embedders.split(","), seed)
    write_text(PAGE, page())
    click.echo(f"Wrote {PAGE}")


if __name__ == "__main__":
    main()
