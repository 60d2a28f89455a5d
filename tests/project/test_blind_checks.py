"""Who made each edit, and the agreement between reviewers."""

import getpass

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import bioembed
from bioembed.repertoire.agreement import stratified_sample
from project_support import make_project, write_season
from support import read_csv


def agreement(first, second, sizes=()):
    names = {"first": tuple(map(str, first)), "second": tuple(map(str, second))}
    sizes = {str(name): size for name, size in enumerate(sizes)}
    return bioembed.ObserverAgreement(
        reviewer="", had_edited=False, seed=0, unsettled=0, sizes=sizes, ids=(), **names
    )


def named_again(rng, first, accuracy):
    """Mistakes go mostly to the next type, and sometimes to none."""
    wrong = np.where(rng.random(len(first)) < 0.8, (first + 1) % (first.max() + 1), -1)
    return np.where(rng.random(len(first)) < np.asarray(accuracy)[first], first, wrong)


@pytest.mark.parametrize(
    ("sizes", "accuracy"),
    [
        ([20] * 10, [0.9] * 10),
        ([5] * 10, [0.98] * 10),
        ([25, 25], [0.7, 0.7]),
        ([60, 30, 6, 4], [0.95, 0.8, 0.5, 0.5]),
        ([90, 10], [0.9, 0.6]),
        ([2] * 50, np.linspace(0.5, 1, 50)),
    ],
)
def test_kappa_is_scikit_learns_and_its_interval_covers_the_truth(sizes, accuracy):
    rng, first = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    many = np.tile(first, 500)
    truth = cohen_kappa_score(many, named_again(rng, many, accuracy))
    seconds = [named_again(rng, first, accuracy) for _ in range(300)]
    checks = [agreement(first, second) for second in seconds]
    for check, second in zip(checks[:5], seconds, strict=False):
        assert check.kappa == pytest.approx(cohen_kappa_score(first, second), abs=1e-12)
    low, high = np.array([check.kappa_interval for check in checks]).T
    coverage = np.mean((low <= truth) & (truth <= high))
    assert coverage > 0.9  # a count's steps keep Wilson's interval from 0.95 at every size
    assert np.mean(high - low) < 6 * np.std([check.kappa for check in checks])


def test_the_weighted_share_is_that_of_all_clips_and_not_of_the_even_sample():
    sizes, accuracy = np.array([5000, 500, *[50] * 8]), np.array([0.6, 0.8, *[0.98] * 8])
    rng, first = np.random.default_rng(0), np.repeat(np.arange(10), 20)
    truth = np.average(accuracy, weights=sizes)
    checks = [agreement(first, named_again(rng, first, accuracy), sizes) for _ in range(300)]
    assert np.mean([check.share for check in checks]) > truth + 0.25
    assert np.mean([check.weighted_share for check in checks]) == pytest.approx(truth, abs=0.02)
    low, high = np.array([check.weighted_interval for check in checks]).T
    assert np.mean((low <= truth) & (truth <= high)) > 0.9
    even = agreement(first, checks[0].second, [100] * 10)
    wilson = binomtest(even.agreed, len(first)).proportion_ci(method="wilson")
    assert (*even.weighted_interval, *even.share_interval) == pytest.approx((*wilson, *wilson))


def test_the_sample_is_seeded_even_and_leaves_examples():
    clusters = np.repeat([-1, 0, 1, 2, 3], [50, 500, 40, 5, 1])
    sample = stratified_sample(clusters, 22, seed=1)
    assert np.bincount(clusters[sample], minlength=4).tolist() == [10, 10, 2, 0]
    assert sample.tolist() == stratified_sample(clusters, 22, seed=1).tolist()
    assert set(sample) != set(stratified_sample(clusters, 22, seed=2))
    assert np.count_nonzero(np.diff(clusters[sample])) > 4


def test_each_edit_and_each_clip_has_its_reviewer(cli):
    folder = make_project()
    with bioembed.open_project(folder) as project:
        ids = project.ids()
        project.confirm(ids[:2])
    with bioembed.open_project(folder, reviewer=" Zoë  K ") as project:
        project.reject(ids[1:3])
        project.move(ids[3:4], "No type")
        assert project.ids("noise") == ids[3:4]
        assert project.undo().reviewer == "Zoë K"
        assert project.import_table(folder / "clusters.csv") == []
    reviewers = [row["reviewer"] for row in read_csv(folder / "clusters.csv")]
    assert reviewers == [getpass.getuser(), "Zoë K", "Zoë K", *[""] * 21]
    assert "Zoë K" in cli("project", "log", folder).output
    assert "reviewer" not in bioembed.load_data(folder / "clusters.csv").to_frame()


def test_a_check_outlasts_the_session_and_no_later_edit_changes_its_result():
    folder = make_project()
    with bioembed.open_project(folder) as project:
        check = project.blind.start("Ben", 9, seed=3)
        assert set(check.ids).isdisjoint(id for ids in check.catalogue.values() for id in ids)
        zeros = [place for place, name in enumerate(check.first) if name == "0"]
        for place, name in enumerate(check.first[:-1]):
            project.blind.name("Ben", place, "1" if place in zeros[:2] else name)
        assert project.blind.agreements() == ()
        with pytest.raises(bioembed.InputError, match="1 are not named"):
            project.blind.finish("Ben")
    with bioembed.open_project(folder) as project:
        assert project.blind.start("Ben", 5).ids == check.ids
        project.blind.name("Ben", 8, check.first[8])
        project.blind.finish("Ben")
        with pytest.raises(bioembed.InputError, match="could see its types"):
            project.blind.start("Ben", 9, seed=3)
        project.rename("1", "buzz")
        one, two = project.blind.disagreements()
        assert (one.id, one.type, one.named) == (check.ids[zeros[0]], "0", "buzz")
        project.blind.settle(one.id, "buzz")
        project.blind.settle(two.id, "0")
        assert project.blind.disagreements() == []
        project.undo()
        assert project.blind.disagreements() == [two]
        (result,) = project.blind.agreements()
        assert (result.agreed, result.confusions()) == (7, [("0", "1", 2, 3)])
        bioembed.assign(
            project, write_season(folder.parent / "new", birds=["x"], seed=99), add=True
        )
    methods = (folder / "methods.txt").read_text()
    for words in ("named 9 clips blind", "kappa was 0.67", "0 as 1, 2 of 3", "12 came later"):
        assert words in methods
    assert "weighted by its size, the agreement was 77.8%" in methods
    assert "settled 1 of the 2 disagreements" in methods
