"""Public helpers for plugins that add a command, such as `bioembed drl inspect`."""

from typing import TYPE_CHECKING

import lazy_loader

from bioembed.cli.flags import data_flags, split_flag

if TYPE_CHECKING:
    from bioembed.workflows.load_data import Data
    from bioembed.workflows.load_part import Part, load_part
else:
    _HOMES = {"workflows.load_data": ["Data"], "workflows.load_part": ["Part", "load_part"]}
    __getattr__, *_ = lazy_loader.attach("bioembed", submod_attrs=_HOMES)

__all__ = ["Data", "Part", "data_flags", "load_part", "split_flag"]
