"""How good ranked lists are, for each user."""

import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints, Rows


def hits(lists: Ints, relevant: Rows) -> Flags:
    """Which places of each user's list hold one of their relevant recipes: (users, k)."""
    users = np.arange(len(lists), dtype=np.int64)[:, None]
    wanted = (relevant.owners.astype(np.int64) << 32) + relevant.items
    return np.isin((users << 32) + lists, wanted)


def recall(found: Flags, relevant: Ints) -> Floats:
    """The share of each user's `relevant` count that their list holds."""
    shares: Floats = found.sum(axis=1) / relevant
    return shares


def ndcg(found: Flags, relevant: Ints) -> Floats:
    """Discounted gain, over that of a list which starts with all that is relevant."""
    k = found.shape[1]
    shares: Floats = (found * _discounts(k)).sum(axis=1) / ideal_gain(relevant, k)
    return shares


def ideal_gain(relevant: Ints, k: int) -> Floats:
    gains: Floats = _discounts(k).cumsum()[np.minimum(relevant, k) - 1]
    return gains


def _discounts(k: int) -> Floats:
    discounts: Floats = 1 / np.log2(np.arange(k) + 2)
    return discounts
