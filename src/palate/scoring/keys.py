"""A score and a recipe packed into one integer that sorts as a list should.

Partitioning keys is several times faster than an indirect partition of scores, and settles ties.
"""

import numpy as np

from palate.scoring.arrays import Floats, Ints

_LOW_BITS = 0x7FFFFFFF


def keys_of(scores: Floats, recipes: Ints) -> Ints:
    """`scores` are float32. Of equal scores, the earlier recipe has the higher key."""
    return _sortable(scores.view(np.int32)).astype(np.int64) << 32 | (_LOW_BITS - recipes)


def scores_of(keys: Ints) -> Floats:
    return _sortable((keys >> 32).astype(np.int32)).view(np.float32)


def recipes_of(keys: Ints) -> Ints:
    return _LOW_BITS - (keys & 0xFFFFFFFF)


def _sortable(bits: Ints) -> Ints:
    """Map a float32's bits to an int32 in the same order, or back."""
    flipped: Ints = bits ^ ((bits >> 31) & _LOW_BITS)
    return flipped
