import io
import zipfile

import numpy as np
import pytest
import soundfile
import soxr

import bioembed
from support import read_csv, song, write_song
from zoo_support import birdnet_file, serving

pytest.importorskip("ai_edge_litert")

RATE = 48_000


def load(**options):
    return bioembed.load_embedder("birdnet", options=options)


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("audio-model.tflite", content)
        archive.writestr("labels/en_us.txt", "Parus major_Great Tit")
    return stream.getvalue()


def test_a_real_song_gives_the_tensor_that_the_makers_read(shared):
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    manifest = shared / "data/ovenbird/manifest.csv"
    path = next(row["path"] for row in read_csv(manifest) if row["split"] == "train")
    audio, rate = soundfile.read(manifest.parent / path, dtype="float32")
    audio = soxr.resample(audio, rate, RATE)[: 2 * RATE]
    plain = Interpreter(
        str(birdnet_file()),
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_preserve_all_tensors=True,
    )
    plain.allocate_tensors()
    plain.set_tensor(0, np.pad(audio, (0, RATE))[None])
    plain.invoke()
    embedder = load(weights=birdnet_file())
    np.testing.assert_allclose(embedder.embed([audio]), plain.get_tensor(545), rtol=0, atol=1e-3)
    assert "note" not in embedder.identity


def test_the_last_window_ends_with_the_clip():
    embedder = load(weights=birdnet_file())
    audio = np.concatenate([song(2000, seconds=2, rate=RATE), song(5000, seconds=2, rate=RATE)])
    whole, first, last = embedder.embed([audio, audio[: 3 * RATE], audio[RATE:]])
    assert np.abs(first - last).max() > 0.1
    np.testing.assert_allclose(whole, (first + last) / 2, atol=1e-5)


def test_the_licence_comes_before_the_download_and_a_wrong_file_is_not_kept(
    cli, empty_cache, tmp_path
):
    write_song(tmp_path / "clips/a.wav")
    with serving({"/model.zip": zipped(b"another model")}) as server:
        arguments = ["--data=clips", "--out=a.npz", f"--set=birdnet.url={server.url}/model.zip"]
        shown = cli("embed", "--embedder=birdnet", *arguments, status=3).stderr
    order = ("non-commercial", "CC BY-NC-SA 4.0", "Downloading", "do not match the hash")
    assert sorted(order, key=shown.index) == list(order)
    assert not list(empty_cache.rglob("*.zip"))


def test_a_mirror_of_the_makers_zip_passes_the_official_hash(empty_cache, monkeypatch):
    with serving({"/model.zip": zipped(birdnet_file().read_bytes())}) as server:
        mirrored = load(url=f"{server.url}/model.zip")
    monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
    assert load().identity["sha256"] == mirrored.identity["sha256"]
    assert "note" not in mirrored.identity


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content[:1_000_000], "Cannot use the weights in .*bad.tflite"),
        (lambda content: content.replace(b"GLOBAL_AVG", b"GLOBAL_MAX"), "not BirdNET 2.4"),
    ],
)
def test_loading_is_strict(tmp_path, change, message):
    (tmp_path / "bad.tflite").write_bytes(change(birdnet_file().read_bytes()))
    with pytest.raises(bioembed.BioembedError, match=message):
        load(weights=tmp_path / "bad.tflite")
