"""The part of a user's scores that only follows the crowd.

A recipe's bias is the average user's score for it. Each user's scores are regressed on the bias,
and the fitted line is the crowd's part. The slope differs between users: under matrix
factorisation, someone with few likes scores everything low, bestsellers too.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from palate.scoring.arrays import Floats, Ints, Vectors

LEAST_CROWD_WEIGHT = 0.18
"""What is left of the crowd's part at full discovery."""


@dataclass(frozen=True, eq=False)
class Crowd:
    """For a user's vector u, the line is (1 + u · slope) × bias + u · intercept."""

    bias: Floats
    slope: Floats
    intercept: Floats

    @classmethod
    def of(cls, vectors: Vectors, likes: Floats) -> Self:
        """Recipes count by their likes, so that the line fits where lists are drawn from."""
        shares = likes / likes.sum()
        mean = shares @ vectors.bias
        deviations = vectors.bias - mean
        weights = shares * deviations / (shares @ deviations**2 or 1)
        slope, centre = np.array([weights, shares], np.float32) @ vectors.recipes
        return cls(vectors.bias, slope, centre - np.float32(mean) * slope)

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
        weight = LEAST_CROWD_WEIGHT**discovery
        of_bias = 1 - (1 - weight) * (1 + np.vecdot(users, self.slope))
        discounted: Floats = users / np.minimum(np.maximum(of_bias, weight / 2), 1)[:, None]
        return discounted
