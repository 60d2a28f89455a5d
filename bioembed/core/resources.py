"""Where and how a run computes. None of this decides what is computed."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal, get_args

from bioembed._util.files import offline
from bioembed._util.threads import default_threads
from bioembed.core.devices import check_device, check_device_name
from bioembed.errors import InputError, unknown_name

Precision = Literal["auto", "float32", "bfloat16"]


@dataclass(frozen=True)
class Resources:
    """Making one checks it, so that a mistake is reported before any long work."""

    device: str = "auto"
    jobs: int | None = None
    precision: Precision = "auto"
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_device_name(self.device)
        check_device(self.local_device)
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs is {self.jobs}. Give 1 or more.")
        if self.precision not in get_args(Precision):
            raise unknown_name("precision", self.precision, get_args(Precision))
        if self.scheduler is not None and find_spec("distributed") is None:
            raise InputError("--scheduler needs dask. Run `pip install distributed`.")
        if self.scheduler is not None and offline():
            raise InputError("BIOEMBED_OFFLINE forbids connections. Unset it, or drop --scheduler.")

    @property
    def local_device(self) -> str:
        """With a cluster `device` is the workers', and a login node may well lack it."""
        if self.scheduler is not None:
            try:
                check_device(self.device)
            except InputError:
                return "cpu"
        return self.device

    @property
    def threads(self) -> int:
        return self.jobs or default_threads()
