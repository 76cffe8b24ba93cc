"""What a model knows of its users, and fold-in: a vector for a user from their history alone."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, replace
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


def weights_of(interactions: pl.DataFrame) -> Floats | None:
    """`Histories.weights` for a table's rows. A like without stars is as an event of weight 1."""
    if not interactions["rating"].null_count():
        return None
    plain = pl.when(pl.col("rating").is_null()).then(pl.col("opinion").clip(0).cast(pl.Float32))
    return interactions.select(pl.col("weight").fill_null(plain)).to_series().to_numpy()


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
    weights: Floats | None = None
    """What each entry's events add up to, with NaN for stars. None if all have stars."""

    @classmethod
    def of(
        cls, users: Ints, recipes: Ints, opinions: Ints, count: int, weights: Floats | None = None
    ) -> Self:
        """The last of a user's rows for a recipe wins."""
        if not len(users):
            return cls(Csr(np.zeros(count + 1, int), recipes), opinions)
        keys = pair_keys(users, recipes)
        kept = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
        return cls(
            Csr.from_pairs(users[kept], recipes[kept], count),
            opinions[kept],
            None if weights is None else weights[kept],
        )

    def take(self, users: Ints) -> Self:
        entries: slice | Ints
        if len(users) == 1:
            entries = self.rows.span(users[0])
            rows = Csr.single(self.rows.items[entries])
        else:
            positions = self.rows.positions(users)
            entries = positions.items
            rows = Csr(positions.offsets, self.rows.items[entries])
        return type(self)(
            rows, self.opinions[entries], None if self.weights is None else self.weights[entries]
        )

    def then(self, later: Self) -> Self:
        """The same users' histories with later entries, which win."""
        both, has_weights = (self, later), self.weights is not None or later.weights is not None
        return self.of(
            np.concatenate([each.rows.owners for each in both]),
            np.concatenate([each.rows.items for each in both]),
            np.concatenate([each.opinions for each in both]),
            len(self.rows),
            np.concatenate([each.event_weights for each in both]) if has_weights else None,
        )

    @property
    def event_weights(self) -> Floats:
        return (
            np.full(len(self.opinions), np.nan, np.float32)
            if self.weights is None
            else self.weights
        )

    @cached_property
    def strengths(self) -> Floats:
        """1 for a like, the weight of weaker events, and `DISLIKE_WEIGHT` for a dislike."""
        stated = np.where(self.opinions < 0, DISLIKE_WEIGHT, self.opinions).astype(np.float32)
        if self.weights is None:
            return stated
        return np.where(self.opinions == Opinion.SEEN, np.nan_to_num(self.weights), stated)

    @cached_property
    def liked(self) -> Csr:
        """The likes, and as many weaker entries as they are worth: one in five views of 0.2."""
        is_liked = self.opinions == Opinion.LIKE
        if self.weights is not None:
            weak = np.where(self.opinions == Opinion.SEEN, self.strengths, 0).astype(float)
            totals = np.append(0, weak.cumsum())
            starts = totals[self.rows.offsets[:-1]][self.rows.owners]
            before, after = (np.ceil(each - starts - 1e-4) for each in (totals[:-1], totals[1:]))
            is_liked |= after > before
        return self.rows.where(is_liked)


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
        counts = histories.strengths != 0
        rows, strengths = histories.rows.where(counts), histories.strengths[counts]
        item_terms = self.item_terms(recipe_vectors[rows.items], like_counts[rows.items])
        item_terms *= strengths[:, None]
        sizes = (
            rows.sizes
            if histories.weights is None
            else rows.sums(np.where(strengths < 0, 1, strengths))
        )
        lengths = np.maximum(sizes, SHORTEST_HISTORY)
        scales = lengths / np.maximum(sizes, 1) / (lengths + SHRINKAGE)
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

    def entries_of(self, users: Ints, recipes: Ints) -> Ints:
        """Each pair's place in `histories`, or -1. So is the row of an unknown user or recipe."""
        is_known = (users >= 0) & (recipes >= 0)
        known = np.unique(users[is_known])
        entries = self.histories.rows.positions(known)
        if not len(entries.items):
            return np.full(len(users), -1)
        keys = pair_keys(known[entries.owners], self.histories.rows.items[entries.items])
        wanted = pair_keys(users.clip(min=0), recipes.clip(min=0))
        at = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        return np.where(is_known & (keys[at] == wanted), entries.items[at], -1)

    def rated_later(self, users: Ints, recipes: Ints, dates: Dates) -> Flags:
        """For each rating, whether training had a later one. An event is no rating."""
        if self.dates is None or not len(self.dates):
            return np.zeros(len(users), bool)
        entries, weights = self.entries_of(users, recipes), self.histories.weights
        is_rating = True if weights is None else np.isnan(weights[entries])
        return np.asarray((entries >= 0) & is_rating & (self.dates[entries] > dates))

    def without(self, user_ids: Collection[str]) -> Self:
        kept = np.flatnonzero(~self.ids.is_in(list(user_ids)))
        dates = (
            None if self.dates is None else self.dates[self.histories.rows.positions(kept).items]
        )
        return replace(
            self,
            ids=self.ids[kept],
            vectors=self.vectors[kept],
            histories=self.histories.take(kept),
            dates=dates,
        )

    def rows_of(self, ids: pl.Series) -> Ints:
        """Each id's row, or -1."""
        return indices_of(ids, self.ids)

    def row_of(self, user: str | None) -> int:
        """One id's row, or -1."""
        if user is None:
            return -1
        row = bisect_left(range(len(self.ids)), user, key=self.ids.item)
        return row if row < len(self.ids) and self.ids.item(row) == user else -1
