"""The HTML reports, in headless Chromium with no network, and the figures."""

import base64
import io
import json
import re
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from PIL import Image

import bioembed
from bioembed.clustering.density import Space
from bioembed.report import html, media
from bioembed.report.mixups import mixups
from bioembed.report.pictures import picture_of
from browser_support import HOSTILE, chromium
from project_support import make_project
from support import read_csv, rows_of, write_manifest, write_song

# Where the middle of a clip's point is on the screen.
POINT = """clip => {
    const [box, [x, y]] = [byId("map").getBoundingClientRect(), map.place(clip)];
    return [box.left + x, box.top + y];
}"""
LONELIEST = """clips => {
    const { x, y } = space();
    const apart = (a, b) => a === b ? 1e9 : Math.hypot(x[a] - x[b], y[a] - y[b]);
    const room = (a) => Math.min(...x.map((_, b) => apart(a, b)));
    return clips.reduce((best, clip) => room(clip) > room(best) ? clip : best);
}"""
DECODED = """async () => {
    const text = atob(document.getElementById("clip-sound").src.split(",")[1]);
    const bytes = Uint8Array.from(text, (letter) => letter.charCodeAt(0));
    const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(bytes.buffer);
    return Array.from(sound.getChannelData(0));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@contextmanager
def opened(browser, path):
    """The page. It may raise no error and no dialog, and ask for nothing but itself."""
    address, problems = Path(path).absolute().as_uri(), []
    with browser.new_context(offline=True, viewport={"width": 1240, "height": 900}) as context:
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda asked: asked.url != address and problems.append(asked.url))
        page.goto(address, timeout=120_000)
        page.wait_for_selector("body[data-ready]", timeout=120_000)
        yield page
    assert [each for each in problems if not str(each).startswith(("data:", "blob:"))] == []


def click(page, clips):
    """Click the point that has most room among these clips, and return its name."""
    clip = page.evaluate(LONELIEST, list(clips))
    page.locator("#map").scroll_into_view_if_needed()
    name = page.evaluate("clip => content.clips[clip]", clip)
    page.mouse.move(*page.evaluate(POINT, clip), steps=3)
    page.wait_for_function("name => byId('hover').textContent.startsWith(name)", arg=name)
    page.mouse.click(*page.evaluate(POINT, clip))
    page.wait_for_function("name => byId('clip-name').textContent === name", arg=name)
    return name


def stored(path, name):
    pattern = f'<script id="{name}" type="application/json">(.*?)</script>'
    return json.loads(re.search(pattern, Path(path).read_text("utf-8"))[1])


def shape(picture):
    """A spectrogram, coarse and without its background, as a unit vector."""
    small = np.array(picture.resize((60, 40), Image.BOX), dtype=float)
    small = (np.median(small, axis=1, keepdims=True) - small).clip(0)
    return (small - small.mean()).ravel() / np.linalg.norm(small - small.mean())


def test_a_click_shows_and_plays_that_very_song(browser, cli, shared, tmp_path):
    rows = [row for row in rows_of(shared / "data/ovenbird/manifest.csv") if row["split"] == "val"]
    manifest = write_manifest(tmp_path / "m.csv", rows[::14])
    cli("cluster", "--data", manifest, "--species", "ovenbird", "--out", "o")
    data = bioembed.load_data(manifest, species="ovenbird")
    pictures = bioembed.EmbedderSpec(load=lambda context: Pictures(context.species))
    truth = bioembed.embed(data, pictures)
    with opened(browser, "o/report.html") as page:
        for half in (range(20), range(20, 40)):
            name = click(page, half)
            seen = Image.open(io.BytesIO(page.locator("#clip-picture").screenshot())).convert("L")
            sound = np.array(page.evaluate(DECODED.replace("RATE", "22050")), dtype=np.float32)
            assert len(sound) / 22_050 == pytest.approx(3, abs=0.15)
            for picture in (seen, picture_of(sound, 22_050, data.species, (180, 96))):
                assert Path(truth.ids[(truth.vectors @ shape(picture)).argmax()]).name == name
        page.wait_for_function("byId('clip-sound').currentTime > 0")
        rows = read_csv("o/clusters.csv")
        largest = [row for row in rows if row["cluster"] == "0"]
        confidence = {Path(row["path"]).name: float(row["confidence"]) for row in largest}
        doubtful = Path(page.locator(".doubtful .card").first.get_attribute("title")).name
        assert confidence[doubtful] == min(confidence.values())


class Pictures:
    def __init__(self, species):
        self.species, self.sample_rate = species, species.sample_rate

    def embed(self, waveforms):
        return [shape(picture_of(w, self.sample_rate, self.species, (180, 96))) for w in waveforms]


def test_benchs_report_has_every_part_and_users_text_stays_text(browser, cli, choir, tmp_path):
    rows = rows_of(choir)
    for row in rows[-12:]:
        row["label"] = HOSTILE
    rows[-1]["path"] = write_song(tmp_path / "<b>&.wav", 5000)
    rows.append({**rows[-1], "path": "<i>gone.wav"})
    manifest = write_manifest(tmp_path / "m.csv", rows)
    cli("bench", "--data", manifest, "--embedders", "random,lagcov", "--clustering", "paper")
    with opened(browser, "bioembed-results/report.html") as page:
        nmi = bioembed.load_results("bioembed-results")["random"].versus_best["nmi"]
        assert f"{nmi.value:+.3f} ({nmi.low:+.2f}, {nmi.high:+.2f})" in page.inner_text("#summary")
        assert "<i>gone.wav" in page.inner_text("#skipped")
        assert all(fact in page.inner_text("#methods") for fact in ("seed 0", "arXiv:1802.03426"))
        assert HOSTILE in page.inner_text("#legend")
        odd = page.evaluate("content.clips.findIndex((name) => name.endsWith('<b>&.wav'))")
        page.evaluate("clip => showClip(clip)", odd)
        assert HOSTILE in page.inner_text("#clip-facts")
        page.locator(".card").first.click()
        assert page.locator(".card").first.get_attribute("title") == page.inner_text("#clip-name")
        for colour, count in (("individual", 3), ("type", 6)):
            page.select_option("#colour", colour)
            assert page.locator("#legend li").count() == count
        page.select_option("#highlight", "1")
        page.wait_for_selector("#map[data-lit='12']")
        page.select_option("#space", label="random")
        assert HOSTILE in page.locator(".checks:visible").inner_text()
        assert page.locator("b, i, img[src=x]").count() == 0
    assert np.array(Image.open("bioembed-results/tsne.png").convert("L")).std() > 5
    texts = list(ElementTree.parse("bioembed-results/tsne.svg").getroot().itertext())
    assert [text.split(":")[0] for text in texts if ": NMI" in text] == ["lagcov", "random"]
    cli("bench", "--data", manifest, "--embedders", "random", "--clustering=paper", "--no-report")
    assert not list(Path("bioembed-results").glob("*.[hp][tn]*"))


def test_a_large_run_is_sampled_to_fit_and_says_so(browser, choir, monkeypatch):
    """21,000 clips with made-up vectors, mapped by their first two dimensions."""
    monkeypatch.setattr(html, "map_of", lambda vectors, _: ("UMAP", vectors[:, :2]))
    monkeypatch.setattr(html, "MOST_BYTES", most := 3_200_000)
    data, rng = bioembed.load_data(choir), np.random.default_rng(0)
    items = [data.items[n % 240] for n in range(21_000)]
    items = [replace(i, clip=replace(i.clip, name=f"song {n}")) for n, i in enumerate(items)]
    clusters = np.arange(21_000) % 300
    vectors = (rng.normal(size=(300, 4))[clusters] + rng.normal(0, 0.05, (21_000, 4))).astype("f4")
    spaces = [Space("made up", vectors, clusters)]
    empty = dict.fromkeys(("lead", "tables", "notes", "skipped"), ())
    page = html.Page(
        title="", items=items, data=data, spaces=spaces, methods=("", []), seed=0, **empty
    )
    html.write_page(page, Path("large.html"))
    assert 0.95 * most < Path("large.html").stat().st_size <= most
    heard = {int(clip) for clip in stored("large.html", "media")}
    assert 300 < len(heard) < media.MOST_CLIPS
    assert all(
        typical[0] in heard for typical in stored("large.html", "content")["spaces"][0]["typical"]
    )
    with opened(browser, "large.html") as page:
        assert "a sample of 20,000 of the 21,000 clips" in page.inner_text("#sampling")
        assert f"a sample of {len(heard)} have a picture" in page.inner_text("#sampling")
        click(page, [clip for clip in range(200) if clip not in heard])
        assert "left out" in page.inner_text("#clip-axes")
        page.click("#clip-nearest")
        assert page.locator("#clip-picture").is_visible()

        def places():
            return np.array([page.evaluate(POINT, clip) for clip in (0, 1)])

        whole, box = places(), page.locator("#map").bounding_box()
        page.mouse.move(*whole[0] - (10, box["height"] / 40))
        page.mouse.down()
        page.mouse.move(*whole[0] + (10, box["height"] / 40), steps=2)
        page.mouse.up()
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        zoomed = middle + 20 * (whole - whole[0])
        assert places() == pytest.approx(zoomed, rel=0.01, abs=3)
        page.keyboard.down("Shift")
        page.mouse.down()
        page.mouse.move(*whole[0] + (40, box["height"] / 40), steps=2)
        page.mouse.up()
        assert places()[0] == pytest.approx(np.add(middle, (30, 0)), abs=3)
        page.click("#fit")
        assert np.ptp(places(), axis=0) == pytest.approx(np.ptp(whole, axis=0))
        with page.expect_download() as saved:
            page.click("#save")
        assert np.array(Image.open(saved.value.path()).convert("L")).std() > 5


def test_a_bench_in_which_everything_failed_still_has_its_report(cli, choir):
    cli("bench", "--data", choir, "--embedders", "drl", "--set", "drl.weights=gone", status=3)
    assert "unavailable" in Path("bioembed-results/report.html").read_text("utf-8")


def test_splits_and_merges_are_named():
    types = np.repeat([0, 1, 2, 3], 10)
    clusters = np.repeat([0, 1, 2, 2, 2, 2, -1, -1], 5)
    clusters[10] = 0  # one stray clip is neither a split nor a merge
    split, merged = mixups(types, list("ABCD"), clusters, list("012"))
    assert sorted(split.lines) == [["A", "10", "0 (5), 1 (5)"], ["D", "10", "noise (10)"]]
    assert merged.lines == [["2", "C (10), B (9)"]]


@pytest.mark.parametrize("labelled", [False, True])
def test_two_birds_that_were_sorted_apart_are_never_offered_as_one_split_type(labelled):
    with bioembed.open_project(make_project()) as project:
        clips, unit, data = project.clips(), project.vectors(), project.dataset()
    items = [e if labelled else replace(e, clip=replace(e.clip, label=None)) for e in data.items]
    clusters = np.array([int(e.type) + 3 * (e.clip.individual == "red") for e in clips])
    space, empty = Space("", unit, clusters), dict.fromkeys(("lead", "tables", "notes", "skipped"))
    together = html.Page(title="", items=items, data=data, spaces=[], methods=(), seed=0, **empty)

    def offered(page):
        lines = html._checks(page, space, *html.types_of(items, data))[0].lines
        pairs = [re.findall(r"(\d) \(", line[2]) if labelled else line[:2] for line in lines]
        return [pair for pair in pairs if int(pair[0]) // 3 != int(pair[1]) // 3]

    assert len(offered(together)) == 3
    assert offered(replace(together, apart=True)) == []


def test_ultrasound_is_slowed_until_it_can_be_heard():
    bat = bioembed.Species(name="bat", sample_rate=250_000, fmin_hz=15_000, fmax_hz=110_000)
    path = write_song(Path("bat.wav"), 60_000, seconds=0.1, rate=250_000)
    [item] = bioembed.load_data(path, species=bat).items
    [(_, text)] = media.media_of([(0, item.audio)], bat, 1800, 10**6).values()
    sound, rate = soundfile.read(io.BytesIO(base64.b64decode(text)))
    loudest = np.abs(np.fft.rfft(sound)).argmax() * rate / len(sound)
    assert len(sound) / rate == pytest.approx(0.5, abs=0.06)
    assert 11_500 < loudest < 15_500
