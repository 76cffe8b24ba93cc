"""From users' vectors to their lists: candidates, then the dial, then variety."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.ranking import dial
from palate.ranking.likeness import Likeness
from palate.ranking.model import TrainedModel
from palate.ranking.query import Options
from palate.ranking.tastes import Cohort
from palate.scoring.arrays import Flags, Floats, Ints, Rows
from palate.scoring.topk import NONE, Index, Lists

POOL = 200
POOL_FOR_EACH_PLACE = 3
"""The dial and variety choose among the best 200 recipes, or three for each place if more."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """Arrays of (users, k). A short list ends in `NONE`."""

    recipes: Ints
    scores: Floats
    lifted: Flags
    """True where a recipe is listed only because the dial favoured it."""


@dataclass(frozen=True, eq=False)
class Ranker:
    model: TrainedModel

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.model.catalogue, self.model.recipe_vectors)

    def for_cohort(self, cohort: Cohort, options: Options, eligible: Flags | None) -> Ranking:
        histories = cohort.histories
        seen = histories.where(histories.opinions <= 0) if options.repeats else histories.rows
        size = min(self.pool_size(options, POOL), len(self.model.catalogue))
        pool = Lists(np.empty((len(seen), size), np.int64), np.empty((len(seen), size), np.float32))
        for personal in np.unique(cohort.personal):
            users = np.flatnonzero(cohort.personal == personal)
            index = self._by_taste if personal else self._by_likes
            vectors = cohort.vectors[users] if personal else np.empty((len(users), 0))
            found = index.top(vectors, size, seen.take(users), eligible)
            pool.recipes[users], pool.scores[users] = found.recipes, found.scores
        return self._ordered(pool, options)

    def like(self, recipe: int, options: Options, eligible: Flags | None) -> Ranking:
        """The pool is small, as a dish far down the order of likeness is no longer similar."""
        index = _index_of_scores(self.likeness.to(recipe))
        itself = Rows.single(np.array([recipe]))
        pool = index.top(np.empty((1, 0)), self.pool_size(options, 0), itself, eligible)
        return self._ordered(pool, options)

    @staticmethod
    def pool_size(options: Options, least: int) -> int:
        reordered = options.health or options.variety
        return max(least, POOL_FOR_EACH_PLACE * options.k) if reordered else options.k

    def _ordered(self, pool: Lists, options: Options) -> Ranking:
        health = self.model.catalogue.health
        utilities = dial.utilities(pool.recipes, health, options.health, options.k)
        if options.variety:
            places = np.stack(
                [
                    self.likeness.varied(recipes, row, options.variety, options.k)
                    for recipes, row in zip(pool.recipes, utilities, strict=True)
                ]
            )
        else:
            places = np.argpartition(-utilities, min(options.k, utilities.shape[1]) - 1)
        places = np.sort(places[:, : options.k])  # What is chosen is shown in order of taste.
        users = np.arange(len(places))[:, None]
        recipes = pool.recipes[users, places]
        lifted = (places >= options.k) & (recipes != NONE) & bool(options.health)
        if lifted.any():
            displaced = health.merit[pool.recipes[:, : options.k]].mean(axis=1, keepdims=True)
            lifted &= (health.merit[recipes] > displaced) & (health.points[recipes] > 0)
        return Ranking(recipes, pool.scores[users, places], lifted)

    @cached_property
    def _by_taste(self) -> Index:
        return Index.of(self.model.vectors)

    @cached_property
    def _by_likes(self) -> Index:
        return _index_of_scores(self.model.catalogue.like_counts.astype(np.float32))


def _index_of_scores(scores: Floats) -> Index:
    return Index(np.empty((len(scores), 0), np.float32), scores)
