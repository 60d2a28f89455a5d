"""The names that `--format` takes."""

from typing import Literal

Format = Literal["auto", "manifest", "raven", "audacity", "pykanto", "folder"]
