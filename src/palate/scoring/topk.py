"""Exact top-k by inner product, without scoring every recipe."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints, Rows, Scores, Vectors

NONE = -1
"""Fills a list that has fewer than k recipes."""

USERS_AT_A_TIME = 1024
FIRST_BLOCK = 512
LARGEST_BLOCK = 4096
SCORES_AT_A_TIME = 1 << 22
ROUNDING = 1e-4
"""A bound is loosened by this share, so that float32 rounding cannot skip a winner."""

_LOW_BITS = 0x7FFFFFFF


@dataclass(frozen=True, eq=False)
class Lists:
    """Each user's best recipes, best first; ties go to the earlier recipe."""

    recipes: Ints  # (users, k)
    scores: Floats  # (users, k)


class Index:
    """Recipes in blocks, the likeliest winners first.

    No score in a block exceeds its largest bias plus ‖user‖ × its largest ‖recipe‖. A user skips
    each block whose bound is below the k-th score that they have so far.
    """

    def __init__(self, recipes: Floats, bias: Floats, typical_user_norm: float = 1.0) -> None:
        norms = np.sqrt(np.einsum("ij,ij->i", recipes, recipes))
        self._order = np.argsort(-(bias + typical_user_norm * norms), kind="stable")
        self._places = np.empty_like(self._order)
        self._places[self._order] = np.arange(len(recipes))
        self._recipes = recipes[self._order].astype(np.float32, copy=False)
        self._bias = bias[self._order].astype(np.float32, copy=False)
        self._cuts = np.array([*_block_starts(len(recipes)), len(recipes)])
        loose_bias = self._bias + ROUNDING * np.abs(self._bias)
        self._top_bias = np.maximum.reduceat(loose_bias, self._cuts[:-1])
        self._top_norm = np.maximum.reduceat(norms[self._order], self._cuts[:-1]) * (1 + ROUNDING)

    @classmethod
    def of(cls, vectors: Vectors) -> Self:
        norms = np.linalg.norm(vectors.users[:USERS_AT_A_TIME], axis=1)
        return cls(vectors.recipes, vectors.bias, float(norms.mean()) if len(norms) else 1.0)

    def top(self, users: Floats, k: int, seen: Rows, eligible: Flags | None = None) -> Lists:
        """The best k of the `eligible` recipes for each user, leaving out those they have seen."""
        k = min(k, len(self._order))
        bias = self._bias
        if eligible is not None:
            bias = np.where(eligible[self._order], bias, np.float32(-np.inf))
        keys = np.empty((len(users), k), np.int64)
        for start in range(0, len(users), USERS_AT_A_TIME):
            some = np.arange(start, min(start + USERS_AT_A_TIME, len(users)))
            keys[some] = self._search(users[some].astype(np.float32), k, seen.take(some), bias)
        return _lists(keys)

    def _search(self, users: Floats, k: int, seen: Rows, bias: Floats) -> Ints:
        """Each user's best k keys, the worst of them first."""
        bounds = self._top_bias[:, None] + self._top_norm[:, None] * np.linalg.norm(users, axis=1)
        places = self._places[seen.items]
        by_place = np.argsort(places)
        seen_users, seen_places = seen.owners[by_place], places[by_place]
        seen_cuts = np.searchsorted(seen_places, self._cuts)

        best = np.full((len(users), k), _EMPTY)
        to_beat = np.full(len(users), np.finfo(np.float32).min)
        for block, (start, stop) in enumerate(pairwise(self._cuts)):
            hopeful = bounds[block] >= to_beat
            active = np.flatnonzero(hopeful)
            if not len(active):
                continue
            scores = users[active] @ self._recipes[start:stop].T
            scores += bias[start:stop]

            here = slice(seen_cuts[block], seen_cuts[block + 1])
            scored = hopeful[seen_users[here]]
            rows = np.searchsorted(active, seen_users[here][scored])
            scores[rows, seen_places[here][scored] - start] = -np.inf

            cells = np.flatnonzero(scores >= to_beat[active, None])
            rows, columns = np.divmod(cells, stop - start)
            challengers = _keys(scores.ravel()[cells], self._order[start + columns])
            best[active] = _keep_best(best[active], rows, challengers)
            to_beat = np.maximum(to_beat, _scores_of(best[:, 0]))
        return best


def best_of(scores: Floats, recipes: Ints, k: int) -> Lists:
    """One user's list of k places, from these recipes and their float32 scores."""
    keys = np.full((1, k), _EMPTY)
    keys[0, : len(recipes)] = np.sort(_keys(scores, recipes))[::-1][:k]
    return Lists(_recipes_of(keys), _scores_of(keys))


def best_lists(
    scorer: Vectors | Scores, users: Ints, k: int, seen: Rows, eligible: Flags | None = None
) -> Lists:
    """The best k `eligible` recipes of any model, less those `seen`: a row for each of `users`."""
    if isinstance(scorer, Vectors):
        return Index.of(scorer).top(scorer.users[users], k, seen, eligible)
    if not len(users):
        return _lists(np.empty((0, k), np.int64))
    count = scorer(users[:1]).shape[1]
    k, step = min(k, count), max(1, SCORES_AT_A_TIME // count)
    keys = np.empty((len(users), k), np.int64)
    for start in range(0, len(users), step):
        some = np.arange(start, min(start + step, len(users)))
        scores, history = scorer(users[some]).astype(np.float32, copy=False), seen.take(some)
        candidates = _keys(scores, np.arange(count))
        candidates[history.owners, history.items] = _EMPTY
        if eligible is not None:
            candidates[:, ~eligible] = _EMPTY
        candidates.partition(count - k)
        keys[some] = candidates[:, count - k :]
    return _lists(keys)


def _block_starts(count: int) -> Iterator[int]:
    start = 0
    while start < count:
        yield start
        start += min(max(start, FIRST_BLOCK), LARGEST_BLOCK)


def _keep_best(best: Ints, rows: Ints, challengers: Ints) -> Ints:
    """Merge challengers, sorted by row, into each row's k keys."""
    counts = np.bincount(rows, minlength=len(best))
    width = counts.max()
    pool = np.concatenate([np.full((len(best), width), _EMPTY), best], axis=1)
    pool[rows, np.arange(len(rows)) - (counts.cumsum() - counts)[rows]] = challengers
    pool.partition(width)
    return pool[:, width:]


# A key packs a score and a recipe into one integer that sorts as the list should. Partitioning keys
# is several times faster than an indirect partition of scores, and settles ties.


def _sortable(bits: Ints) -> Ints:
    """Map a float32's bits to an int32 in the same order, or back."""
    flipped: Ints = bits ^ ((bits >> 31) & _LOW_BITS)
    return flipped


def _keys(scores: Floats, recipes: Ints) -> Ints:
    return _sortable(scores.view(np.int32)).astype(np.int64) << 32 | (_LOW_BITS - recipes)


def _scores_of(keys: Ints) -> Floats:
    return _sortable((keys >> 32).astype(np.int32)).view(np.float32)


def _recipes_of(keys: Ints) -> Ints:
    return _LOW_BITS - (keys & 0xFFFFFFFF)


def _lists(keys: Ints) -> Lists:
    keys = np.sort(keys)[:, ::-1]
    return Lists(_recipes_of(keys), _scores_of(keys))


_EMPTY = _keys(np.array([-np.inf], np.float32), np.array([NONE]))[0]
