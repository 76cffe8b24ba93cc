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
from palate.scoring.single import Sketch, top_by_score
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
        if len(seen) > 1:
            return self._ordered(self._pools(cohort, size, seen, eligible), options)
        allowed = self._allowed(eligible, seen.items)
        if cohort.personal[0]:
            return self._ordered(self._sketch.top(cohort.vectors[0], size, allowed), options)
        return self._ordered(top_by_score(self._likes, size, allowed), options)

    def scores(self, person: Cohort) -> Floats:
        """One person's score for every recipe, those in their history too."""
        if not person.personal[0]:
            return self._likes
        return np.vecdot(self.model.recipe_vectors, person.vectors[0]) + self.model.bias

    def like(self, recipe: int, options: Options, eligible: Flags | None) -> Ranking:
        """The pool is small, as a dish far down the order of likeness is no longer similar."""
        allowed = self._allowed(eligible, np.array([recipe]))
        pool = top_by_score(self.likeness.to(recipe), self.pool_size(options, 0), allowed)
        return self._ordered(pool, options)

    @staticmethod
    def pool_size(options: Options, least: int) -> int:
        reordered = options.health or options.variety
        return max(least, POOL_FOR_EACH_PLACE * options.k) if reordered else options.k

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
            found = index.top(vectors, size, seen.take(users), eligible)
            pool.recipes[users], pool.scores[users] = found.recipes, found.scores
        return pool

    def _ordered(self, pool: Lists, options: Options) -> Ranking:
        health = self.model.catalogue.health
        utilities = dial.utilities(pool.recipes, health, options.health, options.k)
        if options.variety:
            pools = zip(pool.recipes, utilities, strict=True)
            places = np.sort([self.likeness.varied(*p, options.variety, options.k) for p in pools])
        else:
            places = dial.best_places(utilities, options.k)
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
        return Index(np.empty((len(self._likes), 0), np.float32), self._likes)

    @cached_property
    def _sketch(self) -> Sketch:
        return Sketch(self.model.recipe_vectors, self.model.bias)

    @cached_property
    def _likes(self) -> Floats:
        return self.model.catalogue.like_counts.astype(np.float32)
