"""Choosing the interactions to hold out, or to leave out."""

import logging

import numpy as np
import polars as pl

from palate.data.dataset import Dataset
from palate.scoring.arrays import Flags, Floats, Ints, largest_usual

log = logging.getLogger(__name__)
ALWAYS_KEPT = 2000
"""An account with no more rows than this is never cut."""


def without_excess(data: Dataset) -> Dataset:
    """With an account that dwarfs all others, as a crawler's does, cut to a random sample."""
    sizes = np.bincount(data.user_rows)
    most = max(ALWAYS_KEPT, int(largest_usual(sizes)))
    if not (sizes > most).any():
        return data
    example, count = data.user_ids[int(sizes.argmax())], (sizes > most).sum()
    log.warning(
        "Accounts cut to about %s rows: %s (%r has %s).",
        f"{most:,}",
        count,
        example,
        f"{sizes.max():,}",
    )
    return data.keep(shuffled(data, 0) * sizes[data.user_rows] < most)


def by_user(data: Dataset, share: float, seed: int, most_users: int | None = None) -> Flags:
    """Flag a random `share` of each user's rows, but never all of them.

    The count is rounded up or down at random, so that short histories take part. With
    `most_users`, only that many users have rows flagged. Row order does not affect the result.
    """
    rng = np.random.default_rng(seed)
    users = data.user_rows.astype(np.int64)
    sizes = np.bincount(users)
    held = np.minimum((sizes * share + rng.random(len(sizes))).astype(int), sizes - 1)
    if most_users is not None:
        held[rng.permutation(np.flatnonzero(held))[most_users:]] = 0

    order = _by_user_and_recipe(data)
    order = order[np.argsort(users[order] + rng.random(len(order)))]
    flags = np.empty(len(order), bool)
    flags[order] = np.arange(len(order)) < np.repeat(sizes.cumsum() - sizes + held, sizes)
    return flags


def shuffled(data: Dataset, seed: int) -> Floats:
    """Each row's position in a random order, from 0 to 1. Independent of the input order."""
    count = len(data.interactions)
    places = np.empty(count)
    places[_by_user_and_recipe(data)] = np.random.default_rng(seed).permutation(count) / count
    return places


def random_flags(count: int, share: float, seed: int) -> Flags:
    """Flag a random `share` of `count` users or recipes."""
    return np.random.default_rng(seed).permutation(count) < round(share * count)


def ages(data: Dataset) -> Floats:
    """For each row, the share of the dated rows that are later; NaN without a date.

    Age is a rank, so that gaps in activity and outlying dates do not distort it.
    """
    later = pl.col("date").rank("min", descending=True) - 1
    return data.interactions.select(later / pl.col("date").count()).to_series().to_numpy()


def by_time(data: Dataset, share: float) -> Flags:
    """Flag the latest `share` of the dated rows, or fewer: equal dates are never split."""
    dates = data.interactions["date"]
    earlier = dates.drop_nulls().sort()
    if earlier.is_empty():
        return np.zeros(len(dates), bool)
    last_kept = earlier[max(0, round(len(earlier) * (1 - share)) - 1)]
    return (dates > last_kept).fill_null(False).to_numpy()


def _by_user_and_recipe(data: Dataset) -> Ints:
    return np.argsort(data.user_rows.astype(np.int64) * len(data.recipes) + data.recipe_rows)
