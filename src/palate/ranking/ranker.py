"""From users' vectors to their lists: candidates, then the dial, then variety."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.ranking import dial
from palate.ranking.likeness import Likeness
from palate.ranking.model import TrainedModel
from palate.ranking.query import Options
from palate.ranking.tastes import Cohort
from palate.scoring.arrays import Flags, Floats, Ints, Rows, Vectors
from palate.scoring.index import Index
from palate.scoring.single import top_by_score, top_for_one
from palate.scoring.topk import NONE, Lists, top

POOL = 200
POOL_FOR_EACH_PLACE = 3
"""The dial and variety choose among the best 200 recipes, or three for each place if more."""


def pool_size(k: int, least: int = POOL) -> int:
    return max(least, POOL_FOR_EACH_PLACE * k)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Arrays of (users, k). A short list ends in `NONE`."""

    recipes: Ints
    scores: Floats
    lifted: Flags
    """True where a recipe is listed only because the dial favoured it."""


@dataclass(eq=False)
class Ranker:
    model: TrainedModel
    indexed: bool = False
    """The index costs many lists' time to build, so the first list is made without it."""

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.model.catalogue, self.model.recipe_vectors)

    def for_cohort(self, cohort: Cohort, options: Options, eligible: Flags | None) -> Ranking:
        histories = cohort.histories
        seen = histories.rows.where(histories.opinions <= 0) if options.repeats else histories.rows
        size = min(self._pool_size(options, POOL), len(self.model.catalogue))
        if len(seen) > 1:
            return self._ordered(self._pools(cohort, size, seen, eligible), options)
        allowed = self._allowed(eligible, seen.items)
        if self.indexed and cohort.personal[0]:
            pool = top_for_one(self._by_taste, cohort.vectors[0], size, allowed)
        else:
            pool, self.indexed = top_by_score(self.scores(cohort), size, allowed), True
        return self._ordered(pool, options)

    def scores(self, person: Cohort) -> Floats:
        """One person's score for every recipe, those in their history too."""
        if not person.personal[0]:
            return self._likes
        return np.vecdot(self.model.recipe_vectors, person.vectors[0]) + self.model.bias

    def like(self, recipe: int, options: Options, eligible: Flags | None) -> Ranking:
        """The pool is small, as a dish far down the order of likeness is no longer similar."""
        allowed = self._allowed(eligible, np.array([recipe]))
        pool = top_by_score(self.likeness.to(recipe), self._pool_size(options, 0), allowed)
        return self._ordered(pool, options)

    def _pool_size(self, options: Options, least: int) -> int:
        return pool_size(options.k, least) if self._dial(options) or options.variety else options.k

    def _dial(self, options: Options) -> float:
        return (
            options.health if options.health and self.model.catalogue.health.anything_known else 0
        )

    def _allowed(self, eligible: Flags | None, seen: Ints) -> Flags:
        allowed = np.ones(len(self._likes), bool) if eligible is None else eligible.copy()
        allowed[seen] = False
        return allowed

    def _pools(self, cohort: Cohort, size: int, seen: Rows, eligible: Flags | None) -> Lists:
        pool = Lists(np.empty((len(seen), size), np.int64), np.empty((len(seen), size), np.float32))
        for personal in np.unique(cohort.personal):
            users = np.flatnonzero(cohort.personal == personal)
            index = self._by_taste if personal else self._by_likes
            vectors = cohort.vectors[users] if personal else np.empty((len(users), 0))
            found = top(index, vectors, size, seen.take(users), eligible)
            pool.recipes[users], pool.scores[users] = found.recipes, found.scores
        return pool

    def _ordered(self, pool: Lists, options: Options) -> Ranking:
        turned = self._dial(options)
        if not (turned or options.variety):
            return Ranking(pool.recipes, pool.scores, np.zeros(pool.recipes.shape, bool))
        health = self.model.catalogue.health
        utilities = dial.utilities(pool.recipes, health, turned, options.k)
        if options.variety:
            pools = zip(pool.recipes, utilities, strict=True)
            places = np.sort([self.likeness.varied(*p, options.variety, options.k) for p in pools])
        else:
            places = dial.best_places(utilities, options.k)
        users = np.arange(len(places))[:, None]
        recipes = pool.recipes[users, places]
        lifted = (places >= options.k) & (recipes != NONE) & bool(turned)
        if lifted.any():
            displaced = health.merit[pool.recipes[:, : options.k]].mean(axis=1, keepdims=True)
            lifted &= (health.merit[recipes] > displaced) & (health.points[recipes] > 0)
        return Ranking(recipes, pool.scores[users, places], lifted)

    @cached_property
    def _by_taste(self) -> Index:
        return Index(self.model.vectors)

    @cached_property
    def _by_likes(self) -> Index:
        return Index(Vectors.for_everyone(self._likes, 0))

    @cached_property
    def _likes(self) -> Floats:
        return self.model.catalogue.like_counts.astype(np.float32)
