"""Accuracy against health, as the dial turns."""

from dataclasses import dataclass

import numpy as np

from palate.evaluation.holdout import Holdout
from palate.evaluation.measures import for_each_user
from palate.food.health import Health
from palate.ranking import dial
from palate.scoring.arrays import Ints

POSITIONS = (0.0, 0.25, 0.5, 0.75, 1.0)
USERS_AT_A_TIME = 1000


@dataclass(frozen=True)
class DialPoint:
    dial: float
    ndcg: float
    health: float
    healthy_share: float


def dial_curve(pool: Ints, holdout: Holdout, k: int) -> tuple[DialPoint, ...]:
    """`pool` is each tested user's best recipes, as many as a served model would choose among."""
    if not holdout.health.anything_known:
        return ()
    parts = np.array_split(pool, -(-len(pool) // USERS_AT_A_TIME))
    points = []
    for position in POSITIONS:
        lists = np.vstack([_dialled(part, holdout.health, position, k) for part in parts])
        measures = for_each_user(lists, holdout)
        means = (float(measures[name].mean()) for name in ("ndcg", "health", "healthy_share"))
        points.append(DialPoint(position, *means))
    return tuple(points)


def _dialled(pool: Ints, health: Health, position: float, k: int) -> Ints:
    chosen = dial.best_places(dial.utilities(pool, health, position, k), k)
    return np.take_along_axis(pool, chosen, axis=1)
