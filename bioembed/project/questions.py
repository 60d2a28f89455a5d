"""Check next: the question that matters most, and what its answer does to the project."""

from dataclasses import replace
from typing import Literal

from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.project.answers import Answer, read_answers, write_answers
from bioembed.project.edits import ProjectEdits
from bioembed.project.log import Edit, record
from bioembed.project.queue import Question, Queue, Reduced
from bioembed.project.schema import REJECTED
from bioembed.project.state import State
from bioembed.questions.doubts import KINDS

Choice = int | Literal["new", "mixed", "reject", "skip"]
_WORDS = ("new", "mixed", "reject", "skip")


class ProjectQuestions(ProjectEdits):
    _reduced: Reduced | None = None

    def next_question(self) -> Question | None:
        """The one whose answer is expected to improve the types most, or None if none is left."""
        queue = self._queue()
        worth = queue.weigh()
        return queue.question(int(worth.argmax())) if worth.any() else None

    def answer(self, question: Question, choice: Choice) -> Edit:
        """`choice` is a place in `question.options`, or a word:

        `new`: none of them, but a type of its own. `mixed`: the clips are not all one type.
        `reject`: they are not vocalizations. `skip`: not sure.

        Every answer is an edit that can be undone. It raises `StaleError` if the project has
        changed since the question was asked.
        """
        if choice not in (*range(len(question.options)), *_WORDS):
            raise InputError(
                f"The answer is {choice!r}. Give the place of one of the question's "
                f"{len(question.options)} options, from 0, or one of {', '.join(_WORDS)}."
            )
        with self._editing() as state:
            self._check_revision(question.revision)
            earlier = read_answers(self._store)
            verdict, summary = self._apply(state, question, choice)
            edit = record(self._store, "answer", summary, state, even_if_same=True)
            assert edit is not None
            unlike = [option.shown[0] for option in question.options] if verdict == "new" else []
            made = Answer(
                kind=KINDS.index(question.kind),
                verdict=verdict,
                evidence=list(question._evidence),
                size=len(question.ids),
                some=list(question._some),
                shown=list(question.shown),
                unlike=unlike,
                edit=[edit.number, edit.time],
            )
            write_answers(self._store, [*earlier, made])
            return edit

    def _queue(self) -> Queue:
        store = self._store
        with store.reading():
            if self._reduced is None or self._reduced.unit is not store.vectors():
                self._reduced = Reduced.of(store.vectors())
            return Queue(store, self._reduced.points, read_answers(store))

    def _apply(self, state: State, question: Question, choice: Choice) -> tuple[str, str]:
        """Change `state`, and return the verdict and the line for the history."""
        places, whole = self._places(question.ids), question.kind == "pair"
        clips = counted(len(places), "clip")
        subject = f"type {question.type}" if whole else f"{clips} of {question.type or 'no type'}"
        if choice == "skip":
            return choice, f"Skipped {subject}"
        if choice == "mixed":
            return choice, f"Called {subject} a mixture"
        if choice == "reject":
            # Clips that a person has confirmed are known to be vocalizations.
            places = places[~state.confirmed[places]]
            state.numbers[places], state.confirmed[places] = REJECTED, True
            return choice, f"Rejected {counted(len(places), 'clip')}"
        # The answer holds for most of a group, so only its most typical clip counts as checked.
        state.confirmed[self._places(question.shown[:1])] = True
        if choice == "new":
            if whole:
                return choice, f"Kept {subject} apart"
            (name,) = state.unused_names(1)
            state.numbers[places] = state.add_type(name)
            return choice, f"Made {subject} the new type {name}"
        name = question.options[choice].type
        if name == question.type:
            return "keep", f"Kept {clips} in {name}"
        if whole:
            return "join", _merge(state, str(question.type), name)
        state.numbers[places] = state.number_of(name)
        return "join", f"Moved {subject} to {name}"


def _merge(state: State, one: str, other: str) -> str:
    """A name that a person gave outlasts a cluster's number. Notes are kept, as by `merge`."""
    if other.isdecimal() and not one.isdecimal():
        one, other = other, one
    gone, kept = state.number_of(one), state.number_of(other)
    notes = dict.fromkeys(filter(None, (state.types[kept].note, state.types[gone].note)))
    state.types[kept] = replace(state.types[kept], note="; ".join(notes), stability=None)
    state.numbers[state.numbers == gone] = kept
    return f"Merged {one} into {other}"
