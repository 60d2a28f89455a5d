"""What to search with: that which the user gives, else the species' own, else what is measured."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from bioembed.audio.excerpt import Audio
from bioembed.core.defaults import SURE
from bioembed.core.species import AUTO, GENERIC, Species, Unit
from bioembed.errors import InputError
from bioembed.segmentation.boxes import Boxes, joined, lengths_of, pauses_of
from bioembed.segmentation.gaps import bout_gap, rarest_gap
from bioembed.segmentation.levels import USUAL_THRESHOLD_DB, levels_of, loud_notes
from bioembed.segmentation.peak_frequencies import peak_frequencies
from bioembed.segmentation.pictures import Listener
from bioembed.segmentation.sampling import commonest_rate, of_each, sample_of
from bioembed.segmentation.scale import Heard, measured_scale, seconds_of
from bioembed.segmentation.spectra import Analysis
from bioembed.segmentation.statistics import otsu_split, rounded, weighted_quantiles

# In periods of the sounds' centre frequency. At 4 kHz, 4 periods are a millisecond.
_SONG_WINDOW = 128
_STRETCH = 40_000
_SONG_GAP = 2000
_SURELY_A_SONG = 400
# In lengths of the usual note, pause or song.
_NOTE_GAP = 1 / 4
_SHORTEST = 0.35
_MOST_SONG_GAP = 8
_TOWARDS_LOUD = 0.35
# A note that is this far below the loud ones is another animal's, further away.
_BACKGROUND_DB = 35
_LEAST_THRESHOLD_DB = 1.0


@dataclass(frozen=True, kw_only=True)
class GivenSettings:
    """What is known before the recordings are measured. None is yet to be chosen."""

    threshold_db: float | None = None
    gap_s: float | None = None
    min_duration_s: float | None = None
    max_duration_s: float | None = None
    bout_gap_s: float | None = None
    min_bout_s: float | None = None
    min_score: float | None = None

    def __post_init__(self) -> None:
        if self.threshold_db is not None and not 0 < self.threshold_db < math.inf:
            raise InputError(f"The threshold is {self.threshold_db} dB. Give a number above 0.")
        if self.min_score is not None and not 0 <= self.min_score <= 1:
            raise InputError(f"--min-score is {self.min_score}. Give a number from 0 to 1.")
        lengths = {"--gap": self.gap_s, "--min-duration": self.min_duration_s}
        lengths |= {"--bout-gap": self.bout_gap_s, "--min-bout": self.min_bout_s}
        for flag, seconds in lengths.items():
            if seconds is not None and not 0 <= seconds < math.inf:
                raise InputError(f"{flag} is {seconds} s. Give a number of 0 or more.")
        least_s = self.min_duration_s or 0
        if self.max_duration_s is not None and not self.max_duration_s > least_s:
            raise InputError(
                f"Sounds cannot last from {least_s} to {self.max_duration_s} s. Give a "
                "--min-duration of 0 or more, and a --max-duration above it."
            )


@dataclass(frozen=True, kw_only=True)
class Settings:
    """`measured` names the fields that come from the recordings."""

    unit: Unit
    threshold_db: float = 0.0
    gap_s: float = 0.0
    min_duration_s: float = 0.0
    max_duration_s: float | None = None
    bout_gap_s: float = 0.0
    min_bout_s: float = 0.0
    min_score: float = 0.0
    measured: tuple[str, ...] = ()


def is_unnamed(species: Species) -> bool:
    return species.name in (GENERIC.name, AUTO.name)


def sounds_of(notes: Boxes, rate: int, settings: Settings) -> Boxes:
    """The songs or the whole notes that the settings describe, at any score."""
    sounds = joined(notes, settings.gap_s * rate)
    long = lengths_of(sounds) >= settings.min_duration_s * rate
    return sounds[long & (sounds["peak_db"] >= settings.threshold_db)]


def settings_for_notes(
    audios: Sequence[Audio], species: Species, given: GivenSettings, threads: int
) -> tuple[Listener, Settings]:
    given = with_species(given, species, "note")
    band = None if is_unnamed(species) else (species.fmin_hz, species.fmax_hz)
    analysis, centre_hz, sample = measured_scale(audios, band, threads)
    threshold_db = given.threshold_db or _note_threshold(sample)
    sample = [(notes[notes["peak_db"] >= threshold_db], rate) for notes, rate in sample]
    gap_s = note_gap(sample) if given.gap_s is None else given.gap_s
    pauses = _pauses([(joined(notes, gap_s * rate), rate) for notes, rate in sample])
    settings = Settings(
        unit="note",
        threshold_db=threshold_db,
        gap_s=gap_s,
        bout_gap_s=bout_gap(pauses, _SONG_GAP / centre_hz),
        min_score=SURE,
        measured=(*["band_hz"] * (band is None), "threshold_db", "gap_s", "bout_gap_s"),
    )
    return Listener(analysis), overridden(settings, given)


def settings_for_songs(
    audios: Sequence[Audio], species: Species, given: GivenSettings, threads: int
) -> tuple[Analysis, Settings]:
    given = with_species(given, species, "song")
    if not is_unnamed(species):
        window_s, band = species.n_fft / species.sample_rate, (species.fmin_hz, species.fmax_hz)
        analysis = Analysis(band_hz=band, window_s=window_s, stretch_s=max(10, 100 * window_s))
        return analysis, overridden(Settings(unit="song", threshold_db=USUAL_THRESHOLD_DB), given)
    rate = commonest_rate(audios)
    peaks = peak_frequencies(audios, rate, None, threads)
    period_s, (low, high) = 1 / peaks.centre_hz, peaks.band_hz
    # The sample may have missed a rare song, and a wider band costs a song's prominence little.
    band = min(low, max(low / 2, rate / 100)), max(high, min(2 * high, 0.45 * rate))
    analysis = Analysis(
        band_hz=band, window_s=_SONG_WINDOW * period_s, stretch_s=_STRETCH * period_s
    )
    stretches = sample_of(peaks.heard_in, analysis.stretch_s)
    levels = of_each(lambda audio: [*levels_of(audio, analysis)], stretches, threads)
    threshold_db = given.threshold_db or _song_threshold(np.concatenate([[], *chain(*levels)]))

    def heard(audio: Audio) -> Heard:
        return loud_notes(audio, analysis, threshold_db, lambda _: None), audio.sample_rate

    sample = list(of_each(heard, stretches, threads))
    expected_s = min(_SONG_GAP * period_s, _MOST_SONG_GAP * _usual_length(sample))
    gap_s = rarest_gap(_pauses(sample), expected_s) if given.gap_s is None else given.gap_s
    songs = [(joined(notes, gap_s * rate), rate) for notes, rate in sample]
    settings = Settings(
        unit="song",
        threshold_db=threshold_db,
        gap_s=gap_s,
        min_duration_s=rounded(min(_SHORTEST * _usual_length(songs), _SURELY_A_SONG * period_s)),
        measured=("band_hz", "threshold_db", "gap_s", "min_duration_s"),
    )
    return analysis, overridden(settings, given)


def with_species(given: GivenSettings, species: Species, unit: Unit) -> GivenSettings:
    """A profile describes its own unit, and the songs or bouts that its notes belong to."""
    least_s = max(species.min_song_s, species.min_duration_s)
    own = {
        "gap_s": species.song_gap_s,
        "min_duration_s": least_s,
        "max_duration_s": species.max_duration_s,
    }
    if is_unnamed(species):
        usual = {"gap_s": GENERIC.song_gap_s, "min_duration_s": GENERIC.min_song_s}
        own = {name: value for name, value in own.items() if value != usual.get(name)}
    elif unit == "note" == species.unit:
        own |= {"bout_gap_s": species.bout_gap_s, "min_bout_s": species.min_bout_s}
    elif unit == "note":
        own = {"bout_gap_s": species.song_gap_s, "min_bout_s": least_s}
    elif species.unit == "note":
        own = {"gap_s": species.bout_gap_s, "min_duration_s": species.min_bout_s}
    return replace(given, **{name: own[name] for name in own if getattr(given, name) is None})


def overridden(settings: Settings, given: GivenSettings) -> Settings:
    values = {name: value for name, value in vars(given).items() if value is not None}
    if values.get("max_duration_s") == math.inf:
        values["max_duration_s"] = None
    measured = tuple(name for name in settings.measured if name not in values)
    return replace(settings, **values, measured=measured)


def note_gap(sample: Sequence[Heard]) -> float:
    """A pause that is far shorter than the usual note and the usual pause is a dip in one note."""
    if not len(pauses := _pauses(sample)):
        return 0.0
    return rounded(_NOTE_GAP * min(_usual_length(sample), float(np.median(pauses))))


def _note_threshold(sample: Sequence[Heard]) -> float:
    if not len(lengths := seconds_of(sample)):
        return _LEAST_THRESHOLD_DB
    levels = np.concatenate([notes["peak_db"] for notes, _ in sample])
    (loud_db,) = weighted_quantiles(levels, lengths, [0.75])
    return rounded(max(loud_db - _BACKGROUND_DB, _LEAST_THRESHOLD_DB))


def _song_threshold(levels: np.ndarray) -> float:
    """It lies between the quiet and the loud frames, out of the reach of noise."""
    levels = levels[levels > -USUAL_THRESHOLD_DB]  # lower ones are digital silence
    # Where there is nothing but sounds and digital silence, there is no noise to tell them from.
    if len(levels) < 2 or np.percentile(levels, 5) > USUAL_THRESHOLD_DB:
        return USUAL_THRESHOLD_DB
    _, quiet, loud = otsu_split(np.sort(levels))
    return rounded(max(quiet + _TOWARDS_LOUD * (loud - quiet), USUAL_THRESHOLD_DB))


def _usual_length(sample: Sequence[Heard]) -> float:
    """Half of the sounding time lies in longer sounds, so that a host of clicks counts little."""
    lengths = seconds_of(sample)
    return weighted_quantiles(lengths, lengths, [0.5])[0] if len(lengths) else math.inf


def _pauses(sample: Sequence[Heard]) -> np.ndarray:
    return np.concatenate([[], *(pauses_of(notes) / rate for notes, rate in sample)])
