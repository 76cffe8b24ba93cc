"""The solver's inputs for one request: eligible recipes, tastes, calorie targets and quotas."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from palate.planning.diners import Diners
from palate.planning.query import PlanQuery
from palate.planning.quotas import Quota, quotas_of
from palate.planning.recipes import (
    MEALS,
    Goals,
    RecipeFeatures,
    features_of,
    goals_of,
    meal_calories,
)
from palate.planning.shopping import pantry_name
from palate.ranking.pipeline import Pipeline
from palate.ranking.query import MealName, Query
from palate.scoring.arrays import Flags, Floats, Ints
from palate.trained.catalogue import Catalogue

MOST_TASTE = 1.5
"""A cap, so that one outstanding recipe cannot outweigh a dull week."""
LIST_WEIGHT, NEAR_LIKE_BONUS = 2.5, 1
"""What the top of a member's own list adds to that, and what resembling a like does."""
NOISE, SMALL_COLLECTION_NOISE = 0.2, 1
"""The standard deviation of what a seed adds to tastes."""
MOST_TURNS, FEW_TURNS, MAINS_PER_SLOT = 8, 3, 5
"""Mains are dealt into so many turns, or fewer if that leaves under so many for each meal."""
SIDES_IN_A_TURN = 150
PAUSE_DAYS, RESTED_DAYS = 14, 28
"""A recipe that was served is avoided for the first, and less and less until the second."""
COOKED_BONUS = 1.5
LEFTOVER_LUNCHES_IN_7, LEFTOVER_DINNERS_IN_7 = 3, 1


