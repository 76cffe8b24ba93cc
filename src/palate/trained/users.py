"""What a model knows of its users, and fold-in: a vector for a user from their history alone."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from palate.data.ids import indices_of
from palate.data.schema import Opinion
from palate.scoring.arrays import Csr, Flags, Floats, Ints, pair_keys

Dates = NDArray[np.datetime64]

SHRINKAGE = 10
"""Fold-in divides a history's sum by its length plus this, so that a short one counts less."""
SHORTEST_HISTORY = 3
"""Shorter histories are scaled up to this length. Otherwise shrinkage would pull a user with one
like back to the popular list."""
TYPICAL_LIKES = 50
DISLIKE_WEIGHT = -0.5


def raw_item_terms(recipe_vectors: Floats, like_counts: Ints) -> Floats:
    """Vectors scaled down by popularity: a popular recipe's is long, but its like says little."""
    return recipe_vectors * (1 / (like_counts + TYPICAL_LIKES)).astype(np.float32)[:, None]


def history_dates(users: Ints, recipes: Ints, dates: pl.Series) -> Dates | None:
    """The dates of distinct pairs, in the order of `Histories.of`.

    None lies in the future, or feedback that arrives after training could lose to it.
    """
    if dates.is_null().all():
        return None
    now = datetime.now(UTC).replace(tzinfo=None)
    return dates.clip(upper_bound=now).to_numpy()[np.argsort(pair_keys(users, recipes))]


@dataclass(frozen=True, eq=False)
class Histories:
    """Each user's recipes, with an `Opinion` of each."""

    rows: Csr
    opinions: Ints

    @classmethod
    def of(cls, users: Ints, recipes: Ints, opinions: Ints, count: int) -> Self:
        """The last of a user's rows for a recipe wins."""
        if not len(users):
            return cls(Csr(np.zeros(count + 1, int), recipes), opinions)
        keys = pair_keys(users, recipes)
        kept = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
        return cls(Csr.from_pairs(users[kept], recipes[kept], count), opinions[kept])

    def take(self, users: Ints) -> Self:
        if len(users) == 1:
            span = self.rows.span(users[0])
            return type(self)(Csr.single(self.rows.items[span]), self.opinions[span])
        entries = self.rows.positions(users)
        rows = Csr(entries.offsets, self.rows.items[entries.items])
        return type(self)(rows, self.opinions[entries.items])

    @cached_property
    def liked(self) -> Csr:
        return self.rows.where(self.opinions == Opinion.LIKE)


@dataclass(frozen=True, eq=False)
class FoldIn:
    """A user's vector from their history: the mean of its recipes' item terms, times `matrix`."""

    centre: Floats  # (dimensions,)
    matrix: Floats  # (dimensions, dimensions)

    def item_terms(self, recipe_vectors: Floats, like_counts: Ints) -> Floats:
        """What a like of each recipe adds to the mean."""
        item_terms = raw_item_terms(recipe_vectors, like_counts)
        item_terms -= self.centre
        return item_terms

    def vectors(self, histories: Histories, recipe_vectors: Floats, like_counts: Ints) -> Floats:
        rated = histories.opinions != Opinion.SEEN
        rows = histories.rows.where(rated)
        item_terms = self.item_terms(recipe_vectors[rows.items], like_counts[rows.items])
        item_terms[histories.opinions[rated] == Opinion.DISLIKE] *= DISLIKE_WEIGHT
        lengths = np.maximum(rows.sizes, SHORTEST_HISTORY)
        scales = lengths / np.maximum(rows.sizes, 1) / (lengths + SHRINKAGE)
        means = rows.sums(item_terms) * scales.astype(np.float32)[:, None]
        vectors: Floats = means @ self.matrix
        return vectors


@dataclass(frozen=True, eq=False)
class UserFactors:
    """The users of the training data."""

    ids: pl.Series
    """Sorted."""
    vectors: Floats
    histories: Histories
    fold_in: FoldIn
    dates: Dates | None = None
    """For each entry of `histories`, if any has a date."""

    def rated_later(self, users: Ints, recipes: Ints, dates: Dates) -> Flags:
        """For each rating, whether training had a later one. An unknown user's row is -1."""
        known = np.unique(users[users >= 0])
        if self.dates is None or not len(known):
            return np.zeros(len(users), bool)
        entries = self.histories.rows.positions(known)
        keys = pair_keys(known[entries.owners], self.histories.rows.items[entries.items])
        wanted = pair_keys(users, recipes)
        at = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        return (keys[at] == wanted) & (self.dates[entries.items[at]] > dates)

    def rows_of(self, ids: pl.Series) -> Ints:
        """Each id's row, or -1."""
        return indices_of(ids, self.ids)

    def row_of(self, user: str | None) -> int:
        """One id's row, or -1."""
        if user is None:
            return -1
        row = bisect_left(range(len(self.ids)), user, key=self.ids.item)
        return row if row < len(self.ids) and self.ids.item(row) == user else -1
