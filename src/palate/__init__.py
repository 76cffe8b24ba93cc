"""Recipes that a person will like, that are better for them, and that they can eat.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that answering
from a saved model never loads torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
