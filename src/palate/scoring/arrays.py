"""The array types that cross layers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Vectors:
    """What training ends in. A user's score for a recipe is `users[u] @ recipes[r] + bias[r]`."""

    users: Floats  # (users, dimensions)
    recipes: Floats  # (recipes, dimensions)
    bias: Floats  # (recipes,)


@dataclass(frozen=True, eq=False)
class RecipeSets:
    """A set of recipes for each of several users, laid out as a CSR matrix with no values."""

    offsets: Ints  # (users + 1,)
    recipes: Ints

    @classmethod
    def from_pairs(cls, users: Ints, recipes: Ints, count: int) -> Self:
        offsets = np.concatenate([[0], np.bincount(users, minlength=count).cumsum()])
        return cls(offsets, recipes[np.argsort(users, kind="stable")])

    @classmethod
    def single(cls, recipes: Ints) -> Self:
        return cls(np.array([0, len(recipes)]), recipes)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def users(self) -> Ints:
        """The owner of each of `recipes`."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def take(self, users: Ints) -> Self:
        """The sets of these users, in this order."""
        starts = self.offsets[users]
        sizes = self.offsets[users + 1] - starts
        offsets = np.concatenate([[0], sizes.cumsum()])
        places = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes)
        return type(self)(offsets, self.recipes[places])
