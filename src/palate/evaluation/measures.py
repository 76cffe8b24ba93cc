"""What is measured of a model's lists."""

import numpy as np

from palate.evaluation.holdout import Holdout
from palate.food.health import HEALTHY_POINTS
from palate.scoring import metrics
from palate.scoring.arrays import Floats, Ints
from palate.scoring.topk import NONE


def for_each_user(lists: Ints, holdout: Holdout) -> dict[str, Floats]:
    """Measures of (users, k) lists, each (users,). An empty place earns nothing."""
    relevant = holdout.targets.relevant
    found = metrics.hits(lists, relevant)

    def listed(values: Floats) -> Floats:
        filled = lists != NONE
        return (values[lists] * filled).sum(axis=1) / np.maximum(filled.sum(axis=1), 1)

    measures = {
        "ndcg": metrics.ndcg(found, relevant.sizes),
        "recall": metrics.recall(found, relevant.sizes),
        "precision": metrics.precision(found),
        "f1": metrics.f1(found, relevant.sizes),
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
    """The measures that are no mean over users."""
    listed = np.unique(lists[lists != NONE])
    measures = {"coverage": len(listed) / int(holdout.targets.eligible.sum())}
    if holdout.protocol.full_ideal:
        each = for_each_user(lists, holdout)
        precision, recall = float(each["precision"].mean()), float(each["recall"].mean())
        measures["f1_of_means"] = 2 * precision * recall / (precision + recall or 1)
    return measures
