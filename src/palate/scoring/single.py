"""Exact top-k for one user, who has no batch with which to share a pass over the vectors."""

from collections.abc import Callable

import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints
from palate.scoring.topk import ROUNDING, Lists, best_of

AXES = 24
RECIPES_FOR_AXES = 2048
SAMPLE_STEP = 16
SHORTLIST_FOR_EACH_PLACE = 3


class Sketch:
    """A short summary of each recipe, whose product with a user's is at least their score.

    It holds the recipe's place on the main axes of the vectors, the length of what those leave
    out, and its bias. By Cauchy-Schwarz, the parts left out add at most their lengths' product.
    """

    def __init__(self, recipes: Floats, bias: Floats) -> None:
        self._recipes = recipes.astype(np.float32, copy=False)
        self._bias = bias.astype(np.float32, copy=False)
        sample = self._recipes[:: max(1, len(recipes) // RECIPES_FOR_AXES)]
        _, axes = np.linalg.eigh((sample.T @ sample).astype(float))
        self._axes = np.ascontiguousarray(axes.T[-AXES:], np.float32)
        loose_bias = self._bias + ROUNDING * np.abs(self._bias)
        self._summaries = np.vstack([*self._summarise(self._recipes), loose_bias])

    def top(self, user: Floats, k: int, allowed: Flags) -> Lists:
        """The best k of the allowed recipes, as lists for one user."""
        user = user.astype(np.float32, copy=False)
        along, rest = self._summarise(user[None])
        bounds = np.concatenate([along[:, 0], rest, np.ones(1, np.float32)]) @ self._summaries
        return _top(bounds, lambda rows: self._scores(user, rows), k, allowed)

    def _summarise(self, vectors: Floats) -> tuple[Floats, Floats]:
        """(n, dimensions) -> (axes, n), (n,)."""
        along = self._axes @ vectors.T
        whole = np.einsum("ij,ij->i", vectors, vectors) * (1 + ROUNDING)
        return along, np.sqrt(np.maximum(whole - np.einsum("ij,ij->j", along, along), 0))

    def _scores(self, user: Floats, rows: Ints) -> Floats:
        # Unlike a matrix product, this rounds a recipe's score alike whatever stands beside it.
        return np.vecdot(self._recipes.take(rows, axis=0), user) + self._bias[rows]


def top_by_score(scores: Floats, k: int, allowed: Flags) -> Lists:
    """The best k of the allowed recipes, where every score is at hand."""
    scores = scores.astype(np.float32, copy=False)
    return _top(scores, scores.take, k, allowed)


def _top(bounds: Floats, scores_of: Callable[[Ints], Floats], k: int, allowed: Flags) -> Lists:
    """Score the recipes with the highest bounds, then any other that could still beat the k-th."""
    sample = bounds[::SAMPLE_STEP][allowed[::SAMPLE_STEP]]
    cut = _kth_highest(sample, SHORTLIST_FOR_EACH_PLACE * k // SAMPLE_STEP + 2)
    shortlisted = bounds >= cut
    rows = np.flatnonzero(shortlisted & allowed)
    scores = scores_of(rows)
    if (to_beat := _kth_highest(scores, k)) < cut:
        others = np.flatnonzero((bounds >= to_beat) & allowed & ~shortlisted)
        rows, scores = np.concatenate([rows, others]), np.concatenate([scores, scores_of(others)])
    return best_of(scores, rows, min(k, len(bounds)))


def _kth_highest(values: Floats, k: int) -> float:
    return float(np.partition(values, -k)[-k]) if len(values) >= k else -np.inf
