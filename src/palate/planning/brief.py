"""A query worked out against a model: all that choosing a plan depends on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from palate.planning.goals import Goals, goals_of
from palate.planning.household import Household
from palate.planning.meals import MEALS, meal_calories
from palate.planning.query import PlanQuery
from palate.planning.quotas import Quota, quotas_of
from palate.planning.traits import Traits, traits_of
from palate.ranking.catalogue import Catalogue
from palate.ranking.query import Query
from palate.ranking.recommender import Recommender
from palate.scoring.arrays import Flags, Floats, Ints

WHIM, TIE_BREAK = 0.15, 0.005
"""The standard deviation of a seed's nudge to each recipe's taste, and of seed 0's."""
MOST_TASTE = 1.5
"""One runaway favourite does not make up for a dull week."""


@dataclass(frozen=True, eq=False)
class Brief:
    query: PlanQuery
    catalogue: Catalogue
    traits: Traits
    household: Household
    quotas: Sequence[Quota]

    @classmethod
    def of(cls, model: Recommender, query: PlanQuery, members: Sequence[Query]) -> Self:
        household, quotas = Household.of(model, query, members), quotas_of(model, query)
        return cls(query, model.catalogue, traits_of(model.catalogue), household, quotas)

    @property
    def days(self) -> range:
        return range(1, self.query.days + 1)

    @property
    def large_meals(self) -> list[str]:
        """Lunch and dinner, if they are planned."""
        return [meal for meal in self.query.meals if MEALS[meal].sides]

    @cached_property
    def targets(self) -> dict[str, float]:
        """Each meal's kcal."""
        return meal_calories(self.query.meals, self.query.calories)

    @cached_property
    def mains(self) -> dict[str, Flags]:
        """The recipes that suit each meal, before any filter.

        Where too few are left for lunch or dinner, those of no known course are let in.
        """
        unplaced = self.traits.kinds["course"].is_null().to_numpy()
        mains: dict[str, Flags] = {}
        for meal in self.query.meals:
            suited = self.traits.mains[meal]
            too_few = (suited & self.household.eligible).sum() < self.query.days
            mains[meal] = suited | unplaced if too_few and meal in self.large_meals else suited
        return mains

    @cached_property
    def servable(self) -> Flags:
        """The recipes that could be the main dish of some meal."""
        return np.logical_or.reduce(list(self.mains.values())) & self.household.eligible

    @cached_property
    def tastes(self) -> Floats:
        """(members, recipes), as the solver sees them."""
        tastes = np.nan_to_num(self.household.tastes(self.servable)).clip(max=MOST_TASTE)
        seed, count = self.query.seed, len(self.catalogue)
        return tastes + np.random.default_rng(seed).normal(0, WHIM if seed else TIE_BREAK, count)

    @cached_property
    def goals(self) -> Goals:
        return goals_of(self.catalogue.health, self.traits.calories, self.servable)

    @cached_property
    def unhindered(self) -> Flags:
        """The recipes that may be served on any day, and any number of times."""
        uncounted = [quota.helps for quota in self.quotas if quota.is_limit]
        return np.logical_and.reduce([*map(self.in_time, self.days), *uncounted])

    @cached_property
    def scarce(self) -> bool:
        """Whether some meal has so few recipes that one may have to be repeated."""
        free = self.household.eligible & self.unhindered
        slots = self.query.days * len(self.query.meals)
        return any((suited & free).sum() < slots for suited in self.mains.values())

    def described(self, recipes: Ints, *columns: str) -> pl.DataFrame:
        """Some columns of some recipes. Indexing would first copy each column into one chunk."""
        distinct, places = np.unique(recipes, return_inverse=True)
        wanted = np.zeros(len(self.catalogue), bool)
        wanted[distinct] = True
        return self.catalogue.recipes.select(columns).filter(wanted)[places]

    def in_time(self, day: int) -> Flags:
        """The recipes that there is time for. An unknown time passes no limit."""
        limit = self.query.minutes_on(day)
        return np.ones(len(self.catalogue), bool) if limit is None else self.traits.minutes <= limit
