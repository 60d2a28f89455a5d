"""The review page in headless Chromium: act through the page, then look at the project on disk."""

import io
import shutil
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from browser_support import HOSTILE, chromium
from project_support import make_project, sizes_of
from review_support import served
from support import read_csv

PLACE = """async (id) => {
    const main = document.querySelector("script[type=module]").src;
    return (await import(new URL("map/map.js", main))).placeOf(id);
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


class Tab:
    """A page, and the project as it is on disk."""

    def __init__(self, page, project):
        self.page, self.project = page, project

    def expect(self, selector):
        from playwright.sync_api import expect

        return expect(self.page.locator(selector))

    def wall(self):
        self.page.wait_for_selector(f"#wall[data-revision='{self.project.revision}'] .tile")
        return self.page.eval_on_selector_all("#wall .tile", "all => all.map(t => t.dataset.id)")

    def rectangle(self, selector):
        """Found and measured in one step, since the page may draw it anew in between."""
        measure = "selector => document.querySelector(selector)?.getBoundingClientRect().toJSON()"
        return self.page.wait_for_function(measure, arg=selector).json_value()

    def click(self, id, *modifiers):
        self.page.click(f"#wall [data-id='{id}']", modifiers=modifiers)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def fill(self, key, text):
        self.press(key)
        self.page.fill("dialog input", text)

    def drag(self, start, *path):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        for point in path:
            self.page.mouse.move(*point, steps=2)
        self.page.mouse.up()

    def saved(self, summary):
        self.expect("#toast").to_contain_text(summary)
        self.expect("#saved").to_have_text("✓ Saved")


@contextmanager
def opened(browser, server, folder, allowed=()):
    """It may log no error but the `allowed`, show no alert, and ask no other server."""
    from playwright.sync_api import expect

    expect.set_options(timeout=180_000)
    problems, own = [], (f"http://127.0.0.1:{server.port}/", "blob:", "data:")
    look = {"viewport": {"width": 1366, "height": 720}, "reduced_motion": "reduce"}
    with browser.new_context(**look) as context, bioembed.open_project(folder) as disk:
        page = context.new_page()
        page.set_default_timeout(180_000)
        page.on("console", lambda said: said.type == "error" and problems.append(said.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("dialog", lambda dialog: problems.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda asked: asked.url.startswith(own) or problems.append(asked.url))
        page.goto(server.address)
        yield Tab(page, disk)
    assert [each for each in problems if not any(word in each for word in allowed)] == []


class ByLabel:
    """Real syllables in their true types, so that no test hangs on a clusterer."""

    def __init__(self, clips):
        self.labels = [clip.label for clip in clips]

    def describe(self):
        return {"name": "by-label"}

    def sort(self, vectors, seed, hints):
        kinds = sorted(set(self.labels), key=lambda label: (-self.labels.count(label), label))
        return bioembed.Grouping(np.array([kinds.index(label) for label in self.labels]))


@pytest.fixture(scope="module")
def finch(shared, tmp_path_factory):
    """Three recordings of a Bengalese finch, and their server."""
    clips = bioembed.load_data(shared / "data/bengalese-finch/manifest.csv").clips
    files = sorted({clip.path for clip in clips if clip.individual == "bl26lb16"})[:3]
    clips = [clip for clip in clips if clip.path in files]
    folder = tmp_path_factory.mktemp("finch") / "project"
    data = bioembed.load_data(clips, species="bengalese-finch")
    bioembed.cluster(data, "lagcov", clustering=ByLabel(clips), out=folder, report=False)
    with served(folder) as server:
        yield server, folder


def test_a_wall_scrolls_plays_and_is_linked_with_the_map(browser, finch):
    with opened(browser, *finch) as tab:
        page, project = tab.page, tab.project
        doubtful = project.ids("0", order="doubt")
        first = tab.wall()
        assert first == doubtful[: len(first)] != doubtful
        page.locator("#wall-state").scroll_into_view_if_needed()
        page.wait_for_selector(f"#wall .tile >> nth={len(first)}")
        widths = page.eval_on_selector_all(
            "#wall img", "all => all.map(each => each.getBoundingClientRect().width)"
        )
        seconds = [each.audio.duration_s for each in project.clips(doubtful[: len(widths)])]
        scales = np.array(widths) / seconds
        assert np.ptp(scales) < 0.01 * scales.mean() < np.ptp(widths) / np.mean(seconds)
        tab.expect("#wall .plot >> nth=0").to_contain_text("kHz")

        tab.press("<", "<", "<")
        tab.click(first[1])
        page.wait_for_function("() => parseFloat(document.querySelector('.cursor')?.style.left)")
        played = page.evaluate("() => document.getElementById('sound').duration")
        assert played == pytest.approx(10 * seconds[1], rel=0.02)
        tab.expect(f"#map[data-lit='{len(doubtful)}'][data-rings='2']").to_be_visible()

        other = project.ids("2", order="typicality")[0]
        page.mouse.click(*page.evaluate(PLACE, other))
        tab.expect("#wall-title").to_have_text("Type 2")
        tab.expect("#wall [aria-selected=true]").to_have_count(1)
        x, y = page.evaluate(PLACE, other)
        tab.drag((x - 12, y - 12), (x + 12, y - 12), (x + 12, y + 12), (x - 12, y + 12))
        tab.expect("#wall-title").to_have_text("Lassoed on the map")
        assert other in tab.wall()

        page.click("#type-list button >> nth=0")
        page.select_option("#map-colour", "file")
        page.click("#legend button >> nth=1")
        in_file = set(project.ids_in(sorted(project.recordings())[1])) & set(doubtful)
        tab.expect("#wall-count").to_have_text(f"{len(in_file)} clips")
        assert set(tab.wall()) <= in_file


def test_every_edit_of_real_syllables_reaches_the_disk(browser, finch):
    with opened(browser, *finch) as tab:
        page, project = tab.page, tab.project
        ids, before = tab.wall(), sizes_of(project)
        tab.click(ids[0])
        tab.click(ids[2], "Shift")
        tab.fill("m", HOSTILE)
        tab.press("Enter")
        tab.saved("Moved 3 clips")
        assert set(project.ids(HOSTILE)) == set(ids[:3])
        tab.expect("#type-list").to_contain_text(HOSTILE)
        tab.expect(f"[aria-selected=true][data-id='{ids[3]}']").to_be_visible()
        tab.press("x")
        tab.saved("Rejected 1 clip")
        assert project.ids("rejected") == [ids[3]]

        one, two = (tab.rectangle(f"[data-id='{id}']") for id in tab.wall()[:2])
        tab.drag((one["x"] + 30, one["y"] + 30), (two["x"] + 30, two["y"] + 50))
        tab.press("c")
        tab.saved("Confirmed 2 clips")
        assert {c.id for c in project.clips(project.ids("0")) if c.confirmed} == set(ids[4:6])

        tab.fill("n", "down sweep")
        tab.press("Enter")
        tab.expect("#wall-title").to_have_text("down sweep")
        tab.press("j")
        tab.fill("g", "down")
        tab.press("Enter")
        tab.saved("Merged 1 into down sweep")
        assert sizes_of(project)["down sweep"] == before["0"] + before["1"] - 4
        tab.press("s", "2")
        tab.expect(".preview .row").to_have_count(2)
        tab.press("Enter")
        tab.saved("Split")
        assert sizes_of(project)["down sweep_1"] == pytest.approx(before["1"], rel=0.3)
        assert page.locator("b, img[src=x]").count() == 0

        tab.press(*"z" * 6)
        tab.saved("Undone: Moved 3 clips")
        assert sizes_of(project) == before
        tab.press("Shift+Z")
        tab.saved("Redone: Moved 3 clips")
        tab.press("z")
        tab.saved("Undone")


def test_boxes_are_added_resized_and_deleted_and_a_file_finds_its_like(browser, finch):
    with opened(browser, *finch) as tab:
        page, project = tab.page, tab.project
        tab.click(id := tab.wall()[0])
        (clip,) = project.clips([id])
        tab.press("o")
        box = tab.rectangle(f".box[data-id='{id}'][aria-current=true]")
        x, y, width = box["x"], box["y"] + 80, box["width"]
        tab.drag((x + width - 1, y), (x + width / 2, y))
        tab.saved("Resized")
        (shorter,) = (c for c in project.clips() if c.onset_s == clip.onset_s)
        assert shorter.audio.duration_s == pytest.approx(clip.audio.duration_s / 2, rel=0.15)
        assert shorter.type == clip.type
        assert np.allclose(project.embed([shorter.clip]), project.vectors([shorter.id]), atol=1e-4)
        tab.press("Delete")
        tab.saved("Deleted")
        tab.expect(f".box[data-id='{shorter.id}']").to_have_count(0)
        tab.drag((x, y), (x + width, y))
        tab.saved("Added")
        (added,) = project.clips(project.ids("noise"))
        times = pytest.approx((clip.onset_s, clip.offset_s), abs=0.003)
        assert (added.onset_s, added.offset_s) == times
        tab.press("z", "z", "z")
        tab.saved("Undone: Resized")

        sound, rate = soundfile.read(clip.clip.path, start=clip.audio.start, stop=clip.audio.stop)
        soundfile.write("heard.wav", sound, rate, "FLOAT")
        page.set_input_files("#file", "heard.wav")
        tab.expect("#wall-title").to_have_text("Similar to heard.wav")
        assert tab.wall()[0] == id
        tab.click(id)
        tab.press("f")
        tab.expect("#wall-title").to_contain_text(clip.clip.path.name)
        assert tab.wall()[:5] == [match.clip.id for match in project.similar(id, 5)]


def test_the_slider_the_questions_and_the_results(browser):
    folder = make_project()
    with served(folder) as server, opened(browser, server, folder) as tab:
        page, project = tab.page, tab.project
        tab.wall()
        tab.press("?")
        tab.expect("dialog").to_contain_text("Coarser")
        tab.press("Escape")
        page.fill("#cut", "-1.5")
        tab.saved("Cut")
        assert len(project.types()) == 6

        asked = project.next_question()
        page.click("[data-command=view-questions]")
        page.wait_for_selector(f"#question[data-revision='{project.revision}']")
        tab.expect("#question .option").to_have_count(3)
        tab.press("1")
        tab.saved(f"Merged {asked.type} into {asked.options[0].type}")
        assert len(project.types()) == 5

        tab.press("e")
        page.locator("#results img").first.evaluate("picture => picture.decode()")
        tab.expect("#results table >> nth=0").to_contain_text("blue")
        files = []
        for key in "1234":
            with page.expect_download() as download:
                tab.press(key)
            files.append(Path(download.value.path()))
        assert [row["cluster"] for row in read_csv(files[0])] == [c.type for c in project.clips()]
        names = [zipfile.ZipFile(io.BytesIO(each.read_bytes())).namelist() for each in files[1:]]
        assert "raven/blue/dawn.selections.txt" in names[0]
        assert "audacity/red/dawn.txt" in names[1]
        assert "measures/repertoire.csv" in names[2]


def test_missing_audio_another_editor_and_a_stopped_server_lose_nothing(browser):
    folder = make_project()
    shutil.rmtree("study/audio/red")
    allowed = "409", "ERR_CONNECTION", "ERR_EMPTY_RESPONSE"
    with served(folder) as server, opened(browser, server, folder, allowed) as tab:
        ids, project = tab.wall(), tab.project
        tab.expect("#wall .absent").to_have_text(["Audio not found"] * 4)
        lost = next(c.id for c in project.clips(ids) if c.clip.individual == "red")
        tab.click(lost)
        tab.expect("#toast").to_contain_text("relocate")
        tab.press("x")
        tab.saved("Rejected")

        tab.fill("n", "mine")
        project.rename("1", "theirs")
        tab.expect("#type-list").to_contain_text("theirs")
        tab.press("Enter")
        tab.expect("#toast").to_contain_text("Not saved. The project was changed elsewhere")
        tab.expect("#saved").to_have_text("Last edit not made")

        tab.click(tab.wall()[0], "Control")
        server.process.kill()
        tab.expect("#banner").to_contain_text("run bioembed review again")
        tab.press("a", "x")
        tab.expect("#toast").to_contain_text("Not saved. The server")
        tab.expect("#wall .tile").to_have_count(7)
        assert (sizes_of(project), project.ids("rejected")) == (
            {"0": 7, "theirs": 8, "2": 8},
            [lost],
        )
