"""The review page in headless Chromium: act through the page, then look at the project on disk."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed.workflows import measure
from browser_support import HOSTILE
from project_support import ByTurn, sizes_of, write_season
from support import RATE, read_csv

ONLY_RED = "column=individual&value=red"
SHOW_ONLY_RED = "Shift+L", ("ind",), "Enter", ("red",), "Enter"
OUT_OF_REACH = """() => [...document.querySelectorAll("button, select, input")].filter((each) => {
    const { left, right, top, bottom, width } = each.getBoundingClientRect();
    if (!width || each.closest(".list, #legend, .sheet")) return right > innerWidth;
    return !each.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2))
        || right > innerWidth || bottom > innerHeight;
}).map((each) => each.outerHTML)"""
SCROLL_DOWN = "sheet => { sheet.scrollTop = 9999; return sheet.scrollTop; }"
IS_WHOLE = "one => one.scrollWidth <= one.clientWidth"


def types_of(project, bird):
    return [(c.type, c.confirmed, c.rejected) for c in project.clips() if c.clip.individual == bird]


def box_of(id):
    return f".box[data-id='{id}']"


class ByLabel:
    """Real syllables in their true types, so that no test hangs on a clusterer."""

    def __init__(self, clips):
        self.labels = [clip.label for clip in clips]

    def describe(self):
        return {"name": "by-label"}

    def sort(self, vectors, seed, hints):
        kinds = sorted(set(self.labels), key=lambda label: (-self.labels.count(label), label))
        return bioembed.Grouping(np.array([kinds.index(label) for label in self.labels]))


def test_real_syllables_are_seen_heard_and_edited(shared, open_tab):
    clips = bioembed.load_data(shared / "data/bengalese-finch/manifest.csv").clips
    files = sorted({clip.path for clip in clips if clip.individual == "bl26lb16"})[:3]
    clips = [clip for clip in clips if clip.path in files]
    data = bioembed.load_data(clips, species="bengalese-finch")
    bioembed.cluster(data, "lagcov", clustering=ByLabel(clips), out="finch", report=False)
    project = bioembed.open_project("finch")
    tab, doubtful, before = open_tab(project), project.ids("0", order="doubt"), sizes_of(project)
    page, ids = tab.page, tab.ids()
    assert ids == doubtful[: len(ids)]
    assert tab.press("+", "+", *"bbbb").ids() == ids[:48]  # no page that is far out of sight
    tab.press("-", "-")
    page.locator("#wall-state").evaluate("end => end.scrollIntoView()")
    page.wait_for_selector("#wall .tile >> nth=48")
    widths = page.eval_on_selector_all("#wall img", "all => all.map(each => each.style.width)")
    seconds = [each.audio.duration_s for each in project.clips(doubtful[: len(widths)])]
    scales = np.array([float(width[:-2]) for width in widths]) / seconds
    assert np.ptp(scales) < 0.01 * scales.mean() < np.ptp(scales * seconds) / np.mean(seconds)

    tab.press("<", "<", "<").click(f"[data-id='{ids[0]}']")
    page.wait_for_function("() => document.getElementById('sound').duration")
    played = page.evaluate("() => document.getElementById('sound').duration")
    assert played == pytest.approx(10 * seconds[0], rel=0.02)
    tab.click(f"[data-id='{ids[2]}']", "Shift").press("m", (HOSTILE,), "Enter", "x")
    assert (set(project.ids(HOSTILE)), project.ids("rejected")) == (set(ids[:3]), [ids[3]])
    assert HOSTILE in tab.text("#type-list")
    assert page.locator("b, img[src=x]").count() == 0
    one, two = (tab.rectangle(f"[data-id='{id}']") for id in ids[4:6])
    tab.drag((one["x"] + 30, one["y"] + 30), (two["x"] + 30, two["y"] + 50))
    tab.press("c", "n", ("down sweep",), "Enter", "/", ("1",), "Enter", "g", ("down",), "Enter")
    assert {c.id for c in project.clips(project.ids("down sweep")) if c.confirmed} == {*ids[4:6]}
    assert sizes_of(project)["down sweep"] == before["0"] + before["1"] - 4
    tab.begin("s", "2")
    tab.expect(".preview .row").to_have_count(2)
    tab.press("Enter")
    assert sizes_of(project)["down sweep_1"] == pytest.approx(before["1"], rel=0.3)
    tab.press(*"z" * 7, "Shift+Z", "z")
    assert sizes_of(project) == before

    (clip,) = project.clips(ids[:1])
    sound, rate = soundfile.read(clip.clip.path, start=clip.audio.start, stop=clip.audio.stop)
    soundfile.write("heard.wav", sound, rate, "FLOAT")
    page.set_input_files("#file", "heard.wav")
    assert (tab.settled().text("#wall-title"), tab.ids()[0]) == ("Similar to heard.wav", clip.id)
    # The filter comes before the best are taken, so even the least alike are found.
    far = project.similar(clip.id, 1000)[-1].clip
    assert far.id not in [match.clip.id for match in project.similar(clip.id, 200)]
    tab.press("ArrowRight", "f", "Shift+L", ("given",), "Enter", (far.clip.label,), "Enter")
    assert far.id in tab.ids()
    project.release()


def test_under_a_filter_no_edit_reaches_a_hidden_clip_unannounced(project, open_tab):
    tab, blue = open_tab(project), types_of(project, "blue")
    tab.press("a", *SHOW_ONLY_RED, "c", "Shift+C", "g", "1", "Enter")
    assert sizes_of(project) == {"0": 4, "1": 12, "2": 8}
    assert (tab.text("#wall-count"), tab.text("#filter-hidden")) == (
        "8 of 12 clips",
        "12 clips hidden",
    )
    tab.begin("s", "3")
    tab.expect("#split-sizes").to_contain_text("3 parts, of 4, ")
    assert "keeps its 4 hidden clips" in tab.text("dialog")
    tab.press("Enter")
    assert len(project.types()) == 5
    tab.press("z", "z", "z", "q")
    for key in "1x1":
        assert {c.clip.individual for c in project.clips(tab.ids("#question .tile"))} <= {"red"}
        tab.press(key)
    assert [edit.kind for edit in project.history()][:2] == ["answer"] * 2
    assert types_of(project, "blue") == blue

    tab.press("z", "z", "z", "t")
    tab.page.fill("#cut", "-1.5")
    tab.expect("dialog").to_contain_text("It will also move 6 hidden clips")
    tab.press("Escape")
    assert (types_of(project, "blue"), tab.page.input_value("#cut")) == (blue, "0")


def test_keys_are_neither_dropped_nor_taken_for_what_they_were_not(project, open_tab):
    for old, new in (("1", "14"), ("2", "4")):
        project.rename(old, new)
    tab = open_tab(project, "type=0", allowed=["400"])
    ids = tab.ids()
    tab.press("ArrowRight", "x", "x", "x", "m", "4", "Enter", "m", ("no type",), "Enter")
    assert set(project.ids("rejected")) == set(ids[:3])
    assert (ids[3] in project.ids("4"), project.ids("noise")) == (True, ids[4:5])
    assert sizes_of(project) == {"0": 3, "14": 8, "4": 9}
    assert tab.text("[aria-current=true].type-row").split() == ["0", "3", "–", "–"]  # noqa: RUF001
    assert "0.80" in tab.text(".type-row[title='14']")

    revision = project.revision
    tab.page.focus("#wall-order")
    tab.press("x", "c", "t", "Enter")
    tab.click("#type-search").press(("x4",))
    assert (tab.page.input_value("#type-search"), project.revision) == ("x4", revision)
    assert tab.press("Escape", "/", "4", "Enter").text("#wall-title") == "Type 4"
    tab.press("/", ("14",), "Enter", "g", "4", "Enter")
    assert sizes_of(project) == {"0": 3, "4": 17}

    # An answer counts only for a question that has been seen.
    tab.press("q", "x")
    assert (len(project.ids("rejected")), "not taken" in tab.text("#toast")) == (3, True)


def test_a_name_that_is_typed_ahead_is_never_run_as_commands(project, open_tab):
    tab = open_tab(project, "type=0")
    first, second, *_ = tab.ids()
    with tab.server.held():
        tab.begin("ArrowRight", "m", "e")
        tab.page.click(f"[data-id='{second}']")  # as any job that is no key
        tab.begin(("xtra",), "Enter")
    tab.settled()
    assert (project.ids("extra"), project.ids("rejected")) == ([first], [])
    tab.press("m", ("type 1",), "Enter")
    assert sizes_of(project) == {"0": 6, "1": 9, "2": 8, "extra": 1}


def test_a_question_is_in_sight_and_its_answer_sorts_the_list(project, open_tab):
    tab = open_tab(project).press(*"+++", "q")
    project.move(project.ids("0")[:3], "2", confirm=False)
    tab.expect("#toast").to_contain_text("changed elsewhere")
    last = "#question .subject .tile:last-child"
    assert tab.settled().rectangle(last)["right"] > 1280
    assert tab.press(*["ArrowRight"] * 5).rectangle(last)["right"] < 1280
    assert tab.page.eval_on_selector("#view-questions", SCROLL_DOWN) > 0
    assert tab.press("s").page.eval_on_selector("#view-questions", "one => one.scrollTop") == 0
    assert tab.press("t").page.locator("#type-list .name").all_inner_texts() == ["2", "1", "0"]


def test_the_slider_keeps_names_and_merges_and_hands_the_keyboard_back(project, open_tab):
    tab = open_tab(project)
    tab.press("n", ("trill",), "Enter", "j", "g", "2", "Enter", *",,,,,,")
    assert sizes_of(project) == {"trill": 8, "2": 16}
    tab.press(*"z" * len(project.history()))
    slider = tab.rectangle("#cut")
    tab.page.mouse.click(slider["left"] + 3, slider["top"] + slider["height"] / 2)
    tab.settled().press("ArrowRight")
    assert (len(project.types()), len(project.history()) > 0, len(tab.selected())) == (6, True, 1)
    tab.click("[data-command=settings]").click("#contrast").press("ArrowRight", "x")
    assert len(project.ids("rejected")) == 1


def test_the_place_outlasts_edits_undos_and_reloads(project, open_tab):
    tab = open_tab(project, "sort=checked")
    tab.press("j", "n", ("buzz",), "Enter", "z")
    assert tab.text("#wall-title") == "Type 1"
    assert tab.press("k", "Shift+C", "j").text("#wall-title") == "Type 1"
    assert tab.press("ArrowRight", "f", "j").text("#wall-title") == "Type 2"
    assert tab.press("k", "g", "0", "Enter").text("#wall-title") == "Type 0"
    assert tab.press("j").text("#wall-title") == "Type 2"

    tab.press(*SHOW_ONLY_RED, "b", "ArrowRight", "Shift+ArrowRight")
    seen = tab.ids(), tab.selected(), tab.text("#strip"), tab.text("#wall-title")
    assert (len(seen[0]), len(seen[1]), ONLY_RED in tab.page.url) == (4, 2, True)
    assert (tab.reload().ids(), tab.selected(), tab.text("#strip"), tab.text("#wall-title")) == seen
    tab.press("o", "+")
    boxes = tab.ids(".box"), tab.text("#box-facts")
    assert (tab.reload().ids(".box"), tab.text("#box-facts")) == boxes
    tab.page.go_back()
    tab.expect("#wall [aria-selected=true]").to_have_count(2)


def test_the_lasso_takes_only_what_is_in_view_and_not_rejected(project, open_tab):
    project.reject(rejected := project.ids("0")[:1])
    tab = open_tab(project, "type=1")
    page, target = tab.page, project.ids("0")[1]
    page.mouse.click(*tab.point(target))
    assert (tab.settled().text("#wall-title"), len(tab.selected())) == ("Type 0", 1)
    page.mouse.move(*tab.point(target))
    page.mouse.wheel(0, -500)
    page.wait_for_function("() => new Promise(requestAnimationFrame)")
    area, points = tab.rectangle("#map"), {id: tab.point(id) for id in project.ids()}
    left, top, right, bottom = (area[side] for side in ("left", "top", "right", "bottom"))
    seen = {id for id, (x, y) in points.items() if left <= x <= right and top <= y <= bottom}
    assert set(rejected) < seen < set(points)
    far = 9000
    tab.drag(
        (left + 1, top + 1), (-far, -far), (far, -far), (far, far), (-far, far), (-far, 1 - far)
    )
    assert set(tab.settled().ids()) == seen - set(rejected)
    rejected += tab.ids()[:1]
    tab.press("Escape", "ArrowRight", "x", "a", "m", ("new",), "Enter")
    assert (set(project.ids("rejected")), set(project.ids("new"))) == (
        {*rejected},
        seen - {*rejected},
    )

    page.select_option("#map-colour", "metres")
    tab.expect("#legend button").to_contain_text([" to "] * 7)


def test_boxes_are_drawn_and_nudged_and_their_recording_keeps_its_bird(project, open_tab):
    project.rename("0", "a name far wider than its box 15")
    first, *others = project.ids_in(recording := project.recordings()[1])
    tab = open_tab(project, f"view=recordings&recording={first}&box={first}&start=0&seconds=6")
    label, box = tab.rectangle(f"{box_of(first)} .label"), tab.rectangle(box_of(first))
    assert label["width"] > box["width"]
    assert tab.rectangle(f"{box_of(others[0])} .label")["top"] >= label["bottom"] - 1
    x, y, revision = box["left"] + 20, box["bottom"] - 40, project.revision
    tab.drag((x, y), (x + 7, y))
    tab.drag((box["right"] - 1, y), (box["right"] - 6, y))
    tab.settled()
    assert project.revision == revision

    tab.click(box_of(first)).press(";", ";", "z", ";", ";")
    (nudged,) = project.clips(project.ids_in(recording)[:1])
    assert nudged.offset_s == pytest.approx(0.5 * 0.9**3, abs=0.001)
    edge = tab.rectangle(box_of(nudged.id))["right"] - 1
    with tab.server.held():
        tab.drag((edge, y), (edge - 15, y))
        tab.drag((edge - 15, y), (edge - 30, y))
    (dragged,) = project.clips(tab.settled().ids(".box[aria-current=true]"))
    assert dragged.offset_s == pytest.approx((edge - 30 - box["left"]) / box["width"] / 2, abs=0.01)

    tab.press(*["Delete"] * 12, "k").reload()
    assert project.ids_in(recording) == []
    assert tab.press("j").text("#recording-title") == str(Path("red/dawn.wav"))
    tab.drag((x, y), (x + 80, y))
    (drawn,) = project.clips(tab.settled().ids(".box"))
    assert (drawn.clip.individual, drawn.clip.site) == ("red", "wood")
    cells = {name: drawn.clip.extra.get(name) for name in ("bout", "date", "latitude")}
    assert cells == {"bout": "red", "date": "2024-05-02", "latitude": "51.77"}


def test_a_box_that_is_scrolled_away_takes_no_edit_and_loses_no_place(project, open_tab):
    first, *others = project.ids_in(project.recordings()[1])
    tab = open_tab(project, f"view=recordings&recording={first}&box={first}&start=0&seconds=2")
    revision = project.revision
    seen = tab.press("PageDown", "PageDown", "Delete", ";").ids(".box")
    assert (project.revision, set(seen) <= set(others)) == (revision, True)
    assert tab.page.is_disabled("[data-command=box-delete]")
    assert tab.press("ArrowRight").ids(".box[aria-current=true]") == seen[:1]


def test_a_recording_in_which_nothing_was_found_can_be_given_boxes(open_tab):
    write_season("study/audio")
    Path("study/audio/songs.csv").unlink()
    Path("study/audio/shy").mkdir()
    soundfile.write(
        "study/audio/shy/dawn.wav", np.random.default_rng(0).normal(0, 0.01, RATE), RATE
    )
    bioembed.segment("study/audio", unit="note", out="study/notes")
    data = bioembed.load_data("study/notes", species="generic")
    bioembed.cluster(data, "lagcov", clustering=ByTurn(), out="study/project", report=False)
    Path("study").rename("moved")
    with bioembed.open_project("moved/project") as project:
        tab = open_tab(project).press("r", "/", ("shy",), "Enter")
        assert tab.text("#recording-count") == "1 s, 0 clips"
        tab.press("a", "m", ("faint",), "Enter")
        (drawn,) = project.clips(project.ids("faint"))
        assert (drawn.clip.individual, drawn.clip.path.parent.name) == ("shy", "shy")
        assert len(project.recording_list()) == 3

        # A filter leaves a type that it empties, and gives way to a clip that is asked for.
        tab.press("o", *SHOW_ONLY_RED)
        assert {clip.clip.individual for clip in project.clips(tab.ids())} == {"red"}
        assert tab.press("r", "o").selected() == [drawn.id]


def test_a_blind_check_its_result_and_its_disagreements(project, open_tab):
    tab = open_tab(project, "view=agreement")
    tab.begin("b", ("Ben",), "Tab", "6", "Enter")
    tab.expect("#blind-catalogue .row").to_have_count(3)
    check = project.blind.unfinished("Ben")
    tab.settled().press("t", "z")
    assert tab.page.is_visible("#view-blind")
    assert not any(word in tab.page.content() for word in (*check.ids, "dawn.wav"))
    wrong = str((int(check.first[0]) + 1) % 3)
    tab.press(*["ArrowDown"] * (int(wrong) + 1), "Enter", "x").reload()
    tab.press(*(key for name in check.first[2:] for key in ("m", name, "Enter")))
    tab.begin("f", "Enter")
    tab.expect("#view-agreement").to_contain_text("Agreed on 4 of 6 clips")
    (result,) = project.blind.agreements()
    assert f"kappa: {result.kappa:.2f} (95% interval" in tab.settled().text("#view-agreement")
    assert tab.text("#dispute .subject").startswith("The clip")
    assert tab.page.eval_on_selector("#view-agreement", SCROLL_DOWN) > 50
    assert tab.press("2").rectangle("#dispute .subject")["top"] > tab.rectangle("#strip")["bottom"]
    assert "independent" not in tab.press("x").text("#view-agreement")
    assert project.ids("rejected") == check.ids[1:2]
    tab.press("z").press("1")
    assert [clip.type for clip in project.clips(check.ids[:2])] == [wrong, check.first[1]]
    assert "None is left" in tab.text("#view-agreement")

    project.rename("0", "theirs")
    tab.expect("#toast").to_contain_text("changed elsewhere")
    tab.settled().begin("z")
    tab.expect("dialog").to_contain_text(f"Undo an edit by {project.reviewer}?")
    tab.press("Escape")
    assert [edit.reviewer for edit in project.history()] == ["Ana", "Ana", project.reviewer]


def test_the_results_and_the_downloads(project, open_tab):
    project.reviewer = "Ben"
    project.set_note("0", "his own")
    check = project.blind.start("Ben", 6)
    for place, name in enumerate(check.first):
        project.blind.name("Ben", place, name)
    project.blind.finish("Ben")
    project.export(report=True)
    tab = open_tab(project).press("ArrowRight", "x", "w")
    assert "Ben had also edited the types" in tab.text("#view-agreement")
    tab.press("e")
    tab.page.locator("#results img").first.evaluate("picture => picture.decode()")
    assert "kappa was 1.00" in tab.text("#results")
    tab.begin("PageDown")
    tab.page.wait_for_function("() => document.getElementById('view-results').scrollTop > 0")
    files = []
    for key in "1234":
        with tab.page.expect_download() as download:
            tab.begin(key)
        files.append(Path(download.value.path()))
    assert [row["reviewer"] for row in read_csv(files[0]) if row["checked"]] == ["Ana"]
    assert (project.folder / "report.html").exists()
    archives = [zipfile.ZipFile(io.BytesIO(each.read_bytes())) for each in files[1:]]
    assert "raven/blue/dawn.selections.txt" in archives[0].namelist()
    assert "audacity/red/dawn.txt" in archives[1].namelist()
    assert b"1,Ben,0,3,3,6,6,1" in archives[2].read("measures/agreement.csv")


def test_a_sample_across_the_scores_gives_the_precision(project, open_tab):
    tab, sample = open_tab(project, "view=scores"), project.score_sample()
    assert "after five answers" in tab.text("#view-scores")
    for score in sample.scores:
        tab.press("a" if score > 0.3 else "x")
    assert len(project.ids("rejected")) == 7
    assert not project.clusters().confirmed[~project.clusters().rejected].any()
    assert "A score of 0.316 or more reaches a precision of 90%" in tab.reload().text(
        "#view-scores"
    )
    tab.page.locator("#view-scores figure img").evaluate("picture => picture.decode()")
    place = sample.scores.index(0.04)
    tab.press(*["ArrowLeft"] * (len(sample.ids) - 1 - place)).press("a")
    assert project.score_sample().curve["precision"][0] == 18 / 24


def test_the_results_compare_by_a_column(project, open_tab, monkeypatch):
    monkeypatch.setattr(measure, "drawings", lambda *_: ())
    tab = open_tab(project, "view=results&by=site", allowed=["400"])
    tab.expect("#results").to_contain_text("nothing to compare")
    tab.begin("b", ("take",), "Enter")
    tab.expect("#results").to_contain_text("By take, with 2 individuals as the units")
    assert "no p can be under" in tab.text("#results")


def test_a_narrow_window_hides_no_control(project, open_tab):
    project.rename("0", "a long falling trill")
    tab = open_tab(project, f"{ONLY_RED}&type=a long falling trill")
    try:
        for width in (800, 600):
            tab.page.set_viewport_size({"width": width, "height": 720})
            for key in "tqrw":
                assert tab.press(key).page.evaluate(OUT_OF_REACH) == []
            assert tab.press("t").page.eval_on_selector("#wall-title", IS_WHOLE)
    finally:
        tab.page.set_viewport_size({"width": 1280, "height": 720})


def test_missing_audio_another_editor_and_a_stopped_server_lose_nothing(project, open_tab):
    shutil.rmtree("study/audio/red")
    tab = open_tab(project, allowed=("409", "ERR_CONNECTION", "ERR_EMPTY_RESPONSE"))
    tab.expect("#wall .absent").to_have_text(["Audio not found"] * 4)
    assert "relocate" in tab.click("#wall .absent >> nth=0").text("#toast")
    tab.press("x").begin("Shift+N", ("a long thought",))
    project.rename("1", "theirs")
    tab.begin("Enter")
    tab.expect("dialog").to_contain_text("Not saved. The project was changed elsewhere")
    tab.press("Enter")
    assert project.types()[0].note == "a long thought"

    drop = {"items": [], "files": [str(Path("study/audio").absolute())], "dragOperationsMask": 1}
    devtools = tab.page.context.new_cdp_session(tab.page)
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 500, "y": 400, "data": drop})
    tab.expect("#toast").to_contain_text("audio is a folder")
    assert tab.page.is_hidden("#banner")

    tab.server.stop()
    tab.expect("#banner").to_contain_text("run bioembed review again")
    tab.press("a", "x")
    assert ("Not saved. The server" in tab.text("#toast"), len(tab.ids())) == (True, 7)
    assert (sizes_of(project), len(project.ids("rejected"))) == ({"0": 7, "theirs": 8, "2": 8}, 1)
