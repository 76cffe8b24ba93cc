"""Accuracy on popular and on obscure recipes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from palate.evaluation.holdout import Holdout
from palate.evaluation.outcome import Outcome
from palate.scoring.topk import NONE

GROUPS = 4


@dataclass(frozen=True)
class GroupFigures:
    """Means are over the held-out likes of the group's recipes, and over seeds."""

    group: int
    """From 1, the least liked in training. Each has the same number of recipes."""
    fewest_likes: int
    most_likes: int
    held_out: int
    recall: float | None
    auc: float | None
    exposure: float
    """The group's share of all that is listed."""


def by_popularity(outcomes: Sequence[Outcome], holdout: Holdout, k: int) -> Iterator[GroupFigures]:
    counts, relevant = holdout.like_counts, holdout.targets.relevant
    lists = np.stack([outcome.lists[:, :k] for outcome in outcomes])
    found = (lists[:, relevant.owners] == relevant.items[:, None]).any(axis=2)  # (seeds, likes)
    aucs = np.stack([outcome.aucs for outcome in outcomes])
    groups = np.array_split(np.argsort(counts, kind="stable"), min(GROUPS, len(counts)))
    for number, recipes in enumerate(groups, 1):
        inside = np.isin(relevant.items, recipes)
        yield GroupFigures(
            number,
            fewest_likes=int(counts[recipes].min()),
            most_likes=int(counts[recipes].max()),
            held_out=int(inside.sum()),
            recall=float(found[:, inside].mean()) if inside.any() else None,
            auc=float(aucs[:, inside].mean()) if inside.any() and aucs.size else None,
            exposure=float(np.isin(lists, recipes).sum() / max((lists != NONE).sum(), 1)),
        )
