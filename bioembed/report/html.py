"""One HTML file that needs no network: its script, plots, pictures and sounds are all inside."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from bioembed._util.arrays import Array, unit_rows
from bioembed._util.files import write_text
from bioembed._util.text import counted, short_text
from bioembed.clustering.centres import by_size, typical_first
from bioembed.clustering.confidence import TypeCentres
from bioembed.clustering.density import Space
from bioembed.clustering.labels import NOISE, Labels, codes
from bioembed.clustering.protocol import Hints
from bioembed.clustering.sampling import spread_over
from bioembed.report import media, style
from bioembed.report.maps import QuickMap, map_of, maps_of_folds
from bioembed.report.methods import Methods, with_maps
from bioembed.report.mixups import PART, alike_clusters, mixups
from bioembed.report.paths import data_folders, without_full_paths
from bioembed.report.pictures import ROWS, pixels_per_second
from bioembed.report.tables import TextTable
from bioembed.report.templates import render
from bioembed.tables.clips import Item, Skipped
from bioembed.tables.dataset import Dataset

MOST_BYTES = 25_000_000
_MOST_CLIPS_ON_A_MAP = 20_000
_MOST_POINTS_ON_ALL_MAPS = 240_000
_MOST_LINES = 200
_TYPICAL = 4
_DOUBTFUL = 3
_LANDMARKS = 1000
_LONGEST_NAME = 160
_MEDIA_GOES_HERE = "<media>"  # no user's text can hold this once it is escaped


@dataclass(frozen=True, kw_only=True)
class Page:
    """`pictures` are base64 PNGs by description. Clusters with no names go by number.

    confidence: each clip's, if it is not simply its margin. apart: whether each individual's clips
    were sorted apart. quick_map: whether a rougher map will do. folds: each clip's fold, from 0.
    The vectors of two folds are never compared.
    """

    title: str
    lead: Sequence[str]
    answer: str = ""
    tables: Sequence[TextTable]
    notes: Sequence[str]
    pictures: dict[str, str] = field(default_factory=dict)
    items: Sequence[Item]
    data: Dataset
    spaces: Sequence[Space]
    cluster_names: Sequence[str] = ()
    compare_with_labels: bool = True
    confidence: Array | None = None
    apart: bool = False
    quick_map: bool = False
    folds: Labels | None = None
    skipped: Sequence[Skipped]
    methods: Methods
    seed: int
    key: str = ""


def write_page(page: Page, path: Path) -> Methods:
    """The pictures and sounds get the room that all else leaves. Returns the methods in full."""
    types, type_names = types_of(page.items, page.data)
    typical = [typical_first(unit_rows(space.vectors), space.clusters) for space in page.spaces]
    doubtful = [_doubtful(page, *each) for each in zip(page.spaces, typical, strict=True)]
    wanted = list(_most_wanted(typical, doubtful, len(page.items), page.seed))
    most = min(_MOST_CLIPS_ON_A_MAP, _MOST_POINTS_ON_ALL_MAPS // max(len(page.spaces), 1))
    shown = np.sort(wanted[:most]) if page.spaces else np.empty(0, dtype=np.intp)
    items = [page.items[index] for index in shown.tolist()]
    owners, owner_names = _coded([item.clip.individual for item in items])
    scale = pixels_per_second([item.audio.duration_s for item in items])
    folders = data_folders(page.data.source, (item.clip.path for item in page.items))
    others = {"type": types[shown], "individual": owners}
    content: dict[str, Any] = {
        "clips": [_name(without_full_paths(item.clip.id, folders)) for item in items],
        "seconds": [float(f"{item.audio.duration_s:.3g}") for item in items],
        "total": len(page.items),
        "first": "cluster" if page.cluster_names else "type",
        "band": [page.data.species.fmin_hz, page.data.species.fmax_hz],
        "longest": media.MOST_SECONDS * media.playback_speed(page.data.species),
        "pictured": media.pictured_seconds(scale),
        "pixelsPerSecond": scale,
        "rows": ROWS,
        "type": {"names": list(map(_name, type_names)), "of": types[shown].tolist()},
        "individual": {"names": list(map(_name, owner_names)), "of": owners.tolist()},
        "colours": [*style.COLOURS],
        "spaces": [
            _space(page, space, {"typical": best, "doubtful": worst}, shown, others)
            for space, best, worst in zip(page.spaces, typical, doubtful, strict=True)
        ],
    }
    page = replace(page, methods=with_maps(page.methods, (s["method"] for s in content["spaces"])))
    text = _rendered(page, content, types, type_names, folders)
    room = MOST_BYTES - len(text.encode(errors="backslashreplace")) - 20 * media.MOST_CLIPS
    places = np.searchsorted(shown, wanted[: len(shown)]).tolist()
    audios = ((place, items[place].audio) for place in places)
    sounds = media.media_of(audios, page.data.species, scale, room)
    before, _, after = text.rpartition(_MEDIA_GOES_HERE)
    write_text(path, before + json.dumps(sounds) + after)
    return page.methods


def types_of(items: Sequence[Item], data: Dataset) -> tuple[Labels, list[str]]:
    """Each clip's type, or `NOISE` if it has no label, and the types' names."""
    types, kinds = _coded([data.type_of(item.clip) if item.clip.label else None for item in items])
    return types, data.type_names(kinds)


def _coded(values: Sequence[Hashable | None]) -> tuple[Labels, list[Any]]:
    known: list[Any] = sorted({value for value in values if value is not None}, key=str)
    code = {value: number for number, value in enumerate(known)}
    return np.array([code.get(value, NOISE) for value in values], dtype=np.intp), known


def _doubtful(page: Page, space: Space, typical: list[Labels]) -> list[Labels]:
    """Each cluster's least sure clips, of those that are not shown as typical."""
    confidence = page.confidence
    if confidence is None:
        confidence = np.zeros(len(space.clusters), np.float32)
        for own in Hints(apart=page.folds).parts(len(confidence)):
            centres = TypeCentres(unit_rows(space.vectors[own]), by_size(space.clusters[own]))
            confidence[own] = centres.confidence(np.arange(len(own)))
    rests = (members[_TYPICAL:][confidence[members[_TYPICAL:]] < 1] for members in typical)
    return [rest[np.argsort(confidence[rest], kind="stable")[:_DOUBTFUL]] for rest in rests]


