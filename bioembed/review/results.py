"""The tables and figures of `measure`, and files to download."""

import io
import zipfile
from dataclasses import asdict
from pathlib import Path

from starlette.responses import FileResponse, Response

from bioembed.errors import InputError
from bioembed.project.exports import TABLE
from bioembed.report.measure_files import MeasuredTable, Measurements
from bioembed.report.measure_page import first_lines, tests_table
from bioembed.review.session import Json, ReviewSession
from bioembed.workflows.measure import measure

_ROWS_SHOWN = 100
_FOLDER = "measures"


def measured(session: ReviewSession, by: str | None = None, within: str | None = None) -> Json:
    """They are written to a temporary folder. `bioembed measure` makes a lasting one."""
    revision = session.project.revision
    found = session.cached(
        _FOLDER,
        (revision, by, within),
        lambda: measure(session.project, session.scratch / _FOLDER, by=by, within=within),
    )
    return {
        "revision": revision,
        "notes": found.notes,
        "tests": asdict(tests_table(found.table("groups"), by)) if by else None,
        "methods": found.methods,
        "tables": [_table(each) for each in found.tables],
        "figures": [{"title": each.title, "file": each.svg.name} for each in found.figures],
    }


def figure(session: ReviewSession, number: int, **_: float) -> Response:
    """The query only keeps a browser from showing an earlier figure."""
    return FileResponse(_measurements(session).figures[number].png)


def export(session: ReviewSession) -> Json:
    """The page asks for this before a download, so that it can show what went wrong."""
    session.cached("exports", session.project.revision, session.project.export_tables)
    return {}


def download(session: ReviewSession, name: str) -> Response:
    """Only a file of these lists is sent, whatever the name."""
    home = session.project.folder
    exports = {TABLE: home / TABLE, "raven.zip": home / "raven", "audacity.zip": home / "audacity"}
    if name in exports:
        export(session)
        path = exports[name]
    else:
        found = _measurements(session)
        files = [*(each.path for each in found.tables), *(each.svg for each in found.figures)]
        known = {"measures.zip": session.scratch / _FOLDER, **{each.name: each for each in files}}
        if name not in known:
            raise InputError(f"There is no file {name} to download.")
        path = known[name]
    content = _zipped(path) if path.is_dir() else path.read_bytes()
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type="application/octet-stream", headers=headers)


def _measurements(session: ReviewSession) -> Measurements:
    found: Measurements | None = session.latest(_FOLDER)
    if found is None:
        raise InputError("Nothing has been measured yet. Open the results first.")
    return found


def _table(table: MeasuredTable) -> Json:
    lines = first_lines(table.path, _ROWS_SHOWN)
    return {"title": table.title, "file": table.path.name, "rows": table.rows, "lines": lines}


def _zipped(folder: Path) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder.parent))
    return stream.getvalue()
