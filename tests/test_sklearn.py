import pickle
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

import bioembed
from bioembed.sklearn import EmbeddingTransformer
from plugin_support import code_blocks, visible
from support import (
    RATE,
    install_plugin,
    rows_of,
    song,
    spec_of,
    spectrum,
    write_manifest,
    write_song,
)

SONGS = [song(2000 + 1000 * (take % 2), take, 0.3 + take / 100) for take in range(18)]
KINDS = [take % 2 for take in range(18)]


@pytest.fixture
def paths(tmp_path):
    return [write_song(tmp_path / f"{take}.wav", 2000 + 300 * take, take) for take in range(6)]


@pytest.fixture
def learner(tmp_path):
    points = "[bioembed.embedders]\ndictionary = manual:DICTIONARY\n"
    with visible(
        install_plugin(tmp_path / "site", "manual", *code_blocks("Learners", "python"), points)
    ):
        yield EmbeddingTransformer("dictionary", sample_rate=RATE, options={"steps": 5})


def test_paths_clips_and_waveforms_give_what_embed_gives(paths):
    clips = [bioembed.Clip(path=path) for path in paths]
    wanted = bioembed.embed(bioembed.load_data(clips, species="great-tit"), "lagcov").vectors
    waveforms = [soundfile.read(path)[0] for path in paths]
    column = np.array([[str(path)] for path in paths])
    for sounds in (paths, column, column[:, 0], clips, waveforms, np.stack(waveforms)):
        rows = EmbeddingTransformer(species="great-tit", sample_rate=RATE).fit_transform(sounds)
        assert rows.dtype == np.float32
        np.testing.assert_array_equal(rows, wanted)


def test_real_songs_give_what_embed_gives(shared):
    data = bioembed.load_data(shared / "data/ovenbird/manifest.csv")
    clips = [clip for clip in data.clips if clip.split == "train"][:8]
    rows = EmbeddingTransformer("mel-stats").fit_transform(clips)
    np.testing.assert_array_equal(rows, bioembed.embed(clips, "mel-stats").vectors)


def test_rows_follow_x_in_any_order_and_with_repeats(paths):
    transformer = EmbeddingTransformer("mel-stats", sample_rate=RATE).fit(paths)

    @given(st.lists(st.integers(0, 5), min_size=1, max_size=40))
    def follows(order):
        for sounds in (paths, SONGS[:6]):
            rows = transformer.transform([sounds[index] for index in order])
            np.testing.assert_array_equal(rows, transformer.transform(sounds)[order])

    follows()


def test_the_generic_species_adapts_in_fit_only(paths, tmp_path):
    transformer = EmbeddingTransformer("mel-stats").fit(paths)
    other = [write_song(tmp_path / "fast.wav", rate=48_000)]
    together = transformer.transform([*paths, *other])
    np.testing.assert_array_equal(transformer.transform(other), together[-1:])
    assert transformer.species_.sample_rate == RATE


def test_clone_keeps_the_parameters_and_drops_the_fit():
    transformer = EmbeddingTransformer("random", sample_rate=RATE, options={"dimensions": 2})
    assert transformer.fit(SONGS).get_feature_names_out().tolist() == ["e0", "e1"]
    copy = clone(transformer)
    assert copy.get_params() == transformer.get_params()
    with pytest.raises(NotFittedError):
        copy.transform(SONGS)
    assert copy.set_params(options={"dimensions": 3}).fit_transform(SONGS).shape == (18, 3)


def test_a_grid_search_finds_the_better_embedder():
    steps = [("embed", EmbeddingTransformer(sample_rate=RATE)), ("knn", KNeighborsClassifier(1))]
    search = GridSearchCV(Pipeline(steps), {"embed__embedder": ["random", "mel-stats"]}, cv=3)
    search.fit(SONGS, KINDS)
    assert (search.best_params_, search.best_score_) == ({"embed__embedder": "mel-stats"}, 1)


