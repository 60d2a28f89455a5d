"""The page's side of the queue of questions."""

from bioembed.questions.queue import Choice, Question
from bioembed.review.session import ReviewSession
from bioembed.review.walls import Json, clips


def question(session: ReviewSession) -> Json:
    project, asked = session.project, _current(session)
    if asked is None:
        return {"question": None}
    with project.unchanging():
        sizes = {each.name: each.clips for each in project.types()}
        options = [
            {"type": each.type, "size": sizes.get(each.type, 0), **clips(session, list(each.shown))}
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
                **clips(session, list(asked.shown)),
            },
        }


def answer(session: ReviewSession, choice: Choice) -> Json:
    """The edit's revision says which question is meant, since each revision has one."""
    return {"summary": session.project.answer(session.latest("question"), choice).summary}


def _current(session: ReviewSession) -> Question | None:
    return session.cached("question", session.project.revision, session.project.next_question)
