"""Users' vectors and histories: stored, mapped from new likes, or both."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from palate.data.places import places
from palate.data.schema import Opinion
from palate.scoring.arrays import Flags, Floats, Ints, Rows

Dates = NDArray[np.datetime64]

SHRINKAGE = 10
"""A history is averaged as if it had this many more rows that say nothing."""
SHORTEST_HISTORY = 3
"""A shorter one is repeated to this length. Caution would answer one like with what is popular."""
TYPICAL_LIKES = 50
DISLIKE_WEIGHT = -0.5


def raw_clues(recipe_vectors: Floats, like_counts: Ints) -> Floats:
    """A vector grows with a recipe's popularity, yet liking what everyone likes says little."""
    return recipe_vectors * (1 / (like_counts + TYPICAL_LIKES)).astype(np.float32)[:, None]


def history_dates(users: Ints, recipes: Ints, dates: pl.Series) -> Dates | None:
    """The dates of distinct pairs, in the order of `Histories.of`.

    None lies in the future, or feedback that arrives after training could lose to it.
    """
    if dates.is_null().all():
        return None
    now = datetime.now(UTC).replace(tzinfo=None)
    return dates.clip(upper_bound=now).to_numpy()[np.argsort(_keys(users, recipes))]


def _keys(users: Ints, recipes: Ints) -> Ints:
    """One number for each pair, which sorts by user and then by recipe."""
    return (users.astype(np.int64) << 32) + recipes


@dataclass(frozen=True, eq=False)
class Histories:
    """Each user's recipes, with an `Opinion` of each."""

    rows: Rows
    opinions: Ints

    @classmethod
    def of(cls, users: Ints, recipes: Ints, opinions: Ints, count: int) -> Self:
        """The last of a user's rows for a recipe wins."""
        if not len(users):
            return cls(Rows(np.zeros(count + 1, int), recipes), opinions)
        keys = _keys(users, recipes)
        kept = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
        return cls(Rows.from_pairs(users[kept], recipes[kept], count), opinions[kept])

    def take(self, users: Ints) -> Self:
        if len(users) == 1:
            span = self.rows.span(users[0])
            return type(self)(Rows.single(self.rows.items[span]), self.opinions[span])
        entries = self.rows.places(users)
        rows = Rows(entries.offsets, self.rows.items[entries.items])
        return type(self)(rows, self.opinions[entries.items])

    @cached_property
    def liked(self) -> Rows:
        return self.rows.where(self.opinions == Opinion.LIKE)


@dataclass(frozen=True, eq=False)
class HistoryMap:
    """A user's vector as a sum with one term for each recipe that they liked or disliked."""

    centre: Floats  # (dimensions,)
    matrix: Floats  # (dimensions, dimensions)

    def clues(self, recipe_vectors: Floats, like_counts: Ints) -> Floats:
        """Each recipe's term, before the matrix and the averaging."""
        clues = raw_clues(recipe_vectors, like_counts)
        clues -= self.centre
        return clues

    def vectors(self, histories: Histories, recipe_vectors: Floats, like_counts: Ints) -> Floats:
        felt = histories.opinions != Opinion.SEEN
        rows = histories.rows.where(felt)
        clues = self.clues(recipe_vectors[rows.items], like_counts[rows.items])
        clues[histories.opinions[felt] == Opinion.DISLIKE] *= DISLIKE_WEIGHT
        lengths = np.maximum(rows.sizes, SHORTEST_HISTORY)
        scales = lengths / np.maximum(rows.sizes, 1) / (lengths + SHRINKAGE)
        means = rows.sums(clues) * scales.astype(np.float32)[:, None]
        vectors: Floats = means @ self.matrix
        return vectors


@dataclass(frozen=True, eq=False)
class Cohort:
    """The people whom lists are being made for."""

    ids: pl.Series
    vectors: Floats
    histories: Histories
    known: Flags
    """Whether the model was trained on them."""
    personal: Flags
    """False for someone whose taste is unknown, who gets what is popular."""


@dataclass(frozen=True, eq=False)
class Tastes:
    """What a model knows about its users."""

    ids: pl.Series
    """Sorted."""
    vectors: Floats
    histories: Histories
    history_map: HistoryMap
    dates: Dates | None = None
    """For each entry of `histories`, if any has a date."""

    def rated_later(self, users: Ints, recipes: Ints, dates: Dates) -> Flags:
        """For each rating, whether training had a later one. An unknown user's row is -1."""
        known = np.unique(users[users >= 0])
        if self.dates is None or not len(known):
            return np.zeros(len(users), bool)
        entries = self.histories.rows.places(known)
        keys = _keys(known[entries.owners], self.histories.rows.items[entries.items])
        wanted = _keys(users, recipes)
        at = keys.searchsorted(wanted).clip(max=len(keys) - 1)
        return (keys[at] == wanted) & (self.dates[entries.items[at]] > dates)

    def rows_of(self, ids: pl.Series) -> Ints:
        """Each id's row, or -1."""
        return places(ids, self.ids)

    def row_of(self, user: str | None) -> int:
        """One id's row, or -1."""
        if user is None:
            return -1
        row = bisect_left(range(len(self.ids)), user, key=self.ids.item)
        return row if row < len(self.ids) and self.ids.item(row) == user else -1

    def cohort(
        self, ids: pl.Series, rows: Ints, news: Histories, recipe_vectors: Floats, like_counts: Ints
    ) -> Cohort:
        """Known or unknown users, with rows that add to or override their stored histories.

        A known user keeps what training learned of them: their vector moves by the difference
        that the new rows make to their mapped history.
        """
        known = np.flatnonzero(rows >= 0)
        stored = self.histories.take(rows[known])
        offsets = stored.rows.offsets[known.searchsorted(np.arange(len(rows) + 1))]
        before = Histories(Rows(offsets, stored.rows.items), stored.opinions)
        vectors = np.zeros((len(rows), self.vectors.shape[1]), np.float32)
        vectors[known] = self.vectors[rows[known]]
        personal = before.liked.sizes > 0
        if not len(news.opinions):
            return Cohort(ids, vectors, before, rows >= 0, personal)

        after = Histories.of(
            np.concatenate([before.rows.owners, news.rows.owners]),
            np.concatenate([before.rows.items, news.rows.items]),
            np.concatenate([before.opinions, news.opinions]),
            len(rows),
        )
        vectors -= self.history_map.vectors(before, recipe_vectors, like_counts)
        vectors[~personal] = 0  # Training learned nothing of a user without likes.
        vectors += self.history_map.vectors(after, recipe_vectors, like_counts)
        disliking = news.rows.where(news.opinions == Opinion.DISLIKE).sizes > 0
        return Cohort(ids, vectors, after, rows >= 0, (after.liked.sizes > 0) | disliking)
