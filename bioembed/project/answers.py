"""A project's review queue, and what an answer does. Answers are kept with the project."""

from collections.abc import Iterable
from dataclasses import asdict

from bioembed._util.text import counted
from bioembed.errors import InputError
from bioembed.project.log import Edit, history, record
from bioembed.project.schema import REJECTED, UNSORTED
from bioembed.project.state import State
from bioembed.project.store import Store
from bioembed.questions.queue import (
    Answer,
    Choice,
    Question,
    Queue,
    ReviewedClips,
    answer_to,
    reduced,
    verdict_of,
)

_FORMAT = 1
_MOST_KEPT = 2000


def queue_of(store: Store, among: Iterable[str] | None) -> Queue:
    with store.reading() as state:
        unit = store.vectors()
        clips = ReviewedClips(
            ids=store.ids,
            places=store.places,
            points=store.cached("reduced", (store.edition, len(unit)), lambda: reduced(unit)),
            names=state.names(),
            clusters=state.clusters(),
            confirmed=state.confirmed,
            heard=(state.numbers >= UNSORTED) & store.flags_of(among),
            singers=store.individuals if store.about["per_individual"] else None,
            revision=store.revision,
        )
        return Queue(clips, read_answers(store))


def answer(store: Store, question: Question, choice: Choice, merges: bool) -> Edit:
    verdict = verdict_of(question, choice)
    with store.editing(question.revision) as state:
        earlier, summary = read_answers(store), _apply(store, state, question, choice, merges)
        judged = store.places_of(question.ids if verdict in ("keep", "new") else ())
        edit = record(store, "answer", summary, state, judged)
        assert edit is not None
        answers = [*earlier, answer_to(question, verdict, [edit.number, edit.time])]
        kept = [asdict(each) for each in answers[-_MOST_KEPT:]]
        store.put_meta(answers={"format": _FORMAT, "answers": kept})
        return edit


def read_answers(store: Store) -> list[Answer]:
    """An answer lapses while its edit is undone."""
    stored = store.meta("answers") or {"format": _FORMAT, "answers": []}
    if stored["format"] > _FORMAT:
        raise InputError(f"A later bioembed has reviewed {store.folder}. Upgrade this one.")
    standing = {(edit.number, edit.time, edit.kind) for edit in history(store) if not edit.undone}
    answers = (Answer(**each) for each in stored["answers"])
    return [each for each in answers if (*each.edit, "answer") in standing]


def _apply(store: Store, state: State, question: Question, choice: Choice, merges: bool) -> str:
    """Change `state`, and return the line for the history."""
    places, whole = store.places_of(question.ids), question.kind == "pair"
    clips = counted(len(places), "clip")
    subject = (
        f"type {question.type}" if whole and merges else f"{clips} of {question.type or 'no type'}"
    )
    if choice == "skip":
        return f"Skipped {subject}"
    if choice == "mixed":
        return f"Called {subject} a mixture"
    if choice == "reject":
        # Clips that a person has confirmed are known to be vocalizations.
        places = places[~state.confirmed[places]]
        state.numbers[places], state.confirmed[places] = REJECTED, True
        return f"Rejected {counted(len(places), 'clip')}"
    # The answer holds for most of a group, so only its most typical clip counts as checked.
    state.confirmed[store.places_of(question.shown[:1])] = True
    if choice == "new":
        if whole:
            return f"Kept {subject} apart"
        (name,) = state.unused_names(1)
        state.numbers[places] = state.add_type(name)
        return f"Made {subject} the new type {name}"
    name = question.options[choice].type
    if name == question.type:
        return f"Kept {clips} in {name}"
    if whole and merges:  # a name that a person gave outlasts a cluster's number
        kept, gone = sorted((name, str(question.type)), key=str.isdecimal)
        state.merge([state.number_of(kept), state.number_of(gone)])
        return f"Merged {gone} into {kept}"
    state.numbers[places] = state.number_of(name)
    return f"Moved {subject} to {name}"