def test_a_column_of_paths_in_a_table(paths):
    table = np.array([[str(path), index] for index, path in enumerate(paths)], dtype=object)
    columns = make_column_transformer(
        (EmbeddingTransformer("random"), [0]), remainder="passthrough"
    )
    assert columns.fit_transform(table).shape == (6, 128 + 1)


def test_the_manuals_example(choir):
    rows = [row for row in rows_of(choir) if row["path"].endswith("0.wav")]
    high = {f"type{bird}{kind}": bird * 3 % 10 >= 5 for bird in range(10) for kind in "AB"}
    write_manifest(Path("labelled.csv"), [{**row, "label": high[row["label"]]} for row in rows])
    names = {}
    exec(code_blocks("scikit-learn", "python")[0], names)
    assert names["scores"].mean() > 0.5


def test_a_learner_depends_on_the_sounds_and_the_seed_but_not_on_labels_or_order(learner, paths):
    for sounds in (SONGS[:6], paths):
        rows = clone(learner).fit(sounds, KINDS[:6]).transform(sounds)
        np.testing.assert_array_equal(clone(learner).fit(sounds[::-1]).transform(sounds), rows)
        # With files, these also show that one model is not served another's cached vectors.
        assert (clone(learner).fit(sounds[:2]).transform(sounds) != rows).any()
        assert (clone(learner).set_params(seed=1).fit_transform(sounds) != rows).any()


def test_a_learner_with_weights_is_not_trained(learner, paths, tmp_path):
    clips = [bioembed.Clip(path=path) for path in paths]
    options = {"weights": bioembed.train("dictionary", clips, tmp_path / "model")}
    rows = learner.set_params(options=options).fit(SONGS).transform(paths)
    np.testing.assert_array_equal(
        rows, bioembed.embed(clips, "dictionary", options=options).vectors
    )


def test_a_fitted_transformer_survives_pickling(learner):
    for transformer in (learner, EmbeddingTransformer(sample_rate=RATE)):
        rows = transformer.fit_transform(SONGS)
        np.testing.assert_array_equal(
            pickle.loads(pickle.dumps(transformer)).transform(SONGS), rows
        )


def test_the_callers_waveforms_are_safe_from_the_embedder():
    spec = spec_of(lambda waveforms: spectrum([np.negative(w, out=w) for w in waveforms]))
    given = [SONGS[0].copy(), SONGS[1].copy()]
    EmbeddingTransformer(spec, sample_rate=RATE).fit_transform(given)
    np.testing.assert_array_equal(given[1], SONGS[1])


@pytest.mark.parametrize(
    ("sounds", "message"),
    [
        ([], "X is empty"),
        ("song.wav", "Put it in a list"),
        (SONGS[0], r"X\[0\] has shape \(\)"),
        ([SONGS[0], np.zeros((100, 2))], r"X\[1\] has shape \(100, 2\)"),
        ([np.ones(100, np.int16)], "int16"),
        ([SONGS[0], "song.wav"], r"X\[1\]"),
        ([SONGS[0] * np.nan], "NaN"),
        (["0.wav", "absent.wav"], "absent.wav is not usable: file not found"),
        (["0.wav", "silent.wav"], "silent.wav is not usable: silent"),
    ],
)
def test_bad_input_is_named_and_no_row_is_dropped(sounds, message, paths):
    soundfile.write("silent.wav", np.zeros(RATE), RATE)
    with pytest.raises(bioembed.InputError, match=message):
        EmbeddingTransformer(sample_rate=RATE).fit_transform(sounds)


def test_the_rate_of_waveforms_is_never_guessed():
    with pytest.raises(bioembed.InputError, match="sample_rate"):
        EmbeddingTransformer(species="great-tit").fit(SONGS)


def test_a_choice_that_needs_labels_is_refused():
    spec = spec_of(spectrum, candidates=["layer=1", "layer=2"])
    with pytest.raises(bioembed.InputError, match="layer=1"):
        EmbeddingTransformer(spec, sample_rate=RATE).fit(SONGS)


def test_every_embedders_spec_can_be_pickled_with_a_transformer():
    for spec in bioembed.list_embedders().values():
        assert pickle.loads(pickle.dumps(spec)).summary == spec.summary
