"""The page's side of the queue of questions. Under a filter, it asks only of the clips shown."""

from bioembed.project.store import StaleError
from bioembed.questions.queue import Choice
from bioembed.review.columns import Filter, shown_ids
from bioembed.review.session import Json, ReviewSession
from bioembed.review.walls import clips


def question(session: ReviewSession, only: Filter | None = None) -> Json:
    project, asked = session.project, session.asked.get(str(only))
    if asked is None or asked.revision != project.revision:
        asked = session.asked[str(only)] = project.next_question(shown_ids(session, only))
    if asked is None:
        return {"question": None}
    with project.unchanging():
        options = [
            {"type": each.type, **clips(session, list(each.shown))} for each in asked.options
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


def answer(session: ReviewSession, choice: Choice, only: Filter | None = None) -> Json:
    """The edit's revision says which question is meant, since each has one for each filter."""
    if (asked := session.asked.get(str(only))) is None:
        raise StaleError("No such question has been asked.")
    return {"summary": session.project.answer(asked, choice, merges=only is None).summary}
