import numpy as np
import pytest
import soundfile

import bioembed
from bioembed_birds.simulator.corpus import simulate
from bioembed_birds.simulator.population import make_population
from support import read_csv


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("simulated") / "songs", birds=2)


def test_repertoires_are_like_those_of_great_tits():
    birds = make_population(600, seed=0)
    sizes = [len(bird.repertoire) for bird in birds]
    assert (min(sizes), np.median(sizes), max(sizes)) == (1, 4, 13)
    assert {len(kind.notes) for bird in birds for kind in bird.repertoire} == {2, 3}
    site_of = {kind.name: bird.site for bird in birds for kind in bird.repertoire}
    copies = [kind for bird in birds for kind in bird.repertoire if kind.copy_of]
    assert copies
    assert all(site_of[kind.name] == site_of[kind.copy_of] for kind in copies)


def test_version_1_is_frozen(manifest):
    """If this fails, undo the change or give the simulator a new version."""
    kinds = [kind for bird in make_population(60, seed=0) for kind in bird.repertoire]
    assert (len(kinds), sum(kind.songs for kind in kinds)) == (257, 3602)
    clips = [soundfile.read(manifest.parent / row["path"])[0] for row in read_csv(manifest)]
    assert all(100 <= len(clip) / 256 <= 400 for clip in clips)
    assert sum(map(len, clips)) == 11_037_590
    assert np.mean([clip.std() for clip in clips]) == pytest.approx(0.116192, rel=1e-4)
    assert clips[-1][20_000:20_003] == pytest.approx([0.08, -0.0381, -0.086], abs=2e-3)


def test_simulated_songs_say_so_wherever_they_go(cli, manifest):
    done = cli("embed", "--data", manifest, "--embedder", "random", "--out", "e.npz")
    assert "simulated" in done.stdout
    assert bioembed.load_embeddings("e.npz").about["simulated"]


def test_a_corpus_of_another_size_has_the_same_songs_first(manifest, tmp_path):
    rows = read_csv(simulate(tmp_path / "few", birds=2, songs=40))
    assert len(rows) == 40
    assert {row["label"] for row in rows} == {row["label"] for row in read_csv(manifest)}
    last = rows[-1]["path"]
    assert (tmp_path / "few" / last).read_bytes() == (manifest.parent / last).read_bytes()


def test_the_simulator_overwrites_nothing(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    with pytest.raises(bioembed.InputError, match="empty folder"):
        simulate(tmp_path)