def _most_wanted(
    typical: Sequence[list[Labels]], doubtful: Sequence[list[Labels]], count: int, seed: int
) -> Iterator[int]:
    """Every clip once: each cluster's typical and doubtful ones in turn, then the rest."""
    largest_first = (
        sorted(zip(best, worst, strict=True), key=lambda both: -len(both[0]))
        for best, worst in zip(typical, doubtful, strict=True)
    )
    galleries = [
        _in_turn([best[:_TYPICAL].tolist(), worst.tolist()])
        for best, worst in _in_turn(largest_first)
    ]
    rest = np.random.RandomState(seed).permutation(count).tolist()
    return iter(dict.fromkeys(chain(_in_turn(galleries), rest)))


def _in_turn(lists: Iterable[Sequence[Any]]) -> list[Any]:
    """The first of each, then the second of each, and so on."""
    return [each for each in chain(*zip_longest(*lists)) if each is not None]


def _map(page: Page, space: Space, shown: Labels) -> tuple[str, Array]:
    if page.folds is not None:
        return maps_of_folds(space.vectors[shown], page.folds[shown], page.seed)
    if not page.quick_map:
        return map_of(space.vectors[shown], page.seed)
    unit = unit_rows(space.vectors[shown])
    layout = QuickMap(unit[spread_over(space.clusters[shown], _LANDMARKS, page.seed)], page.seed)
    return layout.method, layout.place(unit)


def _space(
    page: Page,
    space: Space,
    galleries: dict[str, list[Labels]],
    shown: Labels,
    others: dict[str, Labels],
) -> dict[str, Any]:
    method, points = _map(page, space, shown)
    points = (points - points.min(axis=0)) * (9999 / max(float(np.ptp(points, axis=0).max()), 1e-9))
    place = np.full(len(page.items), -1)
    place[shown] = np.arange(len(shown))
    groupings = {**others, "cluster": space.clusters[shown]}
    return {
        "name": without_full_paths(space.name),
        "method": method,
        "x": points[:, 0].round().astype(int).tolist(),
        "y": points[:, 1].round().astype(int).tolist(),
        "cluster": {
            "names": list(map(_name, _cluster_names(page, space))),
            "of": groupings["cluster"].tolist(),
        },
        "styles": {name: style.styles_of(of, points).tolist() for name, of in groupings.items()},
        "sizes": [len(members) for members in galleries["typical"]],
        **{
            name: [place[members][place[members] >= 0][:_TYPICAL].tolist() for members in clusters]
            for name, clusters in galleries.items()
        },
    }


def _cluster_names(page: Page, space: Space) -> Sequence[str]:
    return page.cluster_names or [str(number) for number in range(space.clusters.max() + 1)]


def _checks(page: Page, space: Space, types: Labels, names: list[str]) -> list[TextTable]:
    """Clusters of individuals that were sorted apart could never have been one."""
    clusters = _cluster_names(page, space)
    singers = [item.clip.individual if page.apart else None for item in page.items]
    if not names:
        return [alike_clusters(unit_rows(space.vectors), space.clusters, clusters, codes(singers))]
    if page.apart:
        own = zip(singers, page.items, strict=True)
        types, kinds = _coded([(who, e.clip.label) if e.clip.label else None for who, e in own])
        names = page.data.type_names(kinds)
    if page.folds is not None:
        types, pairs = _coded([*zip(page.folds.tolist(), types.tolist(), strict=True)])
        names = [f"{names[kind]} (fold {fold + 1})" for fold, kind in pairs]
    return mixups(types, names, space.clusters, clusters)


def _rendered(
    page: Page, content: dict[str, Any], types: Labels, names: list[str], folders: list[str]
) -> str:
    labelled = bool(names) and page.compare_with_labels
    checks = [_checks(page, space, types, names if labelled else []) for space in page.spaces]
    skipped = [[entry.id, entry.reason] for entry in page.skipped]
    return render(
        "report.html",
        folders,
        page=page,
        content=content,
        checks=checks,
        labelled=labelled,
        part=f"{PART:.0%}",
        skipped=TextTable(f"{counted(len(skipped), 'clip')} skipped", ["clip", "reason"], skipped),
        speed=media.playback_speed(page.data.species),
        most_lines=_MOST_LINES,
    )


def _name(text: str) -> str:
    return short_text(text, _LONGEST_NAME)
