"""From a model's scores to its lists, and what is measured of both."""

from dataclasses import dataclass

import numpy as np

from palate.evaluation.holdout import Holdout, Targets
from palate.food.health import HEALTHY_POINTS
from palate.ranking.pool import Pool
from palate.ranking.rerankers import HealthDial
from palate.scoring import metrics
from palate.scoring.arrays import Flags, Floats, Ints, Scores
from palate.scoring.metrics import f1_at, shares_beaten
from palate.scoring.topk import NONE

POSITIONS = (0.0, 0.25, 0.5, 0.75, 1.0)
USERS_AT_A_TIME = 1000
HEAD_SIZE = 100
"""The tail is every recipe but this many with the most likes in training."""


@dataclass(frozen=True, eq=False)
class Ordering:
    lists: Ints
    """(tested users, depth), best first. A short list ends in `NONE`."""
    aucs: Floats
    """For each held-out like, the share of the user's other candidates that it beats."""


def order(scores: Scores, holdout: Holdout, depth: int) -> Ordering:
    """Each tested user's list. A tie never favours a held-out like.

    Every model meets the same sampled negatives, as they follow from the holdout's seed.
    """
    targets, negatives = holdout.targets, holdout.protocol.negatives
    rng = np.random.default_rng(holdout.seed)
    lists = np.full((len(targets.users), depth), NONE, np.int32)
    aucs = []
    for user, (row, liked, others) in enumerate(targets.scored(scores)):
        if negatives and negatives < len(others):
            others = np.sort(rng.choice(others, negatives, replace=False))
        other_scores = row[others]
        ascending = np.sort(other_scores)
        aucs.append(shares_beaten(row[liked], ascending))
        # The likes come last, and so a stable sort puts them behind all that they tie with.
        top = np.concatenate([others[other_scores >= ascending[-depth:][0]], liked])
        top = top[row[top] > -np.inf]
        best = top[np.argsort(-row[top], kind="stable")[:depth]]
        lists[user, : len(best)] = best
    return Ordering(lists, np.concatenate(aucs))


def for_each_user(lists: Ints, holdout: Holdout) -> dict[str, Floats]:
    """Measures of (users, k) lists, each (users,). An empty position earns nothing."""
    relevant = holdout.targets.relevant
    found = metrics.hits(lists, relevant)
    head = np.argsort(-holdout.like_counts, kind="stable")[:HEAD_SIZE]

    def listed(values: Floats) -> Floats:
        filled = lists != NONE
        return (values[lists] * filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1)

    measures = {
        "ndcg": metrics.ndcg(found, relevant.sizes),
        "recall": metrics.recall(found, relevant.sizes),
        "precision": metrics.precision(found),
        "f1": metrics.f1(found, relevant.sizes),
        "tail_hits": 100.0 * (found * ~np.isin(lists, head)).sum(axis=1),
        "novelty": listed(-np.log2((holdout.like_counts + 1) / (len(holdout.train.user_ids) + 1))),
    }
    if holdout.health.anything_known:
        points = np.nan_to_num(holdout.health.points)
        measures["health"] = listed(points)
        measures["healthy_share"] = listed((points >= HEALTHY_POINTS).astype(float))
    if holdout.protocol.full_ideal:
        measures["full_ideal_ndcg"] = metrics.ndcg(found, np.full(len(lists), lists.shape[1]))
    return measures


def for_everyone(lists: Ints, holdout: Holdout) -> dict[str, float]:
    """The measures of all lists together, such as coverage."""
    listings, (users, k) = np.bincount(lists[lists != NONE]), lists.shape
    measures = {
        "coverage": float(np.count_nonzero(listings) / holdout.targets.eligible.sum()),
        "overlap": float(listings @ (listings - 1) / (max(users * (users - 1), 1) * k)),
    }
    if holdout.protocol.full_ideal:
        each = for_each_user(lists, holdout)
        precision, recall = float(each["precision"].mean()), float(each["recall"].mean())
        measures["f1_of_means"] = 2 * precision * recall / (precision + recall or 1)
    return measures


def pooled_figures(scores: Scores, holdout: Holdout) -> dict[str, float]:
    """AUC and F1 as in MKCLN's paper: one random negative for each like, all users pooled.

    The paper cuts F1 where the sigmoid is 0.5, which no ranking loss calibrates. So `tuned_f1` is
    F1 at the cut that does best on the validation rows.
    """
    rng = np.random.default_rng(holdout.seed)
    tested = positives, negatives = _pairs(scores, holdout.targets, rng)
    figures = {
        "pooled_auc": shares_beaten(positives, np.sort(negatives)).mean(),
        "pooled_f1": f1_at(np.zeros(1), *tested)[0],
    }
    if len(holdout.validation_targets.users):
        validated = _pairs(scores, holdout.validation_targets, rng)
        cuts = np.unique(np.concatenate([[-np.inf], *validated]))
        figures["tuned_f1"] = f1_at(cuts, *tested)[f1_at(cuts, *validated).argmax()]
    return {name: float(value) for name, value in figures.items()}


def _pairs(scores: Scores, targets: Targets, rng: np.random.Generator) -> tuple[Floats, Floats]:
    positives, negatives = [], []
    for row, liked, others in targets.scored(scores):
        positives.append(row[liked])
        negatives.append(row[rng.choice(others, len(liked))])
    return np.concatenate(positives), np.concatenate(negatives)


@dataclass(frozen=True)
class DialPoint:
    dial: float
    ndcg: float
    health: float
    healthy_share: float


def dial_curve(
    candidates: Ints, suits: Flags | None, holdout: Holdout, k: int
) -> tuple[DialPoint, ...]:
    """Accuracy and health as the health dial turns, without discovery.

    `candidates` are each tested user's best recipes. With no `suits`, the dial may raise any.
    """
    parts = np.array_split(np.arange(len(candidates)), -(-len(candidates) // USERS_AT_A_TIME))
    lists = np.empty((len(POSITIONS), len(candidates), k), int)
    for part in parts:
        pool = Pool.ranked(candidates[part], None if suits is None else suits[part])
        for at, position in enumerate(POSITIONS):
            lists[at, part] = HealthDial(holdout.health, position)(pool).as_lists(len(part), k)
    return tuple(
        DialPoint(position, found["ndcg"], found["health"], found["healthy_share"])
        for position, found in zip(POSITIONS, (means(each, holdout) for each in lists), strict=True)
    )


def means(lists: Ints, holdout: Holdout) -> dict[str, float]:
    """Every measure of these lists as one number."""
    each = {name: float(values.mean()) for name, values in for_each_user(lists, holdout).items()}
    return each | for_everyone(lists, holdout)
