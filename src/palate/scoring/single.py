"""Exact top-k for one user, who has no batch with which to share a pass over the vectors."""

import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints
from palate.scoring.index import Index
from palate.scoring.keys import keys_of
from palate.scoring.topk import EMPTY, LOWEST, Lists

FAVOURITES = 2048
SHORTLIST_FOR_EACH_PLACE = 1.5
ROWS_FOR_A_PICK = 3
RECIPES_AT_A_TIME = 8192


def top_for_one(index: Index, user: Floats, k: int, allowed: Flags) -> Lists:
    """The best k of the allowed recipes, as lists for one user.

    Scoring a few of the likeliest winners gives a score to beat, which few others' bounds reach.
    """
    user = user.astype(np.float32, copy=False)
    (summary,), (coarse,) = index.summarise(user[None])
    places = allowed.take(index.order[:FAVOURITES]).nonzero()[0]
    favourites, bounds = index.order[places], (index.summaries[:FAVOURITES] @ summary)[places]
    shortlisted = bounds >= _kth_highest(bounds, int(SHORTLIST_FOR_EACH_PLACE * k))
    shortlist = favourites[shortlisted]
    scores = _scores(index, user, shortlist)
    to_beat = _kth_highest(scores, k)

    outsiders = _outsiders(index, summary, coarse, to_beat)
    rivals = favourites[(bounds >= to_beat) & ~shortlisted]
    others = np.concatenate([rivals, outsiders[allowed[outsiders]]])
    scores = np.concatenate([scores, _scores(index, user, others)])
    return _best_of(scores, np.concatenate([shortlist, others]), min(k, len(allowed)))


def top_by_score(scores: Floats, k: int, allowed: Flags) -> Lists:
    """The best k of the allowed recipes, where every score is at hand."""
    rows = allowed.nonzero()[0]
    return _best_of(scores[rows].astype(np.float32, copy=False), rows, min(k, len(allowed)))


def _outsiders(index: Index, summary: Floats, coarse: Floats, to_beat: float) -> Ints:
    """The recipes past the favourites whose bounds reach a score."""
    end = index.cuts[1:][index.block_bounds(coarse) >= to_beat].max(initial=0)
    places = FAVOURITES + (coarse @ index.coarse[:, FAVOURITES:end] >= to_beat).nonzero()[0]
    # The hopeful places are dense at first. There, reading all is faster than picking them out.
    dense = np.flatnonzero(places - FAVOURITES <= ROWS_FOR_A_PICK * np.arange(len(places)))
    picked = places[dense[-1] :] if len(dense) else places
    run = index.summaries[FAVOURITES : picked[0] if len(dense) else 0] @ summary >= to_beat
    picked = picked[index.summaries.take(picked, axis=0) @ summary >= to_beat]
    return index.order[np.concatenate([FAVOURITES + run.nonzero()[0], picked])]


def _scores(index: Index, user: Floats, recipes: Ints) -> Floats:
    scores = index.bias[recipes]
    for start in range(0, len(recipes), RECIPES_AT_A_TIME):
        some = slice(start, start + RECIPES_AT_A_TIME)
        # Unlike a matrix product, this rounds a recipe's score alike whatever stands beside it.
        scores[some] += np.vecdot(index.recipes.take(recipes[some], axis=0), user)
    return scores


def _best_of(scores: Floats, recipes: Ints, k: int) -> Lists:
    good = scores >= _kth_highest(scores, k)
    keys = np.full((1, k), EMPTY)
    keys[0, : good.sum()] = np.sort(keys_of(scores[good], recipes[good]))[::-1][:k]
    return Lists.of(keys)


def _kth_highest(values: Floats, k: int) -> float:
    return float(np.partition(values, -k)[-k] if len(values) >= k else LOWEST)
