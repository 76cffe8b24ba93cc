"""Exact top-k for one user. With no batch to share it, a pass over all vectors is too slow."""

import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints
from palate.scoring.index import Index
from palate.scoring.topk import EMPTY, LOWEST, Candidates, keys_of

HEAD_SIZE = 2048
SHORTLIST_FACTOR = 1.5
ROWS_FOR_A_PICK = 3
RECIPES_AT_A_TIME = 8192


def top_for_one(index: Index, user: Floats, k: int, allowed: Flags) -> Candidates:
    """The best k of the allowed recipes, as lists for one user.

    Scoring a shortlist from the head of the index gives a threshold. Any other recipe is scored
    only if its upper bound reaches that.
    """
    user = user.astype(np.float32, copy=False)
    (summary,), (coarse,) = index.summarise(user[None])
    positions = allowed.take(index.order[:HEAD_SIZE]).nonzero()[0]
    head, bounds = index.order[positions], (index.summaries[:HEAD_SIZE] @ summary)[positions]
    shortlisted = bounds >= _kth_highest(bounds, int(SHORTLIST_FACTOR * k))
    shortlist = head[shortlisted]
    scores = _scores(index, user, shortlist)
    threshold = _kth_highest(scores, k)

    tail = _tail_survivors(index, summary, coarse, threshold)
    head_survivors = head[(bounds >= threshold) & ~shortlisted]
    others = np.concatenate([head_survivors, tail[allowed[tail]]])
    scores = np.concatenate([scores, _scores(index, user, others)])
    return _best_of(scores, np.concatenate([shortlist, others]), min(k, len(allowed)))


def top_by_score(scores: Floats, k: int, allowed: Flags) -> Candidates:
    """The best k of the allowed recipes, where every score is at hand."""
    rows = allowed.nonzero()[0]
    return _best_of(scores[rows].astype(np.float32, copy=False), rows, min(k, len(allowed)))


def _tail_survivors(index: Index, summary: Floats, coarse: Floats, threshold: float) -> Ints:
    """The recipes past the head whose upper bounds reach `threshold`."""
    end = index.cuts[1:][index.block_bounds(coarse) >= threshold].max(initial=0)
    positions = HEAD_SIZE + (coarse @ index.coarse[:, HEAD_SIZE:end] >= threshold).nonzero()[0]
    # Survivors are dense at first, and there a slice is faster than gathering their rows.
    dense = np.flatnonzero(positions - HEAD_SIZE <= ROWS_FOR_A_PICK * np.arange(len(positions)))
    picked = positions[dense[-1] :] if len(dense) else positions
    # A matrix product this large would wake BLAS's threads, which then spin on every core.
    run = (
        np.vecdot(index.summaries[HEAD_SIZE : picked[0] if len(dense) else 0], summary) >= threshold
    )
    picked = picked[np.vecdot(index.summaries.take(picked, axis=0), summary) >= threshold]
    return index.order[np.concatenate([HEAD_SIZE + run.nonzero()[0], picked])]


def _scores(index: Index, user: Floats, recipes: Ints) -> Floats:
    scores = index.bias[recipes]
    for start in range(0, len(recipes), RECIPES_AT_A_TIME):
        some = slice(start, start + RECIPES_AT_A_TIME)
        # Unlike a matrix product, this rounds a recipe's score alike whatever stands beside it.
        scores[some] += np.vecdot(index.recipes.take(recipes[some], axis=0), user)
    return scores


def _best_of(scores: Floats, recipes: Ints, k: int) -> Candidates:
    good = scores >= _kth_highest(scores, k)
    best, keys = np.sort(keys_of(scores[good], recipes[good]))[-k:], np.full((1, k), EMPTY)
    keys[0, : len(best)] = best
    return Candidates.of(keys)


def _kth_highest(values: Floats, k: int) -> float:
    return float(np.partition(values, -k)[-k] if len(values) >= k else LOWEST)
