"""The array types that cross layers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

Scores = Callable[[Ints], Floats]
"""For a model that is not an inner product: from user rows to (len(users), recipes) scores."""


def pair_keys(users: Ints, recipes: Ints) -> Ints:
    """One number for each pair, which sorts by user and then by recipe."""
    return (users.astype(np.int64) << 32) + recipes


@dataclass(frozen=True, eq=False)
class Vectors:
    """A trained model. A user's score for a recipe is `users[u] @ recipes[r] + bias[r]`."""

    users: Floats  # (users, dimensions)
    recipes: Floats  # (recipes, dimensions)
    bias: Floats  # (recipes,)

    @classmethod
    def for_everyone(cls, scores: Floats | Ints, users: int) -> Self:
        """Zero-dimensional vectors, which give every user the same scores."""
        of_users, of_recipes = (np.zeros((n, 0), np.float32) for n in (users, len(scores)))
        return cls(of_users, of_recipes, scores.astype(np.float32))

    def scores(self, users: Ints, recipes: Ints) -> Floats:
        """Each user's scores for their own row of `recipes`: (n,), (n, k) -> (n, k)."""
        scores, user_vectors = self.bias[recipes], self.users[users]
        for rank, column in enumerate(recipes.T):
            scores[:, rank] += np.einsum("ij,ij->i", user_vectors, self.recipes[column])
        return scores

    def with_bias_folded_in(self) -> tuple[Floats, Floats]:
        """User and recipe vectors, one longer, whose plain inner product is the score."""
        ones = np.ones((len(self.users), 1), self.users.dtype)
        return np.hstack([self.users, ones]), np.hstack([self.recipes, self.bias[:, None]])

    def centred(self) -> Self:
        """The same scores, with the average user's in the bias and both sides on the same scale.

        A user's vector is then how they differ from the crowd, and bounds on scores are tight.
        """
        if not len(self.users):
            return self
        average = self.users.mean(axis=0)
        # Dimensions in which users do not differ are still needed to describe new ones.
        user_sizes = np.hypot(self.users.std(axis=0), average / len(self.users))
        recipe_sizes = np.sqrt(np.einsum("ij,ij->j", self.recipes, self.recipes) / len(self.bias))
        usable = (user_sizes > 0) & (recipe_sizes > 0)
        balance = np.sqrt(
            np.divide(user_sizes, recipe_sizes, where=usable, out=np.ones_like(average))
        )
        return type(self)(
            (self.users - average) / balance,
            self.recipes * balance,
            self.bias + self.recipes @ average,
        )


@dataclass(frozen=True, eq=False)
class Csr:
    """Rows of indices, such as each user's recipes: a CSR matrix with no values."""

    offsets: Ints  # (rows + 1,)
    items: Ints

    @classmethod
    def from_pairs(cls, owners: Ints, items: Ints, count: int) -> Self:
        offsets = np.concatenate([[0], np.bincount(owners, minlength=count).cumsum()])
        return cls(offsets, items[np.argsort(owners, kind="stable")])

    @classmethod
    def single(cls, items: Ints) -> Self:
        return cls(np.array([0, len(items)]), items)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def span(self, row: int) -> slice:
        """Where a row lies in `items`."""
        return slice(self.offsets[row], self.offsets[row + 1])

    @property
    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> Ints:
        """The row of each of `items`."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def positions(self, rows: Ints) -> Self:
        """Where the items of these rows lie in `items`, row by row."""
        starts = self.offsets[rows]
        sizes = self.offsets[rows + 1] - starts
        offsets = np.concatenate([[0], sizes.cumsum()])
        return type(self)(offsets, np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], sizes))

    def take(self, rows: Ints) -> Self:
        """These rows, in this order."""
        positions = self.positions(rows)
        return type(self)(positions.offsets, self.items[positions.items])

    def where(self, flags: Flags) -> Self:
        """Only the flagged items."""
        return type(self)(np.flatnonzero(flags).searchsorted(self.offsets), self.items[flags])

    def sums(self, values: Floats) -> Floats:
        """Each row's sum of `values`, which has an entry or a vector for each of `items`."""
        sums = np.zeros((len(self), *values.shape[1:]), values.dtype)
        filled = self.sizes > 0
        if filled.any():
            sums[filled] = np.add.reduceat(values, self.offsets[:-1][filled])
        return sums
