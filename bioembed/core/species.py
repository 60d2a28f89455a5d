"""A species profile: the band, the spectrogram and the lengths that suit an animal's sounds."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from bioembed._util.limits import MOST_SAMPLE_RATE
from bioembed.errors import InputError

LabelScope = Literal["per-individual", "shared"]
ClusterSelection = Literal["eom", "leaf"]
Unit = Literal["song", "note"]

SCOPE_WORDS = {"shared": "shared between individuals", "per-individual": "each individual's own"}
USUAL_RATE = 44_100  # what a profile that adapts assumes where there are no recordings

# The fields that shape a sound or its spectrogram. The others serve later stages.
HEARD = ("sample_rate", "fmin_hz", "fmax_hz", "n_fft", "hop", "n_mels", "time_expansion")
_LEAST = {
    "fmin_hz": 0,
    "min_duration_s": 0,
    "time_expansion": 0.01,
    "min_cluster_size": 2,
    "min_samples": 1,
    "cluster_selection_epsilon": 0,
    "song_gap_s": 0,
    "min_song_s": 0,
    "bout_gap_s": 0,
    "min_bout_s": 0,
}
# A spectrogram's memory grows with each of these, and with the frames that overlap at one time.
_MOST = {"sample_rate": MOST_SAMPLE_RATE, "n_fft": 65_536, "n_mels": 512, "time_expansion": 100}
_MOST_OVERLAP = 256


@dataclass(frozen=True, kw_only=True)
class Species:
    """How to listen to one species.

    With `sample_rate=0` the profile adapts: the rate, band and window follow the recordings.
    `labels` says whether label `A` of two individuals is one type (`shared`) or two.
    `time_expansion` slows the sound by this factor for models that were trained at a fixed rate;
    below 1, it speeds the sound up.
    `embedder` is used where none is named. The four fields after it are HDBSCAN's settings, under
    its own names, for `cluster --clustering paper`. For `segment`, notes up to `song_gap_s` apart
    are one song, and a song lasts from `min_song_s` to `max_duration_s`. With `unit="note"` those
    three describe single notes, which form bouts of at least `min_bout_s` with pauses of at most
    `bout_gap_s`.
    """

    name: str
    summary: str = ""
    sample_rate: int = 0
    fmin_hz: float = 0.0
    fmax_hz: float = 0.0
    n_fft: int = 1024
    hop: int = 256
    n_mels: int = 80
    min_duration_s: float = 0.0
    max_duration_s: float | None = None
    labels: LabelScope = "shared"
    time_expansion: int | float = 1  # a whole number stays one when it is read from a file
    embedder: str = "blend"
    min_cluster_size: int = 5
    min_samples: int = 3
    cluster_selection_epsilon: float = 0.1
    cluster_selection_method: ClusterSelection = "eom"
    song_gap_s: float = 0.5
    min_song_s: float = 0.1
    unit: Unit = "song"
    bout_gap_s: float = 0.5
    min_bout_s: float = 0.0

    def __post_init__(self) -> None:
        for field, most in _MOST.items():
            if getattr(self, field) > most:
                raise InputError(
                    f"Species '{self.name}': {field} is {getattr(self, field):,}, and the limit "
                    f"is {most:,}. Lower it."
                )
        if self.sample_rate and not 0 <= self.fmin_hz < self.fmax_hz <= self.sample_rate / 2:
            raise InputError(
                f"Species '{self.name}': the band {self.fmin_hz:g} to {self.fmax_hz:g} Hz must "
                f"rise and end by half the sample rate ({self.sample_rate / 2:g} Hz)."
            )
        if not 0 < self.hop <= self.n_fft or self.n_mels < 8:
            raise InputError(
                f"Species '{self.name}': hop must be from 1 to n_fft, and n_mels at least 8."
            )
        if self.hop < self.n_fft // _MOST_OVERLAP:
            raise InputError(
                f"Species '{self.name}': hop is {self.hop:,}, and with an n_fft of {self.n_fft:,} "
                f"it must be {self.n_fft // _MOST_OVERLAP:,} or more. Raise it, or lower n_fft."
            )
        for field, least in _LEAST.items():
            if not getattr(self, field) >= least:
                raise InputError(f"Species '{self.name}': {field} must be {least} or more.")
        if self.max_duration_s is not None and not self.max_duration_s > self.min_duration_s:
            raise InputError(f"Species '{self.name}': max_duration_s must exceed min_duration_s.")
        kinds = {"labels": LabelScope, "cluster_selection_method": ClusterSelection, "unit": Unit}
        for field, kind in kinds.items():
            if getattr(self, field) not in get_args(kind):
                choices = " or ".join(get_args(kind))
                raise InputError(f"Species '{self.name}': {field} must be {choices}.")

    def adapted_to(self, sample_rate: int) -> "Species":
        """This profile if it fixes a rate, else one for recordings made at `sample_rate`."""
        if self.sample_rate:
            return self
        # The window is fixed in samples, because animals that call higher also call faster.
        shrink = 2 if sample_rate < 16_000 else 1
        return replace(
            self,
            sample_rate=sample_rate,
            fmin_hz=self.fmin_hz or sample_rate / 100,
            fmax_hz=self.fmax_hz or sample_rate * 0.45,
            n_fft=self.n_fft // shrink,
            hop=max(1, self.hop // shrink),
        )

    def rate_for(self, trained_at: int) -> int:
        """The rate to ask for, so that a model of a fixed rate hears the time expansion."""
        return round(trained_at * self.time_expansion)

    def length_problem(self, duration_s: float) -> str | None:
        """Why a clip of this length is not one vocalization of the species, if it is not."""
        if duration_s < self.min_duration_s:
            return f"shorter than the {self.min_duration_s:g} s that species '{self.name}' allows"
        if self.max_duration_s is not None and duration_s > self.max_duration_s:
            return f"longer than the {self.max_duration_s:g} s that species '{self.name}' allows"
        return None


GENERIC = Species(name="generic", summary="Any animal: follows the recordings' commonest rate")
AUTO = Species(name="auto", summary="Any animal: band and window are measured from the clips")
