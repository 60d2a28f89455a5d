"""The queue of questions, through the public API."""

import numpy as np
import pytest

import bioembed
from project_support import make_project, sizes_of, state_of
from reviewer import curve, true_answer


class Given:
    def __init__(self, clusters):
        self.clusters = np.array(clusters)

    def describe(self):
        return {"name": "given"}

    def sort(self, vectors, seed, hints):
        return bioembed.Grouping(self.clusters)


def opened(clusters, **arguments):
    return bioembed.open_project(make_project(clustering=Given(clusters), **arguments))


def truth_of(project):
    return {each.id: each.clip.extra["pitch"] for each in project.clips()}


TRUE = np.arange(24) % 3
FAULTS = {
    "pair": np.where(np.arange(24) >= 12, np.where(TRUE == 0, 3, TRUE), TRUE),
    "part": np.minimum(TRUE, 1),
    "clip": np.append(1, TRUE[1:]),
    "unknown": np.where(TRUE == 2, -1, TRUE),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_each_kind_of_fault_is_soon_asked_about_and_mended(kind):
    with opened(FAULTS[kind]) as project:
        truth, kinds = truth_of(project), []
        while sorted(sizes_of(project).values()) != [8, 8, 8] and len(kinds) < 5:
            kinds.append((question := project.next_question()).kind)
            project.answer(question, true_answer(question, truth))
        assert kind in kinds
        assert len({(each.type, truth[each.id]) for each in project.clips()}) == 3
        assert sorted(sizes_of(project).values()) == [8, 8, 8]


@pytest.mark.parametrize("seed", range(2))
def test_true_answers_mend_a_shuffled_sorting(seed):
    clusters = np.random.default_rng(seed).permutation(np.arange(24) % 5 - 1)
    with opened(clusters) as project:
        scores = curve(project, truth_of(project))
    assert scores[0] < 0.3
    assert scores[-1] > 0.9


def test_an_answer_is_remembered_until_it_is_undone():
    with opened(FAULTS["pair"]) as project:
        before, first = state_of(project), project.next_question()
        project.answer(first, "skip")
        assert state_of(project) == before
    with bioembed.open_project(project.folder) as project:
        assert project.next_question().ids != first.ids
        with pytest.raises(bioembed.StaleError):
            project.answer(first, 0)
        project.undo()
        assert project.next_question().ids == first.ids
        with pytest.raises(bioembed.InputError, match="options"):
            project.answer(project.next_question(), 3)


def test_the_questions_end_and_never_cross_individuals_that_were_sorted_apart():
    with opened(TRUE + 3 * (np.arange(24) >= 12), per_individual=True) as project:
        asked = []
        while question := project.next_question():
            shown = [*question.shown, *(id for each in question.options for id in each.shown)]
            assert len({each.clip.individual for each in project.clips(shown)}) == 1
            assert question.ids not in asked
            asked.append(question.ids)
            project.answer(question, "skip")
        assert len(asked) >= 24


def test_a_large_project_is_judged_by_a_sample_and_the_rest_follow(monkeypatch):
    monkeypatch.setattr("bioembed.questions.queue.MOST_CLIPS", 14)
    with opened(FAULTS["part"]) as project:
        truth = truth_of(project)
        for _ in range(6):
            project.answer(question := project.next_question(), true_answer(question, truth))
        assert len({(each.type, truth[each.id]) for each in project.clips()}) == 3


def test_answers_change_what_is_expected_of_like_questions():
    from bioembed.questions.error_model import FIRST_WEIGHTS, error_chances

    kinds, evidence = np.array([0, 1]), np.eye(1, FIRST_WEIGHTS.shape[1]).repeat(2, axis=0)
    no, none, yes = (
        error_chances(kinds, evidence, [(0, list(evidence[0]), changed)] * count)
        for changed, count in ((False, 5), (False, 0), (True, 5))
    )
    assert no[0] < none[0] < yes[0]
    assert no[1] == yes[1]
