"""The check of a detector's scores: a sample to accept or reject, and the precision it shows."""

from starlette.responses import FileResponse, Response

from bioembed.core.defaults import WANTED_PRECISION
from bioembed.errors import InputError
from bioembed.monitoring.error_rates import reaching
from bioembed.project.state import NOISE_NAME
from bioembed.report.figures import save_figure
from bioembed.report.monitoring_figures import error_figure
from bioembed.review.session import Json, ReviewSession
from bioembed.review.walls import clips


def sample(session: ReviewSession, place: int | None) -> Json:
    """The clip at `place`, or else the first that is unchecked. Its score would sway the answer."""
    with session.project.unchanging():
        if (found := session.project.score_sample()) is None or not found.ids:
            return {"right": []}
        place = [*found.right, None].index(None) if place is None else place
        place = min(place, len(found.ids) - 1)
        shown = clips(session, [found.ids[place]])
    enough = reaching(found.curve, WANTED_PRECISION)
    return {
        **shown,
        "place": place,
        "right": found.right,
        "curve": found.curve.to_numpy().tolist(),
        "wanted": WANTED_PRECISION,
        "reaching": None if enough is None else enough["min_score"],
    }


def accept(session: ReviewSession, id: str) -> Json:
    """A clip that was rejected comes back with no type."""
    project = session.project
    if id in project.ids("rejected"):
        project.move([id], NOISE_NAME)
    project.accept(id)
    return {"summary": "Accepted 1 clip"}


def figure(session: ReviewSession, **_: float) -> Response:
    """The query only keeps a browser from showing an earlier figure."""
    if (found := session.project.score_sample()) is None:
        raise InputError("The clips have no scores.")
    save_figure(error_figure(found.curve), path := session.scratch / "precision.png")
    return FileResponse(path)
