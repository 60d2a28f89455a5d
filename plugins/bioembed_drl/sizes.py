"""`drl` and `drl-compact`, of whichever size the options ask for."""

from bioembed import Context
from bioembed_drl.base.adaptation import AdaptedDrl
from bioembed_drl.embedders import Drl


def drl(context: Context) -> Drl:
    return (AdaptedDrl if context.options.size == "base" else Drl)(context)
