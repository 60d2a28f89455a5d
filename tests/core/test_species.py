import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import bioembed
from bioembed import InputError, Species
from support import read_json, write_manifest, write_song
from zoo_support import write_vqapc

SHIPPED = ["great-tit", "ovenbird", "zebra-finch", "bengalese-finch"]
# The example in the manual is the file that is tested.
BAT = (Path(__file__).parents[2] / "docs/guide/species.md").read_text("utf-8").split("```")[3]


def profile(text):
    Path("mine.toml").write_text(text)
    return bioembed.load_data(write_song(Path("a.wav")), species="mine.toml").species


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_profile_survives_json_and_names_an_embedder(name):
    species = bioembed.list_species()[name]
    assert hash(Species(**json.loads(json.dumps(asdict(species))))) == hash(species)
    assert species.embedder in bioembed.list_embedders()


def test_embed_defaults_to_blend_unless_a_species_file_names_another(cli):
    Path("mine.toml").write_text('embedder = "spectrogram"')
    for species, embedder in (("great-tit", "blend"), ("mine.toml", "spectrogram")):
        cli("embed", "--data", write_song(Path("a.wav")), "--species", species, "--out", "e.npz")
        made = bioembed.load_embeddings("e.npz")
        assert made.about["embedder"] == embedder
        assert made.vectors.any()


def test_a_file_changes_a_shipped_profile_or_starts_afresh():
    changed = profile('\ufeffbase = "great-tit"\nfmin_hz = 2_000\nmax_duration_s = "none"')
    great_tit = bioembed.list_species()["great-tit"]
    assert changed == replace(great_tit, name="mine", summary="", fmin_hz=2000, max_duration_s=None)
    assert profile("sample_rate = 48000").fmax_hz == 21_600
    assert profile('labels = "per-individual"').sample_rate == 16_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fmax = 8000", "Did you mean 'fmax_hz'"),
        ('hop = "short"', "hop must be a whole number"),
        ('labels = "own"', "'per-individual' or 'shared'"),
        ("sample_rate = 44100\nfmax_hz = 90000", "half the sample rate"),
        ("time_expansion = 0", "time_expansion must be 0.01 or more"),
        ("min_duration_s = 2\nmax_duration_s = 1", "must exceed"),
        ('base = "great tit"', "Did you mean 'great-tit'"),
        ("format = 2", "Upgrade bioembed"),
        ("hop: 64", "line 1"),
    ],
)
def test_a_fault_in_a_file_is_named(text, message):
    with pytest.raises(InputError, match=rf"mine\.toml.*{message}"):
        profile(text)


def test_real_zebra_finch_calls_fit_their_profile(cli, shared):
    manifest = shared / "data/zebra-finch/manifest.csv"
    result = cli("data", "check", manifest, "--species", "zebra-finch", "--json")
    report = json.loads(result.stdout)
    assert (report["clips"], report["individuals"], report["types"]) == (1460, 15, 8)
    assert report["bench_problem"] is None
    assert not any("allows" in entry["reason"] for entry in report["unscored"])


def write_bats():
    """Simulated 20 ms sweeps at 250 kHz: three types, which three test bats share."""
    rng, rows = np.random.default_rng(0), []
    for bat in range(3):
        for kind, start_hz in enumerate((38_000, 52_000, 70_000)):
            for take in range(8):
                hertz = start_hz * rng.normal(1, 0.005) * np.linspace(1, 0.7, 5000)
                call = np.hanning(5000) * np.sin(2 * np.pi * np.cumsum(hertz) / 250_000)
                path = f"{bat}-{kind}-{take}.wav"
                soundfile.write(path, 0.5 * call + rng.normal(0, 0.005, 5000), 250_000)
                rows.append({"path": path, "individual": bat, "label": kind, "split": "test"})
    return write_manifest(Path("bats.csv"), rows)


def test_bats_at_250_khz_go_through_bench_with_time_expansion(cli):
    """The pretrained model's weights are random: this tests what it hears, not how good it is."""
    write_vqapc(Path("vqapc.ckpt"))
    Path("bat.toml").write_text(BAT.removeprefix("toml"))
    data = ("--data", write_bats(), "--species", "bat.toml", "--set", "vqapc.weights=vqapc.ckpt")
    result = cli("bench", *data, "--embedders", "spectrogram,vqapc", "--clustering", "paper")
    assert "Most of the energy" not in result.stderr
    results = read_json("bioembed-results/results.json")
    assert results["data"]["species"]["sample_rate"] == 250_000
    spectrogram, vqapc = results["results"]
    assert spectrogram["metrics"]["ami"]["value"] > 0.9
    assert vqapc["status"] == "ok"

    soundfile.write("slowed.wav", soundfile.read("0-0-0.wav", dtype="int16")[0], 25_000)
    expanded, slowed = (
        bioembed.embed(clip, "vqapc", options={"weights": "vqapc.ckpt"}).vectors
        for clip in (bioembed.load_data("0-0-0.wav", species="bat.toml"), "slowed.wav")
    )
    np.testing.assert_allclose(expanded, slowed, atol=1e-4)

    Path("bat.toml").write_text(BAT.removeprefix("toml").replace("time_expansion", "# "))
    warning = cli("embed", *data, "--embedder", "vqapc", "--out", "e.npz").stderr
    assert "above the band of vqapc (up to 8 kHz)" in warning
