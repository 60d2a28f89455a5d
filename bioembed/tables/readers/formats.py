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
    "das",
    "audition",
    "deepsqueak",
    "dcase",
    "textgrid",
    "pykanto",
    "folder",
]
