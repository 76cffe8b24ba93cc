"""The part of a user's scores that only follows the crowd.

A recipe's bias is the average user's score for it. Each user's scores are regressed on the bias,
and the fitted line is the crowd's part. The slope differs between users: under matrix
factorisation, someone with few likes scores everything low, bestsellers too.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from palate.scoring.arrays import Floats, Ints, Vectors

LEAST_WEIGHTS = (0.125, 0.18)
"""What is left of the crowd's part at full discovery. It is less in a more timid model."""
PERSONAL_SPREADS = (0.6, 0.85)
"""Those two are for models in which the rest of a score varies this much, beside the bias."""
SAMPLED_USERS, SAMPLED_RECIPES = 500, 100


@dataclass(frozen=True, eq=False)
class Crowd:
    """For a user's vector u, the line is (1 + u · slope) × bias + u · intercept."""

    bias: Floats
    slope: Floats
    intercept: Floats
    least_weight: float = LEAST_WEIGHTS[1]

    @classmethod
    def of(cls, vectors: Vectors, likes: Floats) -> Self:
        """Recipes count by their likes, so that the line fits where lists are drawn from."""
        shares = likes / likes.sum()
        mean = shares @ vectors.bias
        deviations = vectors.bias - mean
        weights = shares * deviations / (shares @ deviations**2 or 1)
        slope, centre = np.array([weights, shares], np.float32) @ vectors.recipes
        crowd = cls(vectors.bias, slope, centre - np.float32(mean) * slope)
        least = np.interp(crowd._personal_spread(vectors), PERSONAL_SPREADS, LEAST_WEIGHTS)
        return replace(crowd, least_weight=float(least))

    def explained(self, users: Floats, recipes: Ints) -> Floats:
        """The crowd's part of the scores of (users, dimensions) for (users, k) recipes."""
        slopes, intercepts = 1 + np.vecdot(users, self.slope), np.vecdot(users, self.intercept)
        explained: Floats = slopes[:, None] * self.bias[recipes] + intercepts[:, None]
        return explained

    def discounted(self, users: Floats, discovery: float) -> Floats:
        """Vectors whose scores are in the order that a smaller crowd's part would give.

        Scaling a vector up is the same as scaling the bias down, and keeps the search exact.
        """
        if not discovery:
            return users
        weight = self.least_weight**discovery
        of_bias = 1 - (1 - weight) * (1 + np.vecdot(users, self.slope))
        discounted: Floats = users / np.minimum(np.maximum(of_bias, weight / 2), 1)[:, None]
        return discounted

    def _personal_spread(self, vectors: Vectors) -> float:
        """Among the crowd's favourites, the deviation of the rest of a score over the bias's."""
        users = vectors.users[:: max(1, len(vectors.users) // SAMPLED_USERS)]
        head = np.argsort(-self.bias, kind="stable")[:SAMPLED_RECIPES]
        if not len(users) or not (of_bias := self.bias[head].std()):
            return np.inf
        rest = users @ vectors.recipes[head].T + self.bias[head] - self.explained(users, head[None])
        return float(np.median(rest.std(axis=1)) / of_bias)
