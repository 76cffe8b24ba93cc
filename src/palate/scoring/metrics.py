"""How good ranked lists are, for each user."""

import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints, RecipeSets


def hits(lists: Ints, relevant: RecipeSets) -> Flags:
    """Which places of each user's list hold one of their relevant recipes: (users, k)."""
    users = np.arange(len(lists), dtype=np.int64)[:, None]
    wanted = (relevant.users.astype(np.int64) << 32) + relevant.recipes
    return np.isin((users << 32) + lists, wanted)


def recall(found: Flags, relevant: Ints) -> Floats:
    """The share of each user's `relevant` count that their list holds."""
    shares: Floats = found.sum(axis=1) / relevant
    return shares


def ndcg(found: Flags, relevant: Ints) -> Floats:
    """Discounted gain, over that of a list which starts with all that is relevant."""
    k = found.shape[1]
    gains = 1 / np.log2(np.arange(k) + 2)
    shares: Floats = (found * gains).sum(axis=1) / gains.cumsum()[np.minimum(relevant, k) - 1]
    return shares
