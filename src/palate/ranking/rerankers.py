"""Re-rankers: they choose each user's k recipes from their candidates.

Every candidate has a utility, which at first depends only on its rank by score, so a setting
means about the same on any model and data. Each re-ranker in turn changes the utilities. The k
candidates with the highest are listed, in order of score.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from palate.food.health import Health
from palate.ranking.query import Options
from palate.ranking.similarity import Similarity
from palate.scoring.arrays import Flags, Floats, Ints
from palate.scoring.topk import NONE

Reranker = Callable[[Ints, Floats], Floats]
"""From candidates' recipes and utilities, both (users, candidates), to new utilities."""

RANK_OFFSET = 5
"""The first utility is 15 / (rank + 5), which follows the chance of a like down a list."""
DIAL_STEPS = 20
WEIGHT_AT_HALF, WEIGHT_AT_FULL = 0.28, 1.5
"""The utility of one standard deviation of `Health.merit`, at these positions of the dial."""
DUPLICATE_PENALTY = 6.0
"""The utility that an exact duplicate loses at full variety."""
SAME_DISH, SAME_FAMILY = 0.8, 0.45
"""The least similarity of two recipes for one dish, and for one family of dishes."""


def rerankers_for(options: Options, similarity: Similarity) -> list[Reranker]:
    """Those that the options turn on, in the order in which they run."""
    health = similarity.catalogue.health
    rerankers: list[Reranker] = []
    if options.health and health.anything_known:
        rerankers.append(HealthDial(health, options.health, options.k))
    if options.variety:
        rerankers.append(Variety(similarity, options.variety, options.k))
    return rerankers


def rerank(recipes: Ints, rerankers: Sequence[Reranker], k: int) -> Ints:
    """(users, k) ranks: which of each user's candidates to list. They come best score first."""
    ranks, k = np.arange(recipes.shape[1]), min(k, recipes.shape[1])
    utilities = np.where(recipes != NONE, (10 + RANK_OFFSET) / (ranks + RANK_OFFSET), -np.inf)
    for reranker in rerankers:
        utilities = reranker(recipes, utilities)
    return np.sort(np.argpartition(-utilities, k - 1)[:, :k])


def promoted_by_health(health: Health, recipes: Ints, ranks: Ints) -> Flags:
    """Which chosen candidates came from below the top k, and are healthier than it was."""
    chosen, k = np.take_along_axis(recipes, ranks, axis=1), ranks.shape[1]
    usual = health.merit[recipes[:, :k]].mean(axis=1, keepdims=True)
    return (ranks >= k) & (health.merit[chosen] > usual) & (health.points[chosen] > 0)


@dataclass(frozen=True, eq=False)
class HealthDial:
    """Adds each recipe's health merit to its utility, with a weight that grows with `position`.

    Merit counts more than WHO points, so a higher weight could trade a point for much less sugar.
    So the dial is turned in steps, and a user skips any step that lowers their list's points.
    """

    health: Health
    position: float
    k: int

    def __call__(self, recipes: Ints, utilities: Floats) -> Floats:
        steps = int(np.ceil(round(self.position * DIAL_STEPS, 6)))
        merit, k = self.health.merit[recipes], min(self.k, recipes.shape[1])
        weights = np.array([_dial_weight(step / DIAL_STEPS) for step in range(steps + 1)])
        users = np.arange(len(recipes))
        tops = np.argpartition(-(utilities + weights[:, None, None] * merit), k - 1)[..., :k]
        points = np.where(recipes != NONE, self.health.points[recipes], np.nan)[
            users[:, None], tops
        ]
        totals = np.nansum(points, axis=2)  # (steps, users)
        means = totals / np.maximum((~np.isnan(points)).sum(axis=2), 1)

        accepted = np.zeros(len(recipes), int)
        for step in range(1, steps + 1):
            no_fewer = totals[step] >= totals[accepted, users]
            accepted[no_fewer & (means[step] >= means[accepted, users])] = step
        return utilities + weights[accepted, None] * merit


def _dial_weight(position: float) -> float:
    """The exponential curve from 0 through `WEIGHT_AT_HALF` to `WEIGHT_AT_FULL`."""
    base = (WEIGHT_AT_FULL / WEIGHT_AT_HALF - 1) ** 2
    return float(WEIGHT_AT_FULL * (base**position - 1) / (base - 1))


@dataclass(frozen=True, eq=False)
class Variety:
    """Maximal marginal relevance (MMR): picks one by one, with a penalty for resembling a pick.

    It settles the list, so it runs last. The k picks get a utility of 1, and all else 0.
    """

    similarity: Similarity
    strength: float
    k: int

    def __call__(self, recipes: Ints, utilities: Floats) -> Floats:
        # An empty place has a utility of −∞, so it is picked last whichever recipe stands for it.
        pairs = zip(np.maximum(recipes, 0), utilities, strict=True)
        return np.array([self._picked(*pair) for pair in pairs], float)

    def _picked(self, recipes: Ints, utilities: Floats) -> Flags:
        similarity = self.similarity
        content = similarity.catalogue.content.take(recipes)
        described = content.rows.sizes > 0
        directions = similarity.vectors[recipes] / similarity.norms[recipes, None]
        kinds = (
            (similarity.dishes[recipes], SAME_DISH),
            (similarity.families[recipes], SAME_FAMILY),
        )
        nearest, picked = np.zeros(len(recipes)), np.zeros(len(recipes), bool)
        for _ in range(min(self.k, len(recipes))):
            left = np.flatnonzero(~picked)
            marginal = utilities - self.strength * DUPLICATE_PENALTY * nearest**2
            pick = left[marginal[left].argmax()]
            picked[pick] = True
            cosines = content.cosines(pick) if described[pick] else directions @ directions[pick]
            nearest = np.maximum(nearest, cosines)
            for kind, floor in kinds:
                nearest = np.maximum(nearest, floor * ((kind == kind[pick]) & (kind > 0)))
        return picked
