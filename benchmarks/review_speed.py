"""Times of the review page in headless Chromium, on a large project of simulated vectors.

    python benchmarks/review_speed.py [--clips 100000] [--types 500] [--dimensions 128]

The project is that of project_speed.py: half of the clips are of one type, and every recording is
the same 10 s of noise. An action is timed in the page, from its click or key until the wall shows
the result, and again until the pictures in view have arrived. The map is open throughout.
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

_REPEATS = 5
_CLIPS_IN_A_RECORDING = 50
_SHOWN = """async (act) => {
    const wall = document.getElementById("wall");
    const frame = () => new Promise(requestAnimationFrame);
    const inView = (picture) => picture.getBoundingClientRect().top < innerHeight - 70;
    const started = act ? performance.now() : 0;
    if (act) delete wall.dataset.revision;
    if (act?.key) document.body.dispatchEvent(new KeyboardEvent("keydown", act));
    if (act?.type) document.querySelector(`#type-list [title="${act.type}"]`).click();
    while (!wall.dataset.revision) await frame();
    const shown = performance.now() - started;
    while ([...wall.querySelectorAll("img")].some((p) => inView(p) && !p.complete)) await frame();
    return [shown, performance.now() - started];
}"""


def timed(page: Page, **act: object) -> list[float]:
    page.wait_for_timeout(700)  # a person looks before the next action
    times: list[float] = page.evaluate(_SHOWN, {**act, "bubbles": True})
    return times


def row(name: str, times: list[list[float]]) -> None:
    (wall, pictures), slowest = np.median(times, axis=0), np.max(times, axis=0)[0]
    print(f"| {name} | {wall:.0f} | {slowest:.0f} | {pictures:.0f} |", flush=True)


def measure(page: Page, address: str) -> None:
    page.goto(address, wait_until="domcontentloaded")
    row("the first screen, from opening the address", [page.evaluate(_SHOWN, None)])
    started = time.perf_counter()
    page.wait_for_selector("#map[data-lit]")
    page.wait_for_selector("#map-colour option >> nth=1", state="attached")
    map_s = time.perf_counter() - started
    for name, types in (("a usual type", ["2", "4", "6", "8", "10"]), ("the largest", ["0"] * 5)):
        walls, edits, undos = [], [], []
        for each in types[:_REPEATS]:
            timed(page, type="1")
            walls.append(timed(page, type=each))
            page.click("#wall .tile", modifiers=["Control"])
            edits.append(timed(page, key="x"))
            undos.append(timed(page, key="z"))
        row(f"open {name}", walls)
        row("reject one of its clips", edits)
        row("undo that", undos)
        row("confirm all of it", [timed(page, key="C", shiftKey=True)])
    started = time.perf_counter()
    page.keyboard.press("q")
    page.wait_for_selector("#question .tile")
    print(f"\nThe map and its columns follow the first screen by {map_s:.1f} s.")
    print(f"The first question takes {time.perf_counter() - started:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--types", type=int, default=500)
    parser.add_argument("--dimensions", type=int, default=128)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        audio = build(Path(folder), arguments.clips, arguments.types, arguments.dimensions)
        for number in range(arguments.clips // _CLIPS_IN_A_RECORDING + 1):
            os.link(audio, Path(folder, f"{number}.wav"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 720})
        page.set_default_timeout(300_000)
        command = [sys.executable, "-m", "bioembed", "review", folder, "--no-browser"]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                address = server.stdout.readline().strip()
                print(f"The address is printed after {time.perf_counter() - started:.1f} s.\n")
                print("| action | median, ms | slowest, ms | with pictures, median |")
                print("|---|---:|---:|---:|")
                measure(page, address)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