@dataclass(frozen=True, eq=False)
class Problem:
    query: PlanQuery
    catalogue: Catalogue
    features: RecipeFeatures
    diners: Diners
    quotas: Sequence[Quota]

    @classmethod
    def of(cls, pipeline: Pipeline, query: PlanQuery, members: Sequence[Query]) -> Self:
        diners, quotas = Diners.of(pipeline, query, members), quotas_of(pipeline, query)
        return cls(query, pipeline.catalogue, features_of(pipeline.catalogue), diners, quotas)

    @property
    def days(self) -> range:
        return range(1, self.query.days + 1)

    @property
    def large_meals(self) -> list[MealName]:
        """Lunch and dinner, if they are planned."""
        return [meal for meal in self.query.meals if MEALS[meal].large]

    @property
    def main_meal(self) -> MealName | None:
        """The meal that may have a side, and may be cooked with leftovers."""
        return self.large_meals[-1] if self.large_meals else None

    @property
    def leftover_meal(self) -> MealName | None:
        return self.large_meals[0] if self.large_meals else None

    @cached_property
    def helpings(self) -> float:
        """How many portions one meal takes."""
        return sum(self.query.eaters)

    @cached_property
    def spare_mains(self) -> int:
        """How many more mains there are than lunches and dinners."""
        return int(self.large_mains.sum()) - self.query.days * len(self.large_meals)

    @cached_property
    def most_leftovers(self) -> int:
        """A collection with no recipe to spare uses each, and has leftovers in place of repeats."""
        if self.query.leftovers is not None:
            return self.query.leftovers
        if self.spare_mains <= 0:
            return -self.spare_mains
        in_7 = LEFTOVER_LUNCHES_IN_7 if len(self.large_meals) > 1 else LEFTOVER_DINNERS_IN_7
        return in_7 * self.query.days // 7

    @cached_property
    def targets(self) -> dict[str, float]:
        """Each meal's kcal."""
        return meal_calories(self.query.meals, self.query.calories)

    @cached_property
    def mains(self) -> dict[str, Flags]:
        """The recipes that suit each meal, before any filter.

        Where too few are left for lunch or dinner, makeshifts are let in.
        """
        mains: dict[str, Flags] = {}
        for meal in self.query.meals:
            suited = self.features.mains[meal]
            too_few = (suited & self.diners.eligible).sum() < self.query.days
            mains[meal] = suited | (self.features.makeshifts & (too_few and MEALS[meal].large))
        return mains

    @cached_property
    def slots(self) -> dict[int, tuple[MealName, ...]]:
        """Each day's meals that are pinned, or that some recipe could fill."""
        pinned = {pin.slot for pin in self.query.pins}
        return {
            day: tuple(
                meal
                for meal in self.wanted_meals(day)
                if (day, meal) in pinned
                or (self.mains[meal] & self.diners.eligible & self.in_time(day)).any()
            )
            for day in self.days
        }

    def wanted_meals(self, day: int) -> list[MealName]:
        skipped = {each.slot for each in self.query.skip} - {pin.slot for pin in self.query.pins}
        return [meal for meal in self.query.meals if (day, meal) not in skipped]

    def target_of(self, day: int) -> float:
        return sum(self.targets[meal] for meal in self.slots[day])

    @cached_property
    def servable(self) -> Flags:
        """The recipes that could be the main dish of some meal."""
        return np.logical_or.reduce(list(self.mains.values())) & self.diners.eligible

    @cached_property
    def large_mains(self) -> Flags:
        """Those for lunch or dinner."""
        suited = [self.mains[meal] for meal in self.large_meals]
        return np.logical_or.reduce(suited) & self.diners.eligible

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng([self.query.seed, self.diners.seed])

    @cached_property
    def tastes(self) -> Floats:
        """(members, recipes), as the solver sees them, for the members whose taste is known."""
        noise = NOISE if self._turns > FEW_TURNS or not self.query.seed else SMALL_COLLECTION_NOISE
        return self._steady_tastes + self.rng.normal(0, noise, len(self.catalogue))

    @cached_property
    def _steady_tastes(self) -> Floats:
        by_vectors = np.nan_to_num(self.diners.tastes(self.servable)).clip(max=MOST_TASTE)
        by_place, is_near = self._lists
        tastes = by_vectors + LIST_WEIGHT * by_place + NEAR_LIKE_BONUS * is_near
        tastes[:, self.catalogue.find(self._known(self.query.cooked))] += COOKED_BONUS
        # A member of unknown taste would otherwise hold everyone to what is popular.
        is_known = [user.personal[0] for user in self.diners.users]
        return tastes[is_known] if any(is_known) else tastes[:1]

    @cached_property
    def _lists(self) -> tuple[Floats, Flags]:
        return self.diners.lists(self.large_mains, self.query.discovery)

    @cached_property
    def near_likes(self) -> Flags:
        """The mains that some member likes, or that resemble a like."""
        return np.asarray(self._lists[1].any(axis=0))

    @cached_property
    def _turns(self) -> int:
        """A small collection has smaller hands, so that it has a few."""
        per_slot = self.large_mains.sum() / max(self.query.days * len(self.large_meals), 1)
        return int(min(MOST_TURNS, max(per_slot / MAINS_PER_SLOT, min(per_slot / 2, FEW_TURNS))))

    @cached_property
    def in_turn(self) -> Flags:
        """The recipes whose turn it is. A plan takes nearly all of its mains from these.

        The best week would be the same every time, and much the same for everyone. So the mains
        are dealt out in order of taste, like cards, and each seed takes the next hand.
        """
        in_turn, tastes = np.ones(len(self.catalogue), bool), self._steady_tastes.mean(axis=0)
        sides = self.features.sides & self.diners.eligible & ~self.large_mains
        of_sides = min(MOST_TURNS, int(sides.sum()) // SIDES_IN_A_TURN)
        for among, turns in ((self.large_mains, self._turns), (sides, of_sides)):
            if turns > 1:
                recipes = np.flatnonzero(among)
                deal, turn = divmod(self.query.seed, turns)
                rounds = np.tile(np.arange(turns), (len(recipes) // turns + 1, 1))
                hands = np.random.default_rng([deal, self.diners.seed]).permuted(rounds, axis=1)
                recipes = recipes[np.argsort(-tastes[recipes], kind="stable")]
                in_turn[recipes] = hands.ravel()[: len(recipes)] == turn
        return in_turn

    @cached_property
    def staleness(self) -> Floats:
        """For each recipe: 1 if it was served lately, falling to 0 once it has had its rest."""
        days, ids = np.full(len(self.catalogue), RESTED_DAYS), self._known(self.query.recent)
        days[self.catalogue.find(ids)] = [min(self.query.recent[id_], RESTED_DAYS) for id_ in ids]
        return np.interp(days, (PAUSE_DAYS, PAUSE_DAYS + 1, RESTED_DAYS), (1, 0.1, 0))

    @cached_property
    def pantry(self) -> dict[str, Flags]:
        """For each food at home, the recipes that use it."""
        foods = self.features.kinds.select("foods")
        names = {term: pl.escape_regex(pantry_name(term)) for term in self.query.pantry}
        return {
            term: foods.select(pl.col("foods").str.contains(rf"\b{name}( /|$)").fill_null(False))
            .to_series()
            .to_numpy()
            for term, name in names.items()
        }

    def _known(self, ids: Iterable[str]) -> list[str]:
        """A household's past may name recipes that are gone."""
        return [id_ for id_ in ids if id_ in self.catalogue]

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
        free = self.diners.eligible & self.unrestricted
        slots = self.query.days * len(self.query.meals)
        return any((suited & free).sum() < slots for suited in self.mains.values())

    def described(self, recipes: Ints, *columns: str) -> pl.DataFrame:
        """Some columns of some recipes. Indexing would first copy each column into one chunk."""
        rows, whole = recipes.tolist(), map(self.catalogue.recipes.get_column, columns)
        return pl.DataFrame(
            [
                pl.concat([column.clear(), *(column.slice(row, 1) for row in rows)], rechunk=True)
                for column in whole
            ]
        )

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
    causes = [problem.diners.obstacles(suited)]
    if slow := (suited & ~problem.in_time(day)).sum():
        untimed = (suited & np.isnan(problem.features.minutes)).sum()
        causes.append(
            f'"weekday minutes {problem.query.weekday_minutes:g}" removed {slow:,}'
            + (f" ({untimed:,} state no time)" if untimed else "")
        )
    return f"Of {suited.sum():,} recipes for {meal}, {', '.join(filter(None, causes))}."
