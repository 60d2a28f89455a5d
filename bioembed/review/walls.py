"""The list of types, and the clips of a wall."""

import os
from dataclasses import asdict
from typing import Any

import numpy as np

from bioembed.project.log import Edit
from bioembed.project.reading import Order
from bioembed.project.schema import REJECTED, UNSORTED
from bioembed.report import style
from bioembed.report.media import playback_speed
from bioembed.report.pictures import ROWS
from bioembed.review.columns import facts_of
from bioembed.review.media import FAINT
from bioembed.review.search import MOST_UPLOAD_BYTES
from bioembed.review.session import ReviewSession

Json = dict[str, Any]

_FIRST_PAGE = 48


def revision(session: ReviewSession) -> Json:
    return {"revision": session.project.revision}


def overview(session: ReviewSession) -> Json:
    project = session.project
    with project.unchanging():
        codes, history, species = project.type_codes(), project.history(), project.species
        return {
            "revision": project.revision,
            "name": project.folder.resolve().name,
            "simulated": project.about["simulated"],
            "types": [asdict(each) for each in project.types()],
            "noise": int(np.sum(codes == UNSORTED)),
            "rejected": int(np.sum(codes == REJECTED)),
            "added": len(project.added_later()),
            "undo": next((edit.summary for edit in reversed(history) if not edit.undone), None),
            "redo": next((edit.summary for edit in history if edit.undone), None),
            "merge": _last_cut(history, project.about["merge"]),
            "quickCuts": session.cached("hierarchy", None, lambda: project.has_hierarchy),
            "band": [species.fmin_hz, species.fmax_hz],
            "pixelsPerSecond": session.pixels_per_second,
            "rows": ROWS,
            "faint": FAINT,
            "speed": playback_speed(species),
            "colours": style.COLOURS,
            "mostUploadBytes": MOST_UPLOAD_BYTES,
        }


def _last_cut(history: list[Edit], first: float) -> float:
    """Where the slider stands. A cut's line in the history ends with its height."""
    cuts = [edit for edit in history if edit.kind == "cut" and not edit.undone]
    return float(cuts[-1].summary.rpartition(" ")[2]) if cuts else first


def wall(
    session: ReviewSession,
    order: Order,
    type: str | None = None,
    added: bool = False,
    ids: list[str] | None = None,
) -> Json:
    """Every id in order, so that a selection can reach past what has been scrolled to."""
    project = session.project
    with project.unchanging():
        if ids is not None:
            ids = project.present(ids)
        elif added:
            ids = project.added_later(order)
        elif type in ("noise", "rejected", *(each.name for each in project.types())):
            ids = project.ids(type, order=order)
        else:  # another tab has just renamed it, and this one is about to learn so
            ids = []
        return {"ids": ids, **clips(session, ids[:_FIRST_PAGE])}


def clips(session: ReviewSession, ids: list[str]) -> Json:
    """Those that have been deleted in the meantime are left out."""
    project = session.project
    with project.unchanging():
        ids = project.present(ids)
        found = zip(project.clips(ids), project.confidence(ids).tolist(), strict=True)
        described = [
            {
                "id": each.id,
                "type": each.type,
                "confirmed": each.confirmed,
                "rejected": each.rejected,
                "confidence": round(confidence, 2),
                "file": each.clip.member or each.clip.path.name,
                "onset": each.onset_s,
                "seconds": each.audio.duration_s,
                "facts": facts_of(each.clip),
                "missing": not os.path.isfile(each.audio.path),
            }
            for each, confidence in found
        ]
    return {"clips": described}
