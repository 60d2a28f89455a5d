"""The names that `--format` takes."""

from typing import Literal

Format = Literal[
    "auto",
    "manifest",
    "raven",
    "audacity",
    "birdnet",
    "kaleidoscope",
    "warbler",
    "textgrid",
    "pykanto",
    "folder",
]
