"""Times of opening, searching and editing a project of simulated vectors.

    python benchmarks/project_speed.py [--clips 100000] [--types 500] [--dimensions 128]

Half of the clips are of one type, so that the edits of a whole type are as large as they can be.
The query file is real audio, embedded by `random`, whose own time is next to nothing.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from scipy.cluster.hierarchy import linkage

import bioembed
from bioembed._util.arrays import unit_rows
from bioembed.clustering.hierarchy import Hierarchy
from bioembed.project.creation import NewProject, create, first_state
from bioembed.project.store import clip_ids
from bioembed.tables.clip_table import clip_table

_REPEATS = 5


def build(folder: Path, clips: int, types: int, dimensions: int) -> Path:
    """A small real project lends its settings to the large one."""
    rng, audio = np.random.default_rng(0), folder / "noise.wav"
    soundfile.write(audio, rng.normal(0, 0.1, 160_000), 16_000)
    boxes = [bioembed.Clip(path=audio, onset_s=n, offset_s=n + 1) for n in range(8)]
    data, options = bioembed.load_data(boxes, species="generic"), {"dimensions": dimensions}
    bioembed.cluster(
        data, "random", options=options, keep_background=True, out=folder, report=False
    )
    with bioembed.open_project(folder) as small:
        about = small.about
    first = data.items[0]
    items = [
        replace(
            first,
            clip=replace(first.clip, individual=f"bird{n % 200}"),
            audio=replace(first.audio, path=folder / f"{n // 50}.wav", start=n, stop=n + 16_000),
        )
        for n in range(clips)
    ]
    clusters = np.where(np.arange(clips) % 2, 0, np.arange(clips) // 2 % types)
    centres = rng.normal(size=(types, dimensions))
    vectors = centres[clusters] + rng.normal(0, 0.5, (clips, dimensions))
    tree = linkage(centres, "average")
    tree[:, 2] /= 0.99 * tree[0, 2]
    names = list(map(str, range(types)))
    new = NewProject(
        ids=clip_ids(item.audio for item in items),
        table=clip_table(items),
        unit=unit_rows(vectors.astype(np.float32)),
        state=first_state(bioembed.Grouping(clusters), names, kept_labels=False),
        hierarchy=Hierarchy(clusters, tree),
        about=about,
        model={},
    )
    create(folder, new)
    return audio


def milliseconds(action: Callable[[], object]) -> tuple[float, float]:
    """By the clock, and of the processor's time."""
    clock, processor = time.perf_counter(), time.process_time()
    action()
    return 1000 * (time.perf_counter() - clock), 1000 * (time.process_time() - processor)


def show(name: str, times: list[tuple[float, float]]) -> None:
    clock, processor = np.median(times, axis=0)
    print(f"| {name} | {clock:.0f} | {max(times)[0]:.0f} | {processor:.0f} |", flush=True)


def measure(folder: Path, audio: Path) -> None:
    project = bioembed.open_project(folder)
    show("open, and list the types", [milliseconds(lambda: bioembed.open_project(folder).types())])
    large, small = project.ids("0"), project.ids("1")
    searches: dict[str, Callable[[], object]] = {
        "search by a clip": lambda: project.similar(small[0]),
        "search, leaving out its individual": lambda: project.similar(
            small[0], leave_out=["individual"]
        ),
        "search, leaving out its recording": lambda: project.similar(
            small[0], leave_out=["recording"]
        ),
        "search by the largest type": lambda: project.similar("0"),
        "search by an interval of a file": lambda: project.similar(f"{audio}#0.5-1.5"),
    }
    edits: dict[str, Callable[[], object]] = {
        "rename": lambda: project.rename("0", "A"),
        "move one clip": lambda: project.move(small[:1], "0"),
        "reject a small type": lambda: project.reject(small),
        "confirm the largest type": lambda: project.confirm(large),
        "merge the largest type": lambda: project.merge(["1", "0"]),
        "split it, as previewed": lambda: project.split("0", [large[::2], large[1::2]]),
        "cut coarser": lambda: project.cut(1.2),
    }
    undoing = []
    for name, action in (searches | edits).items():
        times = []
        for _ in range(_REPEATS):
            times.append(milliseconds(action))
            if name in edits:
                undoing.append(milliseconds(project.undo))
        show(name, times)
    show("undo", undoing)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--types", type=int, default=500)
    parser.add_argument("--dimensions", type=int, default=128)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        audio = build(Path(folder), arguments.clips, arguments.types, arguments.dimensions)
        print("| action | median, ms | slowest, ms | processor, ms |\n|---|---|---|---|")
        measure(Path(folder), audio)


if __name__ == "__main__":
    main()
