"""Exact top-k for one user, who has no batch with which to share a pass over the vectors."""

import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints
from palate.scoring.topk import ROUNDING, Lists, best_of

AXES = 30
RECIPES_FOR_AXES = 2048
FAVOURITES = 4096
SHORTLIST_FOR_EACH_PLACE = 1.5


class Sketch:
    """Two upper bounds on a recipe's score, each far cheaper than the score itself.

    The coarse one is its bias plus ‖user‖ × ‖recipe‖. The fine one is the product of two short
    summaries: a vector's place on the recipes' main axes, and the length of what those leave out.
    Scoring a few of the likeliest winners gives a score to beat, which few others' bounds reach.
    """

    def __init__(self, recipes: Floats, bias: Floats) -> None:
        self._recipes = recipes.astype(np.float32, copy=False)
        self._bias = bias.astype(np.float32, copy=False)
        sample = self._recipes[:: max(1, len(recipes) // RECIPES_FOR_AXES)]
        _, axes = np.linalg.eigh((sample.T @ sample).astype(float))
        self._axes = np.ascontiguousarray(axes[:, -AXES:], np.float32)
        loose_bias = self._bias + ROUNDING * np.abs(self._bias)
        norms, self._summaries = self._summarise(self._recipes, loose_bias)
        self._coarse = np.stack([norms, loose_bias])
        self._favourites = np.argsort(-(loose_bias + norms))[:FAVOURITES]
        self._favourite_summaries = self._summaries[self._favourites]
        self._coarse[1, self._favourites] = -np.inf  # They always get the fine bound.

    def top(self, user: Floats, k: int, allowed: Flags) -> Lists:
        """The best k of the allowed recipes, as lists for one user."""
        user = user.astype(np.float32, copy=False)
        (norm,), (summary,) = self._summarise(user[None], np.ones(1, np.float32))
        places = allowed.take(self._favourites).nonzero()[0]
        rows, bounds = self._favourites[places], (self._favourite_summaries @ summary)[places]
        shortlisted = bounds >= _kth_highest(bounds, int(SHORTLIST_FOR_EACH_PLACE * k))
        shortlist = rows[shortlisted]
        scores = self._scores(user, shortlist)
        to_beat = _kth_highest(scores, k)

        coarse = norm * self._coarse[0] + self._coarse[1]
        outsiders = ((coarse >= to_beat) & allowed).nonzero()[0]
        outsiders = outsiders[self._summaries.take(outsiders, axis=0) @ summary >= to_beat]
        others = np.concatenate([rows[(bounds >= to_beat) & ~shortlisted], outsiders])
        scores = np.concatenate([scores, self._scores(user, others)])
        return best_of(scores, np.concatenate([shortlist, others]), min(k, len(allowed)))

    def _summarise(self, vectors: Floats, last: Floats) -> tuple[Floats, Floats]:
        """The vectors' lengths, and their summaries, which end in `last`: (n,), (n, axes + 2)."""
        along = vectors @ self._axes
        squares = np.vecdot(vectors, vectors) * (1 + ROUNDING)
        rest = np.sqrt(np.maximum(squares - np.vecdot(along, along), 0))
        return np.sqrt(squares), np.concatenate([along, rest[:, None], last[:, None]], axis=1)

    def _scores(self, user: Floats, rows: Ints) -> Floats:
        # Unlike a matrix product, this rounds a recipe's score alike whatever stands beside it.
        return np.vecdot(self._recipes.take(rows, axis=0), user) + self._bias[rows]


def top_by_score(scores: Floats, k: int, allowed: Flags) -> Lists:
    """The best k of the allowed recipes, where every score is at hand."""
    rows = allowed.nonzero()[0]
    scores = scores[rows].astype(np.float32, copy=False)
    best = scores >= _kth_highest(scores, k)
    return best_of(scores[best], rows[best], min(k, len(allowed)))


def _kth_highest(values: Floats, k: int) -> float:
    """With fewer than k values, the lowest number that is not −∞."""
    return float(np.partition(values, -k)[-k] if len(values) >= k else np.finfo(np.float32).min)
