"""The cells of all clips at once, read many times faster than the clips themselves."""

import json
import os

import numpy as np
import pandas as pd

from bioembed.project.store import Store

HEADINGS = {
    "individual": "individual",
    "site": "site",
    "label": "given label",
    "split": "split",
    "event": "event",
}
_SECONDS = "1.0 * (json_extract(audio, '$.stop') - start) / json_extract(audio, '$.sample_rate')"


def facts(store: Store) -> pd.DataFrame:
    with store.reading():
        version = store.edition, len(store.ids), store.state.cells
        table = store.cached("facts", version, lambda: _read(store))
        return table.iloc[store.places_of(None)].reset_index(drop=True)


def _read(store: Store) -> pd.DataFrame:
    rows = store.database.execute(f"SELECT clip, {_SECONDS} FROM clips ORDER BY place").fetchall()
    clips = json.loads(f"[{','.join(text for text, _ in rows)}]")
    corrected = np.array(list(store.state.cells), dtype=np.intp)
    for place, item in zip(corrected.tolist(), store.items(corrected), strict=True):
        clips[place] = {name: getattr(item.clip, name) for name in (*HEADINGS, "extra")}
    extras = [clip.get("extra", {}) for clip in clips]
    columns = {heading: [clip.get(name) for clip in clips] for name, heading in HEADINGS.items()}
    for heading in dict.fromkeys(heading for cells in extras for heading in cells):
        columns[heading] = [cells.get(heading) or None for cells in extras]
    files = np.array([e.member or os.path.basename(e.path) for e in store.recordings()], object)
    columns["file"] = files[store.recording_numbers].tolist()
    columns["duration (s)"] = [f"{seconds:.4g}" for _, seconds in rows]
    return pd.DataFrame(columns, dtype=object).dropna(axis=1, how="all")
