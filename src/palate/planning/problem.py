"""The solver's inputs for one request: eligible recipes, tastes, calorie targets and quotas."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np
import polars as pl

from palate.data.schema import Opinion
from palate.food import restrictions
from palate.food.allergens import read_line
from palate.food.staples import SEASONING, staple_of
from palate.planning.query import PlanQuery
from palate.planning.recipes import (
    MEALS,
    Goals,
    RecipeFeatures,
    features_of,
    goals_of,
    meal_calories,
)
from palate.ranking import results
from palate.ranking.eligibility import Eligibility, Filter
from palate.ranking.pipeline import Pipeline
from palate.ranking.query import Options, Query, parse
from palate.ranking.users import Users
from palate.scoring.arrays import Flags, Floats, Ints
from palate.trained.catalogue import Catalogue

BEST = 14
"""A member's taste is 1 at the mean score of this many of their best recipes."""

SEED_NOISE, TIE_BREAK_NOISE = 0.15, 0.005
"""The standard deviation of the noise that a seed adds to tastes. Seed 0's only breaks ties."""
MOST_TASTE = 1.5
"""A cap, so that one outstanding recipe cannot outweigh a dull week."""


@dataclass(frozen=True, eq=False)
class Household:
    members: Sequence[Query]
    eligibility: Eligibility
    """Everyone's restrictions and dislikes."""
    scores: Floats  # (members, recipes)
    notes: list[str]

    @classmethod
    def of(cls, pipeline: Pipeline, query: PlanQuery, members: Sequence[Query]) -> Self:
        users = [Users.asking(pipeline.model, member) for member in members]
        wanted = np.ones(len(pipeline.catalogue), bool)
        wanted[pipeline.catalogue.find(query.disliked)] = False
        for history in (user.histories for user in users):
            wanted[history.rows.where(history.opinions == Opinion.DISLIKE).items] = False

        # Filters are made for each member, as in merged options one's courses would replace all.
        filters = [
            each for asked in (query, *members) for each in pipeline.eligibility(asked).filters
        ]
        avoided = parse(Options, {})
        for asked in (query, *members):
            avoided = parse(Options, {"avoid": asked.avoid, "diet": asked.diet}).within(avoided)
        eligibility = Eligibility(
            pipeline.catalogue, avoided, [*filters, Filter("disliked", wanted)]
        )
        remarks = [
            remark
            for member, user in zip(members, users, strict=True)
            for remark in results.notes_on_user(pipeline.catalogue, member, user)
        ]
        remarks += results.notes_on_filters(eligibility, short=False)
        retriever = pipeline.ranker.retriever
        scores = np.array([retriever.scores(user, query.discovery) for user in users], float)
        return cls(members, eligibility, scores, remarks)

    @property
    def eligible(self) -> Flags:
        return cast(Flags, self.eligibility.flags)  # There is always the filter of dislikes.

    def tastes(self, among: Flags) -> Floats:
        """Scores on one scale for all: 0 at the mean of these recipes and 1 at the best of them.

        A member who scores them all alike has NaN.
        """
        scores = self.scores[:, among] if among.any() else self.scores
        best = max(1, min(BEST, scores.shape[1] // 4))
        average = scores.mean(axis=1, keepdims=True)
        spread = np.partition(scores, -best)[:, -best:].mean(axis=1, keepdims=True) - average
        return (self.scores - average) / np.where(spread > 1e-9, spread, np.nan)

    def obstacles(self, among: Flags) -> str:
        """Which filters removed how many of these recipes."""
        removed: dict[str, Flags] = {}
        for each in self.eligibility.filters:
            removed[each.label] = removed.get(each.label, False) | (among & ~each.passes)
        counts = {label: flags.sum() for label, flags in removed.items() if flags.any()}
        return ", ".join(f'"{label}" removed {count:,}' for label, count in counts.items())


@dataclass(frozen=True, eq=False)
class Quota:
    food: str
    count: int
    is_limit: bool
    counted: Flags
    """For each recipe, whether it counts."""

    @property
    def label(self) -> str:
        return f"at {'most' if self.is_limit else 'least'} {self.count} {self.food}"

    @property
    def helps(self) -> Flags:
        return ~self.counted if self.is_limit else self.counted


def quotas_of(pipeline: Pipeline, query: PlanQuery) -> list[Quota]:
    """A trace counts towards a limit but not towards a minimum, as beef stock does for meat."""
    least = [Quota(food, n, False, _made_of(pipeline, food)) for food, n in query.at_least.items()]
    most = [Quota(food, n, True, _containing(pipeline, food)) for food, n in query.at_most.items()]
    return least + most


def _containing(pipeline: Pipeline, food: str) -> Flags:
    """The recipes that avoiding the food would remove."""
    return ~_passing(pipeline, {"avoid": food})


def _made_of(pipeline: Pipeline, food: str) -> Flags:
    """The recipes that have the food as more than a seasoning."""
    having = _passing(pipeline, {"with": food})
    known = restrictions.foods_named(food)
    if not known or staple_of(food) == SEASONING:
        return having
    names = pipeline.catalogue.recipes["ingredient_names"]
    sources = [
        name
        for name in names.filter(having).explode().drop_nulls().unique()
        if staple_of(name) != SEASONING and known & read_line(name).foods
    ]
    return having & names.list.eval(pl.element().is_in(sources)).list.any().to_numpy()


def _passing(pipeline: Pipeline, option: dict[str, str]) -> Flags:
    filters = pipeline.eligibility(parse(Options, option)).filters
    return np.logical_and.reduce([each.passes for each in filters])


@dataclass(frozen=True, eq=False)
class Problem:
    query: PlanQuery
    catalogue: Catalogue
    features: RecipeFeatures
    household: Household
    quotas: Sequence[Quota]

    @classmethod
    def of(cls, pipeline: Pipeline, query: PlanQuery, members: Sequence[Query]) -> Self:
        household, quotas = Household.of(pipeline, query, members), quotas_of(pipeline, query)
        return cls(query, pipeline.catalogue, features_of(pipeline.catalogue), household, quotas)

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
        unplaced = self.features.kinds["course"].is_null().to_numpy()
        mains: dict[str, Flags] = {}
        for meal in self.query.meals:
            suited = self.features.mains[meal]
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
        return tastes + np.random.default_rng(seed).normal(
            0, SEED_NOISE if seed else TIE_BREAK_NOISE, count
        )

    @cached_property
    def goals(self) -> Goals:
        return goals_of(self.catalogue.health, self.features.calories, self.servable)

    @cached_property
    def unrestricted(self) -> Flags:
        """The recipes that may be served on any day, and any number of times."""
        uncounted = [quota.helps for quota in self.quotas if quota.is_limit]
        return np.logical_and.reduce([*map(self.in_time, self.days), *uncounted])

    @cached_property
    def scarce(self) -> bool:
        """Whether some meal has so few recipes that one may have to be repeated."""
        free = self.household.eligible & self.unrestricted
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
        return (
            np.ones(len(self.catalogue), bool) if limit is None else self.features.minutes <= limit
        )


def why_empty(problem: Problem, day: int, meal: str) -> str:
    suited = problem.mains[meal]
    if not suited.any():
        return f"No recipe suits {meal}."
    causes = [problem.household.obstacles(suited)]
    if slow := (suited & ~problem.in_time(day)).sum():
        untimed = (suited & np.isnan(problem.features.minutes)).sum()
        causes.append(
            f'"weekday minutes {problem.query.weekday_minutes:g}" removed {slow:,}'
            + (f" ({untimed:,} state no time)" if untimed else "")
        )
    return f"Of {suited.sum():,} recipes for {meal}, {', '.join(filter(None, causes))}."
