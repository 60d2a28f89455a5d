"""`onnx`, and the published models that run on it. Every graph here is a small one of our own."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import bioembed
import onnx_support as graphs
from onnx_support import frames_of, write_graph, write_onnx
from support import read_json, song, write_song
from zoo_support import serving, sha256

CLIP = song(3000, seconds=1)
PLAIN = "audio = Unsqueeze (x, one)"
MEAN = " => (float[B, 8] mean)"
MASKED = "(float[B, N] x, int64[B, N] mask, int32[B] length)" + MEAN
MASKING = """kept = Cast <to = 1> (mask)
    count = Cast <to = 1> (length)
    masked = Mul (x, kept)
    scaled = Mul (masked, count)
    audio = Unsqueeze (scaled, one)"""


def load(signature, body=PLAIN, **options):
    path = write_graph(Path("model.onnx"), signature, body)
    return bioembed.load_embedder("onnx", options={"weights": path, "rate": 16_000, **options})


@pytest.mark.parametrize(
    ("signature", "body", "options"),
    [
        ("(float[B, N] x)" + MEAN, PLAIN, {}),
        ("(float[4, 16000] x)" + MEAN, PLAIN, {}),
        ("(float[1, 16000] x)" + MEAN, PLAIN, {"window": 1}),
        ("(float[B, 1, N] audio) => (float[B, T, 8] frames)", "", {}),
        ("(float[B, C, N] audio) => (float[B, 8, T] maps)", "", {}),
        ("(float[B, 1, 16000] audio) => (float[B, 8, T] maps)", "", {"axis": 1}),
        ("(float[B, N, 1] x)" + MEAN, "audio = Transpose <perm = [0, 2, 1]> (x)", {}),
        ("(double[B, 1, N] x)" + MEAN, "audio = Cast <to = 1> (x)", {}),
        (
            "(float[N] x) => (float[1, 8, 1] y)",
            "axes = Constant <value = int64[2] {0, 1}> () audio = Unsqueeze (x, axes) ... "
            "y = GlobalAveragePool (maps)",
            {},
        ),
        ("(float[B, N] x) => (float[B, 8, T] maps, float[B, 8] mean)", PLAIN, {"output": "mean"}),
        ("(float[B, N] x) => (float[B, 8, T] maps, float[B, 8] mean)", PLAIN, {"output": 1}),
    ],
)
def test_every_layout_of_one_network_gives_its_vector(signature, body, options):
    found = load(signature, body, **options).embed([CLIP, song(1000)])
    np.testing.assert_allclose(found[0], frames_of(CLIP).mean(0), rtol=1e-4)


def test_other_inputs_are_filled_as_told():
    found = load(MASKED, MASKING, other_inputs="mask=2, length=samples").embed([CLIP])[0]
    np.testing.assert_allclose(found, 2 * len(CLIP) * frames_of(CLIP).mean(0), rtol=1e-4)


def test_pooling_is_over_the_frames_of_all_windows():
    signature = "(float[2, N] x) => (float[2, T, 8] frames)"
    frames = np.vstack([frames_of(CLIP[start : start + 6400]) for start in (0, 4800, 9600)])
    expected = {"max": frames.max(0), "mean-std": np.hstack([frames.mean(0), frames.std(0)])}
    for pooling, vector in expected.items():
        found = load(signature, window=0.4, axis=-1, pooling=pooling).embed([CLIP])[0]
        np.testing.assert_allclose(found, vector, rtol=1e-3)


def test_a_short_clip_is_padded_only_to_what_the_graph_needs_and_a_long_one_is_cut():
    embedder, piece = load("(float[B, N] x)" + MEAN), song(3000, seconds=15.01)
    short, long = embedder.embed([CLIP[:100], np.tile(piece, 2)])
    np.testing.assert_allclose(short, frames_of(np.pad(CLIP[:100], (0, 300)))[0], rtol=1e-3)
    np.testing.assert_allclose(long, frames_of(piece).mean(0), rtol=1e-4)


def test_a_window_can_be_scaled_to_a_variance_of_one():
    found = load("(float[B, N] x)" + MEAN, normalise="variance").embed([CLIP / 9 + 0.3])[0]
    expected = frames_of((CLIP - CLIP.mean()) / CLIP.std()).mean(0)
    np.testing.assert_allclose(found, expected, rtol=1e-3)


TWO = "(float[B, N] x) => (float[B, 8, T] maps, float[B, 8] mean)"
RIGID = "shape = Constant <value = int64[3] {1, 1, 6400}> () audio = Reshape (x, shape)"


@pytest.mark.parametrize(
    ("signature", "body", "options", "message"),
    [
        (TWO, PLAIN, {}, r"2 outputs to .* 'maps' \[\?, 8, \?\], 'mean' \[\?, 8\].*onnx.output="),
        (TWO, PLAIN, {"output": "embedding"}, "no output 'embedding'. Its outputs are 'maps'"),
        (TWO, PLAIN, {"input": "wave"}, r"no input 'wave'. Its inputs are 'x' \[\?, \?\]"),
        (TWO, PLAIN, {"output": "maps", "axis": 2}, "follows the clip's length.*onnx.axis="),
        (TWO, PLAIN, {"output": "maps", "window": 1}, r"which axis of its output \(1, 8, 49\)"),
        (TWO, PLAIN, {"output": "mean", "axis": 2}, "no vector on axis 2"),
        (TWO, PLAIN, {"rate": None}, "onnx.rate=HZ"),
        (TWO, PLAIN, {"rate": 16}, "rate is in Hz"),
        (TWO, PLAIN, {"window": 48_000}, "window is in seconds"),
        (TWO, PLAIN, {"peak": 0.25}, "needs normalise=peak"),
        (TWO, PLAIN, {"other_inputs": "mask"}, "NAME=NUMBER"),
        (MASKED, MASKING, {}, "3 inputs to choose from"),
        (MASKED, MASKING, {"input": "x"}, "also needs the input 'mask'.*onnx.other_inputs="),
        ("(float[B, 8000] x)" + MEAN, PLAIN, {"window": 1}, "8,000 samples.*onnx.window=0.5"),
        ("(float[B, N] x)" + MEAN, RIGID, {}, "fails on .* samples.*onnx.window="),
    ],
)
def test_options_that_do_not_fit_the_graph_are_named(signature, body, options, message, capfd):
    with pytest.raises(bioembed.InputError, match=message):
        load(signature, body, **options)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("signature", "body", "message"),
    [
        ("(float[B, 80, N] x)" + MEAN, "audio = ReduceMean <axes = [1]> (x)", "not a mono wave"),
        ("(float[B, N, 80] x)" + MEAN, "audio = Transpose <perm = [0, 2, 1]> (x)", "not a mono"),
        ("(int16[B, 1, N] x)" + MEAN, "audio = Cast <to = 1> (x)", "not samples as floats"),
        ("(float[B, N] x)" + MEAN, "logs = Log (x) audio = Unsqueeze (logs, one)", "gives NaN"),
        ("(float[B, N] x)" + MEAN, "audio = Unheard (x)", "onnxruntime cannot load it"),
    ],
)
def test_a_graph_that_cannot_serve_says_why(signature, body, message):
    with pytest.raises(bioembed.BioembedError, match=f"model.onnx.*{message}"):
        load(signature, body)


def test_tensors_in_another_file_are_found_from_anywhere_and_shape_the_cache_key():
    write_song(Path("clips/a.wav"))
    Path("lab").mkdir()
    name = "t" * 130 + ".data"  # its length takes two bytes in the graph
    options, made = {"weights": "lab/model.onnx", "rate": 16_000}, []
    for seed in 0, 1:
        write_onnx(Path("lab/model.onnx"), seed, external=name)
        made.append(bioembed.embed("clips", "onnx", options=options))
        stated = made[-1].about["weights"]["external_sha256"]
        assert stated == {name: sha256(Path("lab", name).read_bytes())}
        Path("lab", name).unlink()
    assert made[0].about["weights"]["sha256"] == made[1].about["weights"]["sha256"]
    assert np.abs(made[0].vectors - made[1].vectors).max() > 0.01
    with pytest.raises(bioembed.BioembedError, match=f"{name}, which is missing"):
        bioembed.load_embedder("onnx", options=options)


def test_a_labs_own_model_is_benchmarked_with_no_code(cli, choir):
    run = (
        "bench",
        "--data",
        choir,
        "--embedders=onnx",
        "--tasks=retrieval",
        "--no-report",
        "--out=out",
    )
    assert "onnx.weights=FILE" in cli(*run, status=3).stderr
    cli(*run, f"--set=onnx.weights={write_onnx(Path('lab.onnx'))}", "--set=onnx.rate=16000")
    [row] = read_json("out/results.json")["results"]
    assert (row["status"], row["dimensions"], row["options"]["rate"]) == ("ok", 8, 16_000)
    assert row["weights"]["sha256"] == sha256(Path("lab.onnx").read_bytes())


def test_perch_gets_the_clip_amid_five_seconds_with_no_mean_and_a_peak_of_a_quarter():
    embedder = bioembed.load_embedder("perch", options={"weights": graphs.write_perch(Path("p"))})
    clip = CLIP[:-101] + 0.2  # not a whole number of frames, so that its place shows
    window = np.pad(clip, (72_050, 72_051))
    window -= window.mean()
    expected = frames_of(window / np.abs(window).max() / 4, 1536).mean(0)
    np.testing.assert_allclose(embedder.embed([clip])[0], expected, rtol=1e-3)


def test_birdnet3_reads_the_second_output_and_bears_a_silent_window():
    path = graphs.write_birdnet3(Path("b"))
    embedder = bioembed.load_embedder("birdnet3", options={"weights": path})
    plain, gapped = embedder.embed([CLIP, np.pad(CLIP, (0, 200_000))])
    window = np.pad(CLIP, (0, 96_000 - len(CLIP)))
    expected = frames_of(window / window.max(), 1280).mean(0)
    np.testing.assert_allclose(plain, expected, rtol=1e-3)
    assert np.isfinite(gapped).all()


def test_each_aves_model_has_its_address_and_its_size(empty_cache, monkeypatch):
    content = graphs.write_aves(Path("large.onnx"), size=1024).read_bytes()
    large = {"model": "birdaves-biox-large"}
    with serving({"/a.onnx": content}) as server:
        embedder = bioembed.load_embedder("aves", options={**large, "url": f"{server.url}/a.onnx"})
    np.testing.assert_allclose(embedder.embed([CLIP])[0], frames_of(CLIP, 1024).mean(0), rtol=1e-3)
    with pytest.raises(bioembed.BioembedError, match="1,024 numbers, not 768"):
        bioembed.load_embedder("aves", options={"weights": "large.onnx"})
    monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
    with pytest.raises(bioembed.UnavailableError, match=r"/birdaves/birdaves-biox-large\.onnx"):
        bioembed.load_embedder("aves", options=large)


@pytest.mark.parametrize(("name", "notice"), [("perch", "third party"), ("birdnet3", "commercial")])
def test_a_download_is_announced_and_must_have_the_known_hash(name, notice, empty_cache, caplog):
    content = getattr(graphs, f"write_{name}")(Path("model")).read_bytes()
    with (
        serving({"/m": content}) as server,
        pytest.raises(bioembed.UnavailableError, match=r"sha256:(bf0c8467|999bb627)"),
    ):
        bioembed.load_embedder(name, options={"url": f"{server.url}/m"})
    assert notice in caplog.text


@pytest.mark.parametrize("model", ["aves-base-bio", "aves-base-all", "birdaves-biox-base"])
def test_an_export_of_aves_that_differs_from_the_torch_model_says_so(model, empty_cache):
    folder = empty_cache / "weights" / "aves"
    folder.mkdir(parents=True)
    graphs.write_aves(folder / f"{model}.onnx")
    note = bioembed.load_embedder("aves", options={"model": model}).identity.get("note", "")
    assert ("torch model" in note) == (model != "aves-base-bio")


@pytest.mark.parametrize("raises", [True, False])
def test_a_gpu_build_with_no_gpu_runs_on_the_cpu_and_says_why(raises, monkeypatch, caplog):
    """It raises where CUDA is installed, and falls back in silence where it is not."""
    expected = load("(float[B, N] x)" + MEAN).embed([CLIP])
    runtime = sys.modules["onnxruntime"]
    plain, cpu = runtime.InferenceSession, ["CPUExecutionProvider"]

    def session(path, settings, providers, **more):
        if raises and providers != cpu:
            raise RuntimeError("CUDA failure 100: no CUDA-capable device is detected")
        return plain(path, settings, cpu, **more)

    monkeypatch.setattr(runtime, "InferenceSession", session)
    monkeypatch.setattr(runtime, "get_available_providers", lambda: ["CUDAExecutionProvider", *cpu])
    np.testing.assert_array_equal(load("(float[B, N] x)" + MEAN).embed([CLIP]), expected)
    assert "cannot use CUDA" in caplog.text
    with pytest.raises(bioembed.BioembedError, match=r"cannot load it.*Unheard"):
        load("(float[B, N] x)" + MEAN, "audio = Unheard (x)")


def test_the_runtime_is_told_to_send_no_telemetry(monkeypatch):
    load("(float[B, N] x)" + MEAN)  # it is imported while the variable is set
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    load("(float[B, N] x)" + MEAN)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_another_models_file_is_refused():
    with pytest.raises(bioembed.BioembedError, match=r"no input 'inputs'.*Give another file"):
        bioembed.load_embedder("perch", options={"weights": graphs.write_aves(Path("a"))})


def test_list_marks_what_has_not_been_run_on_real_weights(cli):
    entries = json.loads(cli("list", "embedders", "--json").stdout)
    marked = {each["name"] for each in entries if "Not run on its real" in each["caveat"]}
    assert marked == {"perch", "birdnet3", "aves", "hubert", "vqapc", "openl3"}
    assert cli("list", "embedders").stdout.count("Not run on its real") == len(marked)


@pytest.mark.filterwarnings("ignore")  # the exporter's
def test_an_export_of_real_weights_gives_what_torch_gives():
    """The first layer of Wav2Vec2, which has the architecture of AVES."""
    name = "facebook/wav2vec2-base-960h"
    if not os.environ.get("BIOEMBED_TEST_HUB"):
        pytest.skip(f"downloads {name} (378 MB): set BIOEMBED_TEST_HUB=1")
    pytest.importorskip("onnx")
    settings = {"weights": name, "layer": 1, "precision": "float32"}
    expected = bioembed.load_embedder("wav2vec2", options=settings, device="cpu")
    model = pytest.importorskip("transformers").Wav2Vec2Model.from_pretrained(
        name, num_hidden_layers=1, local_files_only=True
    )
    names = {"input_names": ["x"], "dynamic_axes": {"x": {1: "samples"}}}
    torch.onnx.export(model, (torch.tensor(CLIP[None]),), "lab.onnx", dynamo=False, **names)
    options = {"weights": "lab.onnx", "rate": 16_000, "output": 0, "normalise": "variance"}
    clips = [song(3000, seconds=0.3), song(1500, seconds=0.77)]
    found = bioembed.load_embedder("onnx", options=options).embed(clips)
    np.testing.assert_allclose(found, expected.embed(clips), atol=1e-3)
