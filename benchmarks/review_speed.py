"""Times of the review page in headless Chromium, on a large project of simulated vectors.

    python benchmarks/review_speed.py [--clips 100000] [--types 500] [--dimensions 128] [--keep DIR]

The project is that of project_speed.py: half of the clips are of one type, and every recording is
the same 10 s of noise. With `--keep` it is made in DIR, unless it is there already. An action is
timed in the page, from its click or key until the wall shows the result, and again until the
pictures in view have arrived. Each type is opened once, so the browser has none of its pictures.
The map is open throughout.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from project_speed import build

_CLIPS_IN_A_RECORDING = 50
_SHOWN = """async (act) => {
    const frame = () => new Promise(requestAnimationFrame);
    const inView = (picture) =>
        picture.checkVisibility() && picture.getBoundingClientRect().top < innerHeight - 70;
    const pictures = () => [...document.querySelectorAll("#wall img")].filter(inView);
    const started = act ? performance.now() : 0;
    if (act?.key) document.body.dispatchEvent(new KeyboardEvent("keydown", act));
    if (act?.type) document.querySelector(`#type-list [title="${act.type}"]`).click();
    while (document.body.dataset.busy !== "false") await frame();
    const shown = performance.now() - started;
    while (pictures().some((picture) => !picture.complete)) await frame();
    return [shown, performance.now() - started, pictures().length];
}"""
_MAP = """async () => {
    const map = document.getElementById("map");
    while (!Number(map.dataset.dim)) await new Promise(requestAnimationFrame);
    return performance.now();
}"""


def timed(page: Page, **act: object) -> list[float]:
    page.wait_for_timeout(700)  # a person looks before the next action
    times: list[float] = page.evaluate(_SHOWN, {**act, "bubbles": True})
    return times


def row(name: str, times: list[list[float]]) -> None:
    (wall, pictures, count), slowest = np.median(times, axis=0), np.max(times, axis=0)[1]
    print(f"| {name} | {wall:.0f} | {pictures:.0f} | {slowest:.0f} | {count:.0f} |", flush=True)


def measure(page: Page, address: str) -> None:
    # The largest type comes first in the list, and is timed below with its pictures unseen.
    page.goto(f"{address}#type=1", wait_until="domcontentloaded")
    row("the first screen, from opening the address", [page.evaluate(_SHOWN, None)])
    map_ms = page.evaluate(_MAP)
    page.wait_for_selector("#map-colour option >> nth=1", state="attached")
    for name, types in (("a usual type", ["2", "4", "6", "8", "10"]), ("the largest", ["0"])):
        walls, edits, undos = [], [], []
        for each in types:
            walls.append(timed(page, type=each))
            timed(page, key="ArrowRight")
            edits.append(timed(page, key="x"))
            undos.append(timed(page, key="z"))
        row(f"open {name}", walls)
        row("reject one of its clips", edits)
        row("undo that", undos)
        row("confirm all of it", [timed(page, key="C", shiftKey=True)])
        timed(page, key="z")
    question_ms = timed(page, key="q")[0]
    print(f"\nThe first map is drawn {map_ms / 1000:.1f} s after opening the address.")
    print(f"The first question takes {question_ms / 1000:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--types", type=int, default=500)
    parser.add_argument("--dimensions", type=int, default=128)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = (arguments.keep or Path(scratch, "made")).absolute()
        if not (folder / "project.sqlite").exists():
            folder.mkdir(parents=True, exist_ok=True)
            audio = build(folder, arguments.clips, arguments.types, arguments.dimensions)
            for number in range(arguments.clips // _CLIPS_IN_A_RECORDING + 1):
                os.link(audio, folder / f"{number}.wav")
        shutil.copy(folder / "project.sqlite", scratch)  # the edits are made in a copy
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 720})
        page.set_default_timeout(300_000)
        command = [sys.executable, "-m", "bioembed", "review", scratch, "--no-browser"]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                address = server.stdout.readline().strip()
                print(f"The address is printed after {time.perf_counter() - started:.1f} s.\n")
                print("| action | the wall, ms | with pictures | slowest | pictures |")
                print("|---|---:|---:|---:|---:|")
                measure(page, address)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
