"""Measuring a fit on the validation rows, and choosing a setting by it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from palate.models.graph import Graph
from palate.models.run import Fit, S
from palate.scoring.arrays import LIKE_WEIGHT, Csr, Ints, Scores, Vectors
from palate.scoring.metrics import hits, ndcg
from palate.scoring.topk import best_lists

DEPTH = 50
"""Validation measures NDCG at this depth, which is steadier than at ten and so chooses better."""
FEWEST_USERS = 20
"""With held-out likes from fewer users than this, a choice would follow noise."""
MOST_USERS = 10_000
"""Enough to choose by; more would only make each measurement slower."""

MOST_TRIALS = 8
LEAST_GAIN = 0.01
"""A smaller improvement is within the noise of the validation rows, and no reason to move."""
FIRST_STEP = 1.4


@dataclass(frozen=True, eq=False)
class Validation:
    """Users with likes on both sides of the split, their held-out likes, and all else they saw."""

    users: Ints
    relevant: Csr
    seen: Csr

    @classmethod
    def of(cls, graph: Graph) -> Self | None:
        """None if the graph holds out too little."""
        # The aim is to foresee likes, unless the site has hardly anything but views.
        is_like = graph.weights >= LIKE_WEIGHT
        has_likes = len(np.unique(graph.users[graph.held_out & is_like])) >= 2 * FEWEST_USERS
        liked = graph.held_out & (is_like if has_likes else graph.weights > 0)
        trained = graph.users[~graph.held_out & (graph.weights > 0)]
        users = np.intersect1d(graph.users[liked], trained)
        if len(users) < FEWEST_USERS:
            return None
        users = users[:: -(-len(users) // MOST_USERS)]
        relevant, seen = (
            Csr.from_pairs(graph.users[rows], graph.recipes[rows], graph.shape[0])
            for rows in (liked, ~graph.held_out)
        )
        return cls(users, relevant.take(users), seen.take(users))

    def lists(self, vectors: Vectors | Scores, k: int) -> Ints:
        return best_lists(vectors, self.users, k, self.seen).recipes

    def ndcg(self, vectors: Vectors | Scores) -> float:
        found = hits(self.lists(vectors, DEPTH), self.relevant)
        return float(ndcg(found, self.relevant.sizes).mean())


def measured(vectors: Vectors | Scores, settings: S, validation: Validation | None) -> Fit[S]:
    """The fit of a model that has nothing to choose."""
    return Fit(vectors, settings, validation.ndcg(vectors) if validation else None)


def line_search(fit: Callable[[float], Fit[S]], start: float, first_step: float) -> Fit[S]:
    """Search down or else up from `start`, for as long as the validation NDCG improves.

    Each step multiplies by `first_step`, and by more once the walk has gone two steps one way.
    """
    best, value, trials = fit(start), start, 1
    for direction in (-1, 1):
        steps = 0
        while trials < MOST_TRIALS:
            next_value = round(value * first_step ** (direction * max(1, steps)), 3)
            trial = fit(next_value)
            trials += 1
            if (trial.ndcg or 0) <= (1 + LEAST_GAIN) * (best.ndcg or 0):
                break
            best, value, steps = trial, next_value, steps + 1
        if steps:
            break
    return best


def fit_choosing(
    fit: Callable[[float], Fit[S]],
    given: float | None,
    guess: float,
    validation: Validation | None,
    first_step: float = FIRST_STEP,
) -> Fit[S]:
    """Fit with the `given` value or, if it is None, search from `guess` on the validation rows."""
    if given is None and validation is not None:
        return line_search(fit, guess, first_step)
    return fit(guess if given is None else given)
