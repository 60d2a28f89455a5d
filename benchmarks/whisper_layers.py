"""Retrieval mAP of each layer of `whisper`, on a sample of the data that may shape a design.

    python benchmarks/whisper_layers.py RECORDINGS [--models tiny:speech,tiny:species]

One pass gives every layer and both poolings. The species is measured from each sample, and the
time expansion is 1. A clip's own event or recording is left out.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np

import bioembed
from any_animal import bare, mean_average_precision
from bioembed.commands import load_part
from design_sample import SETS, design_sample, show_heading, show_scores


@click.command(help=__doc__)
@click.argument("recordings", type=click.Path(exists=True, path_type=Path))
@click.option("--models", default="tiny:species,tiny:speech,base:species", show_default=True)
@click.option("--clips", default=120, show_default=True, help="From each set.")
def main(recordings: Path, models: str, clips: int) -> None:
    samples = [design_sample(recordings, name, clips) for name in SETS]
    sets = [bare(sample) for sample in samples]
    show_heading("checkpoint", "input", "layer", "pooling")
    for size, kind in (model.split(":") for model in models.split(",")):
        options = {"weights": f"openai/whisper-{size}", "input": kind}
        options |= {"layer": "auto", "pooling": "mean-std"}
        scores: dict[tuple[int, str], list[float]] = {}
        for sample, data in zip(samples, sets, strict=True):
            species = replace(data.species, time_expansion=1)
            embedder = bioembed.load_embedder("whisper", species=species, options=options)
            part = load_part(data, "all", sample_rate=embedder.sample_rate)
            labelled = dict(zip(data.clips, sample, strict=True))
            labels = [labelled[clip] for clip in part.clips]
            rows = np.asarray(embedder.embed(part.waveforms), dtype=np.float32)
            layers = np.split(rows, len(getattr(embedder, "candidates", ())), axis=1)
            for layer, both in enumerate(layers):
                for pooling, vectors in ("mean", np.hsplit(both, 2)[0]), ("mean-std", both):
                    score = mean_average_precision(vectors, labels)
                    scores.setdefault((layer, pooling), []).append(score)
        for choice, each in scores.items():
            show_scores((size, kind, *choice), each)


if __name__ == "__main__":
    main()
