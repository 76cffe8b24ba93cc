"""Exact top-k for many users, without scoring every recipe."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints, Rows, Scores, Vectors
from palate.scoring.index import Index
from palate.scoring.keys import keys_of, recipes_of, scores_of

NONE = -1
"""Fills a list that has fewer than k recipes."""
EMPTY = keys_of(np.array([-np.inf], np.float32), np.array([NONE]))[0]
LOWEST = np.finfo(np.float32).min
"""The score to beat while a list is not full."""

USERS_AT_A_TIME = 512
SCORES_AT_A_TIME = 1 << 22
CELLS_FOR_A_PAIR = 32
"""One score on its own costs about as much as this many in a matrix product."""
PAIRS_AT_A_TIME = 512


@dataclass(frozen=True, eq=False)
class Lists:
    """Each user's best recipes, best first; ties go to the earlier recipe."""

    recipes: Ints  # (users, k)
    scores: Floats  # (users, k)

    @classmethod
    def of(cls, keys: Ints) -> Self:
        keys = np.sort(keys)[:, ::-1]
        return cls(recipes_of(keys), scores_of(keys))


def top(index: Index, users: Floats, k: int, seen: Rows, eligible: Flags | None = None) -> Lists:
    """The best k of the `eligible` recipes for each user, leaving out those they have seen."""
    keys = np.full((len(users), min(k, len(index.order))), EMPTY)
    open_places = None if eligible is None else eligible[index.order]
    for start in range(0, len(users), USERS_AT_A_TIME):
        some = slice(start, min(start + USERS_AT_A_TIME, len(users)))
        theirs = seen.take(np.arange(some.start, some.stop))
        _search(index, users[some].astype(np.float32), theirs, open_places, keys[some])
    return Lists.of(keys)


def best_lists(
    scorer: Vectors | Scores, users: Ints, k: int, seen: Rows, eligible: Flags | None = None
) -> Lists:
    """The best k `eligible` recipes of any model, less those `seen`: a row for each of `users`."""
    if isinstance(scorer, Vectors):
        return top(Index(scorer), scorer.users[users], k, seen, eligible)
    if not len(users):
        return Lists.of(np.empty((0, k), np.int64))
    count = scorer(users[:1]).shape[1]
    k, step = min(k, count), max(1, SCORES_AT_A_TIME // count)
    keys = np.empty((len(users), k), np.int64)
    for start in range(0, len(users), step):
        some = np.arange(start, min(start + step, len(users)))
        scores, history = scorer(users[some]).astype(np.float32, copy=False), seen.take(some)
        candidates = keys_of(scores, np.arange(count))
        candidates[history.owners, history.items] = EMPTY
        if eligible is not None:
            candidates[:, ~eligible] = EMPTY
        candidates.partition(count - k)
        keys[some] = candidates[:, count - k :]
    return Lists.of(keys)


def _search(index: Index, users: Floats, seen: Rows, open_places: Flags | None, best: Ints) -> None:
    """Fill `best` with each user's best keys, the worst of them first.

    Block by block, only what a bound leaves a hope of beating that worst key is scored.
    """
    summaries, coarse = index.summarise(users)
    block_bounds = index.block_bounds(coarse)
    places = index.places[seen.items]
    by_place = np.argsort(places)
    seen_users, seen_places = seen.owners[by_place], places[by_place]
    seen_cuts = np.searchsorted(seen_places, index.cuts)

    to_beat = np.full(len(users), LOWEST)
    for block, (start, stop) in enumerate(pairwise(index.cuts)):
        hopeful = block_bounds[:, block] >= to_beat
        active = np.flatnonzero(hopeful)
        if not len(active):
            continue
        hopes = summaries[active] @ index.summaries[start:stop].T >= to_beat[active, None]
        if open_places is not None:
            hopes &= open_places[start:stop]
        here = slice(seen_cuts[block], seen_cuts[block + 1])
        scored = hopeful[seen_users[here]]
        hopes[active.searchsorted(seen_users[here][scored]), seen_places[here][scored] - start] = 0

        rows, recipes, scores = _scores(index, users, active, index.order[start:stop], hopes)
        good = scores >= to_beat[rows]
        _admit(best, rows[good], keys_of(scores[good], recipes[good]))
        to_beat = np.maximum(to_beat, scores_of(best[:, 0]))


def _scores(
    index: Index, users: Floats, active: Ints, block: Ints, hopes: Flags
) -> tuple[Ints, Ints, Floats]:
    """The user, recipe and score of each flagged cell of (active, block), in order."""
    cells = np.flatnonzero(hopes)
    places = cells // len(block)
    rows, columns = active[places], cells - places * len(block)
    recipes = block[columns]
    counts = np.diff(places.searchsorted(np.arange(len(active) + 1)))
    busy = counts * CELLS_FOR_A_PAIR > len(block)
    if busy.all():
        return (
            rows,
            recipes,
            (users[active] @ index.recipes[block].T).take(cells) + index.bias[recipes],
        )

    scores, together = index.bias[recipes], busy[places]
    if busy.any():
        product = users[active[busy]] @ index.recipes[block].T
        scores[together] += product[(busy.cumsum() - 1)[places[together]], columns[together]]
    alone = np.flatnonzero(~together)
    for start in range(0, len(alone), PAIRS_AT_A_TIME):
        some = alone[start : start + PAIRS_AT_A_TIME]
        scores[some] += np.vecdot(users.take(rows[some], 0), index.recipes.take(recipes[some], 0))
    return rows, recipes, scores


def _admit(best: Ints, rows: Ints, challengers: Ints) -> None:
    """Merge challengers, sorted by row, into each row's keys."""
    if not len(rows):
        return
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    owners, counts = rows[starts], np.diff(starts, append=len(rows))
    width, k = counts.max(), best.shape[1]
    crowded = counts > 4 * (k + counts.mean())
    if crowded.any():  # They would widen every row.
        for group in (crowded.repeat(counts), ~crowded.repeat(counts)):
            _admit(best, rows[group], challengers[group])
        return
    pool = np.full((len(owners), width + k), EMPTY)
    pool[:, width:] = best[owners]
    shifts = np.arange(len(owners)) * (width + k) - starts
    pool.put(np.arange(len(rows)) + shifts.repeat(counts), challengers)
    pool.partition(width)
    best[owners] = pool[:, width:]
