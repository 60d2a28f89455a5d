"""What the page needs to know of the project as a whole, after every edit."""

from dataclasses import asdict

import numpy as np

from bioembed.project.log import Edit
from bioembed.project.schema import REJECTED, UNSORTED
from bioembed.report import style
from bioembed.report.media import playback_speed
from bioembed.report.pictures import ROWS
from bioembed.review.columns import Filter, shown_flags, shown_ids
from bioembed.review.media import FAINT
from bioembed.review.search import MOST_UPLOAD_BYTES
from bioembed.review.session import Json, ReviewSession


def revision(session: ReviewSession) -> Json:
    return {"revision": session.project.revision, "blind": session.check is not None}


def overview(session: ReviewSession, only: Filter | None = None) -> Json:
    project, species, check = session.project, session.species, session.check
    with project.unchanging():
        return {
            **revision(session),
            "name": project.folder.resolve().name,
            "reviewer": check.reviewer if check else project.reviewer,
            "simulated": project.about["simulated"],
            "band": [species.fmin_hz, species.fmax_hz],
            "pixelsPerSecond": session.pixels_per_second,
            "rows": ROWS,
            "faint": FAINT,
            "speed": playback_speed(species),
            "colours": style.COLOURS,
            "mostUploadBytes": MOST_UPLOAD_BYTES,
            **({"types": []} if check else _types(session, only)),
        }


def _types(session: ReviewSession, only: Filter | None) -> Json:
    """A type's `clips` and `confirmed` count all. Every other figure is of the clips shown."""
    project = session.project
    codes, history, types = project.type_codes(), project.history(), project.types()
    shown = codes if only is None else codes[shown_flags(session, only)]
    sizes = np.bincount(shown[shown >= 0], minlength=len(types)).tolist()
    added, among = set(project.added_later()), shown_ids(session, only)
    return {
        "types": [{**vars(each), "shown": n} for each, n in zip(types, sizes, strict=True)],
        "noise": int(np.sum(shown == UNSORTED)),
        "rejected": int(np.sum(shown == REJECTED)),
        "added": len(added if among is None else added & among),
        "hidden": len(codes) - len(shown),
        "undo": next((asdict(edit) for edit in reversed(history) if not edit.undone), None),
        "redo": next((asdict(edit) for edit in history if edit.undone), None),
        "merge": _last_cut(history, project.about["merge"]),
        "quickCuts": session.cached(
            "hierarchy", session.vector_space(), lambda: project.has_hierarchy
        ),
    }


def _last_cut(history: list[Edit], first: float) -> float:
    """Where the slider stands. A cut's line in the history ends with its height."""
    cuts = [edit for edit in history if edit.kind == "cut" and not edit.undone]
    return float(cuts[-1].summary.rpartition(" ")[2]) if cuts else first
