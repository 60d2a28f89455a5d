"""Embeddings of animal vocalizations, and an honest benchmark of embedders.

The public API is the names in `__init__.pyi` and in the modules `plugin`, `commands`, `weights`,
`testing` and `sklearn`. Other modules are internal. Each name is imported when it is first used,
because `bioembed list` has no time for numpy.
"""

import lazy_loader

from bioembed._util.version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.remove("__version__")
