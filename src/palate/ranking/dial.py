"""The health dial: trading a recipe's place in the order of taste against its health.

Only places are used, never scores, so the dial means about the same on any model and data.
"""

import numpy as np

from palate.food.health import Health
from palate.scoring.arrays import Floats, Ints

NOTCHES = 20
RANK_OFFSET = 5
"""Taste is 15 / (place + 5), which follows the chance of a like down a list, and is 1 at ten."""
WEIGHT_AT_HALF = 0.28
WEIGHT_AT_FULL = 1.5
"""What one standard deviation of merit is worth in taste."""


def weight(dial: float) -> float:
    """The exponential curve from 0 through the two weights above."""
    base = (WEIGHT_AT_FULL / WEIGHT_AT_HALF - 1) ** 2
    return float(WEIGHT_AT_FULL * (base**dial - 1) / (base - 1))


def best_places(wanted: Floats, k: int) -> Ints:
    """The k places of each pool with the highest `utilities`, in order of taste."""
    return np.sort(np.argpartition(-wanted, min(k, wanted.shape[1]) - 1)[:, :k])


def utilities(pool: Ints, health: Health, dial: float, k: int) -> Floats:
    """How much each user's list should want each recipe of their pool, which is in order of taste.

    Merit sees more than WHO points, so turning the dial could trade a point away for much less
    sugar. It is therefore turned notch by notch, and a notch that lowers the points of a user's
    top k is passed over for that user.
    """
    worth = (10 + RANK_OFFSET) / (np.arange(pool.shape[1]) + RANK_OFFSET)
    taste = np.where(pool >= 0, worth, -np.inf)
    notches = int(np.ceil(round(dial * NOTCHES, 6)))
    if not notches:
        return taste
    merit = health.merit[pool]
    weights = np.array([weight(notch / NOTCHES) for notch in range(notches + 1)])
    k = min(k, pool.shape[1])
    tops = np.argpartition(-(taste + weights[:, None, None] * merit), k - 1)[..., :k]
    points = np.where(pool >= 0, health.points[pool], np.nan)[np.arange(len(pool))[:, None], tops]
    totals = np.nansum(points, axis=2)  # (notches, users)
    means = totals / np.maximum((~np.isnan(points)).sum(axis=2), 1)

    everyone, accepted = np.arange(len(pool)), np.zeros(len(pool), int)
    for notch in range(1, notches + 1):
        no_fewer = totals[notch] >= totals[accepted, everyone]
        accepted[no_fewer & (means[notch] >= means[accepted, everyone])] = notch
    result: Floats = taste + weights[accepted, None] * merit
    return result
