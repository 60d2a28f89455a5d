"""The answers that a project remembers, so that no question is asked twice."""

from dataclasses import asdict, dataclass

from bioembed.errors import InputError
from bioembed.project.log import history
from bioembed.project.store import Store

_FORMAT = 1
_NAME = "answers"
_MOST_KEPT = 2000


@dataclass(frozen=True, kw_only=True)
class Answer:
    """verdict: `keep`, `join`, `new`, `reject`, `mixed` or `skip`.

    size, some: the number of clips in question, and the ids of a sample of them.
    unlike: an id from each type that the clips were said not to belong to.
    edit: the number and time of the edit that it made. An answer lapses while that is undone.
    """

    kind: int
    verdict: str
    evidence: list[float]
    size: int
    some: list[str]
    shown: list[str]
    unlike: list[str]
    edit: list[int | str]


def read_answers(store: Store) -> list[Answer]:
    stored = store.meta(_NAME) or {"format": _FORMAT, "answers": []}
    if stored["format"] > _FORMAT:
        raise InputError(f"A later bioembed has reviewed {store.folder}. Upgrade this one.")
    standing = {(edit.number, edit.time, edit.kind) for edit in history(store) if not edit.undone}
    answers = (Answer(**each) for each in stored["answers"])
    return [each for each in answers if (*each.edit, "answer") in standing]


def write_answers(store: Store, answers: list[Answer]) -> None:
    kept = [asdict(each) for each in answers[-_MOST_KEPT:]]
    store.put_meta(**{_NAME: {"format": _FORMAT, "answers": kept}})
