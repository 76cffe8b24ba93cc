"""How good ranked lists are, for each user."""

import numpy as np

from palate.scoring.arrays import Csr, Flags, Floats, Ints, pair_keys


def hits(lists: Ints, relevant: Csr) -> Flags:
    """Which positions of each user's list hold one of their relevant recipes: (users, k)."""
    users = np.arange(len(lists))[:, None]
    wanted = pair_keys(relevant.owners, relevant.items)
    return np.isin(pair_keys(users, lists), wanted)


def recall(found: Flags, relevant: Ints) -> Floats:
    """The share of each user's `relevant` count that their list holds."""
    shares: Floats = found.sum(axis=1) / relevant
    return shares


def precision(found: Flags) -> Floats:
    """The share of each list's positions that hold something relevant. An empty one is a miss."""
    return found.mean(axis=1)


def f1(found: Flags, relevant: Ints) -> Floats:
    """The harmonic mean of each user's precision and recall."""
    return 2 * found.sum(axis=1) / (found.shape[1] + relevant)


def ndcg(found: Flags, relevant: Ints) -> Floats:
    """Discounted gain, over that of a list which starts with all that is relevant."""
    k = found.shape[1]
    shares: Floats = (found * _discounts(k)).sum(axis=1) / ideal_gain(relevant, k)
    return shares


def ideal_gain(relevant: Ints, k: int) -> Floats:
    gains: Floats = _discounts(k).cumsum()[np.minimum(relevant, k) - 1]
    return gains


def shares_beaten(scores: Floats, sorted_negatives: Floats) -> Floats:
    """The share of the negatives below each score, with a tie as half. Their mean is the AUC."""
    below = np.searchsorted(sorted_negatives, scores, "left")
    not_above = np.searchsorted(sorted_negatives, scores, "right")
    return (below + not_above) / (2 * len(sorted_negatives))


def f1_at(cuts: Floats, positives: Floats, negatives: Floats) -> Floats:
    """For each cut, the F1 of calling every score above it positive."""
    right, wrong = (
        len(scores) - np.searchsorted(np.sort(scores), cuts, "right")
        for scores in (positives, negatives)
    )
    return 2 * right / (right + wrong + len(positives))


def _discounts(k: int) -> Floats:
    discounts: Floats = 1 / np.log2(np.arange(k) + 2)
    return discounts
