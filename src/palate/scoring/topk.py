"""Exact top-k for many users, without scoring every recipe."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from palate.scoring.arrays import (
    PAIRS_AT_A_TIME,
    Csr,
    Flags,
    Floats,
    Ints,
    Scores,
    Vectors,
    sortable,
)
from palate.scoring.index import Index

_LOW_BITS = 0x7FFFFFFF

NONE = -1
"""Fills a list that has fewer than k recipes."""
LOWEST = np.finfo(np.float32).min
"""The threshold while a list is not full."""

USERS_AT_A_TIME = 512
SCORES_AT_A_TIME = 1 << 22
CELLS_FOR_A_PAIR = 32
"""One score on its own costs about as much as this many in a matrix product."""


def keys_of(scores: Floats, recipes: Ints) -> Ints:
    """A float32 score and a recipe packed into one integer, which sorts as a list should.

    Partitioning keys is several times faster than argpartition on scores, and settles ties.
    """
    return sortable(scores.view(np.int32)).astype(np.int64) << 32 | (_LOW_BITS - recipes)


def scores_of(keys: Ints) -> Floats:
    return sortable((keys >> 32).astype(np.int32)).view(np.float32)


def recipes_of(keys: Ints) -> Ints:
    return _LOW_BITS - (keys & 0xFFFFFFFF)


EMPTY = keys_of(np.array([-np.inf], np.float32), np.array([NONE]))[0]


@dataclass(frozen=True, eq=False)
class Candidates:
    """Each user's recipes by score, best first. Ties go to the earlier recipe."""

    recipes: Ints  # (users, k)
    scores: Floats  # (users, k)

    @classmethod
    def of(cls, keys: Ints) -> Self:
        keys = np.sort(keys)[:, ::-1]
        return cls(recipes_of(keys), scores_of(keys))

    @property
    def filled(self) -> Ints:
        """Every user's recipes, one list after another, without the `NONE`s."""
        return self.recipes[self.recipes != NONE]


def top(
    index: Index, users: Floats, k: int, seen: Csr, eligible: Flags | None = None
) -> Candidates:
    """The best k of the `eligible` recipes for each user, leaving out those they have seen."""
    keys = np.full((len(users), min(k, len(index.order))), EMPTY)
    eligible_in_order = None if eligible is None else eligible[index.order]
    for start in range(0, len(users), USERS_AT_A_TIME):
        some = slice(start, min(start + USERS_AT_A_TIME, len(users)))
        theirs = seen.take(np.arange(some.start, some.stop))
        _scan_blocks(index, users[some].astype(np.float32), theirs, eligible_in_order, keys[some])
    return Candidates.of(keys)


def best_lists(
    scorer: Vectors | Scores, users: Ints, k: int, seen: Csr, eligible: Flags | None = None
) -> Candidates:
    """The best k `eligible` recipes of any model, less those `seen`: a row for each of `users`."""
    if isinstance(scorer, Vectors):
        return top(Index(scorer), scorer.users[users], k, seen, eligible)
    if not len(users):
        return Candidates.of(np.empty((0, k), np.int64))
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
    return Candidates.of(keys)


def _scan_blocks(
    index: Index, users: Floats, seen: Csr, eligible_in_order: Flags | None, best: Ints
) -> None:
    """Fill `best` with each user's best keys, the worst of them first.

    In each block, a recipe is scored only if its upper bound reaches that worst key's score.
    """
    summaries, coarse = index.summarise(users)
    block_bounds = index.block_bounds(coarse)
    positions = index.positions[seen.items]
    by_position = np.argsort(positions)
    seen_users, seen_positions = seen.owners[by_position], positions[by_position]
    seen_cuts = np.searchsorted(seen_positions, index.cuts)

    threshold = np.full(len(users), LOWEST)
    for block, (start, stop) in enumerate(pairwise(index.cuts)):
        in_reach = block_bounds[:, block] >= threshold
        active = np.flatnonzero(in_reach)
        if not len(active):
            continue
        survives = summaries[active] @ index.summaries[start:stop].T >= threshold[active, None]
        if eligible_in_order is not None:
            survives &= eligible_in_order[start:stop]
        here = slice(seen_cuts[block], seen_cuts[block + 1])
        scored = in_reach[seen_users[here]]
        survives[
            active.searchsorted(seen_users[here][scored]), seen_positions[here][scored] - start
        ] = 0

        rows, recipes, scores = _scores(index, users, active, index.order[start:stop], survives)
        good = scores >= threshold[rows]
        _merge_best(best, rows[good], keys_of(scores[good], recipes[good]))
        threshold = np.maximum(threshold, scores_of(best[:, 0]))


def _scores(
    index: Index, users: Floats, active: Ints, block: Ints, survives: Flags
) -> tuple[Ints, Ints, Floats]:
    """The user, recipe and score of each flagged cell of (active, block), in order."""
    cells = np.flatnonzero(survives)
    positions = cells // len(block)
    rows, columns = active[positions], cells - positions * len(block)
    recipes = block[columns]
    counts = np.diff(positions.searchsorted(np.arange(len(active) + 1)))
    busy = counts * CELLS_FOR_A_PAIR > len(block)
    if busy.all():
        return (
            rows,
            recipes,
            (users[active] @ index.recipes[block].T).take(cells) + index.bias[recipes],
        )

    scores, together = index.bias[recipes], busy[positions]
    if busy.any():
        product = users[active[busy]] @ index.recipes[block].T
        scores[together] += product[(busy.cumsum() - 1)[positions[together]], columns[together]]
    alone = np.flatnonzero(~together)
    for start in range(0, len(alone), PAIRS_AT_A_TIME):
        some = alone[start : start + PAIRS_AT_A_TIME]
        scores[some] += np.vecdot(users.take(rows[some], 0), index.recipes.take(recipes[some], 0))
    return rows, recipes, scores


def _merge_best(best: Ints, rows: Ints, new_keys: Ints) -> None:
    """Merge `new_keys`, sorted by row, into each row's keys."""
    if not len(rows):
        return
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    owners, counts = rows[starts], np.diff(starts, append=len(rows))
    width, k = counts.max(), best.shape[1]
    crowded = counts > 4 * (k + counts.mean())
    if crowded.any():  # Merged with the rest, they would widen every row's buffer.
        for group in (crowded.repeat(counts), ~crowded.repeat(counts)):
            _merge_best(best, rows[group], new_keys[group])
        return
    merged = np.full((len(owners), width + k), EMPTY)
    merged[:, width:] = best[owners]
    shifts = np.arange(len(owners)) * (width + k) - starts
    merged.put(np.arange(len(rows)) + shifts.repeat(counts), new_keys)
    merged.partition(width)
    best[owners] = merged[:, width:]
