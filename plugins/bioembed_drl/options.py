"""What `--set` can change. The defaults are the `quick` preset. See docs/authors/drl.md."""

from dataclasses import dataclass, fields
from typing import Literal

PIECE = 32  # frames in each of the pieces that the local encoder gets shuffled
MOST_UNITS = 32


@dataclass(frozen=True)
class SharedOptions:
    preset: Literal["quick", "paper"] = "quick"
    size: Literal["lagged", "small", "paper"] = "lagged"
    input: Literal["filtered", "denoised", "published"] = "filtered"
    steps: int = 400
    batch: int = 32
    frames: int = 64
    learning_rate: float = 3e-3
    schedule: Literal["cosine", "constant"] = "cosine"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    def __post_init__(self) -> None:
        least = {"steps": 1, "batch": 2, "frames": 8, "local_frames": PIECE, "units": 1}
        for option in fields(self):
            value, lowest = getattr(self, option.name), least.get(option.name, 0)
            if isinstance(value, int | float) and value < lowest:
                raise ValueError(f"{option.name} must be {lowest} or more")
        if self.learning_rate == 0:
            raise ValueError("learning_rate must be above 0")


def suits_bfloat16(options: SharedOptions) -> bool:
    """The smaller sizes train in minutes, so they keep float32 and score alike on any machine."""
    return options.size == "paper"


@dataclass(frozen=True)
class VaeOptions(SharedOptions):
    kl_weight: float = 0.1
    pooling: Literal["mean", "sum"] = "mean"


@dataclass(frozen=True)
class Capacities:
    """In nats: per frame for the global code, per song for the local one."""

    global_weight: float
    global_capacity: float
    local_weight: float
    local_capacity: float


_CAPACITIES = {
    "published": Capacities(100.0, 0.4, 10.0, 100.0),
    "ceiling": Capacities(10.0, 0.4, 0.1, 20.0),
}


@dataclass(frozen=True)
class DrlOptions(SharedOptions):
    preset: Literal["quick", "base", "paper"] = "quick"  # type: ignore[assignment]
    size: Literal["base", "lagged", "small", "paper"] = "lagged"  # type: ignore[assignment]
    encoders: Literal["both", "local"] = "both"
    loss: Literal["ceiling", "published"] = "ceiling"
    global_weight: float | None = None
    global_capacity: float | None = None
    local_weight: float | None = None
    local_capacity: float | None = None
    ramp_steps: int | None = None
    local_frames: int = 96
    shuffle: bool = False
    contrastive: float = 10.0
    temperature: float = 0.2
    neighbours: int = 10
    shift: float = 7.0
    warp: float = 0.18
    reverse: float = 0.5
    mix: float = 0.5
    noise: float = 0.3
    sparsity: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.local_frames % PIECE:
            raise ValueError(f"local_frames must be a multiple of {PIECE}")
        if self.temperature == 0:
            raise ValueError("temperature must be above 0")
        if self.warp > 1 or self.reverse > 1:
            raise ValueError("warp and reverse must be from 0 to 1")
        if self.encoders == "local" and not self.contrastive:
            raise ValueError(
                "with encoders=local nothing is decoded, so contrastive must be above 0"
            )

    @property
    def capacities(self) -> Capacities:
        """Those of the chosen loss, but for any that is set."""
        usual = _CAPACITIES[self.loss]
        given = {part.name: getattr(self, part.name) for part in fields(usual)}
        return Capacities(**{k: getattr(usual, k) if v is None else v for k, v in given.items()})


@dataclass(frozen=True)
class CompactOptions(DrlOptions):
    units: int | None = None


@dataclass(frozen=True)
class BaseOptions:
    """model: which of the shipped ones. The first has only a local code.
    codes: `global` is `order` with `rhythm`.
    weights: a file that `bioembed drl pretrain` wrote, in place of a shipped one.
    """

    model: Literal[1, 2] = 2
    codes: Literal["all", "local", "global", "order", "rhythm"] = "all"
    weights: str | None = None


DRL_FROM_BASE = {"size": "base", "steps": 60, "learning_rate": 2e-4, "neighbours": 5}
_PAPER = {
    "size": "paper",
    "input": "published",
    "steps": 200_000,
    "batch": 64,
    "frames": 1024,
    "learning_rate": 1e-4,
    "schedule": "constant",
}
VAE_PAPER = {**_PAPER, "kl_weight": 10.0}
DRL_PAPER = {
    **_PAPER,
    "loss": "published",
    "ramp_steps": 20_000,
    "local_frames": 256,
    "shuffle": True,
    "neighbours": 0,
    **dict.fromkeys(("contrastive", "shift", "warp", "reverse", "mix", "noise", "sparsity"), 0.0),
}
