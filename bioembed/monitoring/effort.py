"""Detections for each hour of recording, and the detection history of each site."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from astral import Observer
from astral.sun import sunrise

from bioembed.monitoring.clock import later

_HOUR = 3600
_WHEN = ["site", "date", "hour"]
ALL = "all"


@dataclass(frozen=True, eq=False)
class Effort:
    """recordings: a `site`, `start`, `duration_s`, `latitude` and `longitude` for each.
    detections: for each, the index of its `recording`, the `seconds` into that, and its `label`.
    labels: all that were sought.
    """

    recordings: pd.DataFrame
    detections: pd.DataFrame
    labels: tuple[str, ...]

    @cached_property
    def hourly(self) -> pd.DataFrame:
        """A row for each site, date, hour and label with any effort, and so with the zeros."""
        spans = pd.DataFrame(self._by_hour(), columns=["recording", "from", *_WHEN, "hours"])
        table = spans.groupby(_WHEN, as_index=False)["hours"].sum()
        table = table.merge(pd.DataFrame({"label": self.labels}), how="cross")
        counts = self._placed(spans).groupby([*_WHEN, "label"]).size().rename("found")
        table = table.join(counts, [*_WHEN, "label"]).fillna({"found": 0}).astype({"found": int})
        return pd.DataFrame(table.assign(per_hour=table["found"] / table["hours"]))

    @cached_property
    def from_sunrise(self) -> pd.DataFrame:
        """The same by the hours since the nearest sunrise, where the place and zone are known."""
        spans = pd.DataFrame(self._by_sun(), columns=["recording", "from", "hour", "hours"])
        table = spans.groupby("hour", as_index=False)["hours"].sum()
        table = table.merge(pd.DataFrame({"label": self.labels}), how="cross")
        counts = self._placed(spans).groupby(["hour", "label"]).size().rename("found")
        return pd.DataFrame(table.join(counts, ["hour", "label"]).fillna({"found": 0}))

    def history(self, label: str | None = None) -> pd.DataFrame:
        """As `unmarked::csvToUMF` reads it: sites, then each date's 0 or 1, hours and day."""
        rows = self.hourly if label is None else self.hourly[self.hourly["label"] == label]
        daily = rows.groupby(["site", "date"])[["found", "hours"]].sum()
        found, hours = (daily[name].unstack() for name in ("found", "hours"))
        days = pd.to_datetime(found.columns)
        parts = {
            "y": found.clip(upper=1).astype("Int64"),
            "effort": (hours / (len(self.labels) if label is None else 1)).round(4),
            "day": (0 * found + ((days - days[0]).days + 1).to_numpy()).astype("Int64"),
        }
        columns = {
            f"{name}.{number}": part[date]
            for name, part in parts.items()
            for number, date in enumerate(part, 1)
        }
        return pd.DataFrame(columns).reset_index()

    def _placed(self, spans: pd.DataFrame) -> pd.DataFrame:
        kinds = {"recording": int, "from": float}
        return pd.merge_asof(
            self.detections.rename(columns={"seconds": "from"}).astype(kinds).sort_values("from"),
            spans.astype(kinds).sort_values("from"),
            on="from",
            by="recording",
        )

    def _by_hour(self) -> Iterator[tuple[object, ...]]:
        for index, site, start, seconds in self.recordings[
            ["site", "start", "duration_s"]
        ].itertuples():
            past = 60 * start.minute + start.second + start.microsecond / 1e6
            for first, last in _hours(past, seconds):
                middle = later(start, (first + last) / 2)
                yield (
                    index,
                    first,
                    site,
                    middle.date().isoformat(),
                    middle.hour,
                    (last - first) / _HOUR,
                )

    def _by_sun(self) -> Iterator[tuple[object, ...]]:
        placed = self.recordings[["start", "duration_s", "latitude", "longitude"]].dropna()
        for index, start, seconds, *place in placed.itertuples():
            if start.tzinfo is None or math.isnan(past := _since_sunrise(start, *place)):
                continue
            for first, last in _hours(past % _HOUR, seconds):
                since = _since_sunrise(later(start, (first + last) / 2), *place)
                yield index, first, since // _HOUR, (last - first) / _HOUR


def _hours(past: float, seconds: float) -> Iterator[tuple[float, float]]:
    """A recording's seconds, cut at each full hour. It starts `past` seconds after one."""
    edges = [0.0, *np.arange(_HOUR - past, seconds, _HOUR).tolist(), seconds]
    return pairwise(edges)


def _since_sunrise(moment: datetime, latitude: float, longitude: float) -> float:
    """Seconds, from 6 hours before a sunrise to 18 after. NaN in a polar day or night."""
    solar = moment.astimezone(UTC) + timedelta(hours=longitude / 15)
    risen = (_sunrise(solar.toordinal() + days, latitude, longitude) for days in (1, 0, -1))
    since = (moment.timestamp() - each for each in risen)
    return next((each for each in since if -6 * _HOUR <= each < 19 * _HOUR), math.nan)


@cache
def _sunrise(day: int, latitude: float, longitude: float) -> float:
    solar = timezone(timedelta(minutes=round(4 * ((longitude + 180) % 360 - 180))))
    try:
        return sunrise(Observer(latitude, longitude), date.fromordinal(day), solar).timestamp()
    except ValueError:
        return math.nan
