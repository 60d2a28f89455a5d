"""The page's side of the queue of questions."""

from bioembed.project.questions import Choice
from bioembed.project.queue import Question
from bioembed.review.desk import Desk
from bioembed.review.walls import Json, clips


def question(desk: Desk) -> Json:
    project, asked = desk.project, _current(desk)
    if asked is None:
        return {"question": None}
    with project.unchanging():
        sizes = {each.name: each.clips for each in project.types()}
        options = [
            {"type": each.type, "size": sizes.get(each.type, 0), **clips(desk, list(each.shown))}
            for each in asked.options
        ]
        return {
            "answered": sum(e.kind == "answer" and not e.undone for e in project.history()),
            "question": {
                "revision": asked.revision,
                "kind": asked.kind,
                "type": asked.type,
                "ids": asked.ids,
                "options": options,
                **clips(desk, list(asked.shown)),
            },
        }


def answer(desk: Desk, choice: Choice) -> Json:
    """The edit's revision says which question is meant, since each revision has one."""
    return {"summary": desk.project.answer(desk.latest("question"), choice).summary}


def _current(desk: Desk) -> Question | None:
    return desk.kept("question", desk.project.revision, desk.project.next_question)
