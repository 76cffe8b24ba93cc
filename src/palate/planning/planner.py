"""Making a plan: select dishes for groups of days, assign them to days, and repair what is off."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from palate.errors import PalateError
from palate.planning.candidates import PLACED, candidates_for, pinned_dishes
from palate.planning.objective import DayGroup, assignment_programme, selection_programme
from palate.planning.plan import Plan
from palate.planning.problem import Problem, why_empty
from palate.planning.programme import Programme
from palate.planning.query import PlanQuery
from palate.planning.recipes import CALORIE_TOLERANCE
from palate.planning.report import plan_of
from palate.ranking.query import keywords_of
from palate.ranking.recommender import Recommender, live_model

Formulation = Callable[[Problem, list[DayGroup], pl.DataFrame], Programme]

SELECTION_SHARE = 0.7
"""Of the time limit, so that some is always left for the assignment to days."""


@keywords_of(PlanQuery)
def plan(model: Recommender, query: PlanQuery) -> Plan:
    """Meals that suit a person's taste and restrictions, and together aim at the WHO ranges.

    It takes the fields of `palate.PlanQuery`, and `profile`: a TOML file of saved options.
    """
    return make_plan(model, query)


def make_plan(model: Recommender, query: PlanQuery) -> Plan:
    """The plan for a query, with every member's stored feedback and restrictions.

    Raises:
        PalateError: No plan fits. The message names the constraint in the way.
    """
    if not isinstance(model, Recommender):
        raise PalateError(
            f"plan takes what palate.load or palate.train returns, not a {type(model).__name__}."
        )
    live = live_model(model)
    members = [live.prepare(member)[1] for member in query.members]
    problem = Problem.of(*live.prepare(query), members)
    pinned, slots = pinned_dishes(problem), fillable_slots(problem)
    solver = Solver(problem, candidates_for(problem), pinned, slots)
    # HiGHS has one scheduler for each thread, and fails if the caller has set theirs up otherwise.
    with ThreadPoolExecutor(1) as thread:
        dishes = thread.submit(solver.run).result()
    check_complete(problem, dishes, slots, solver.timed_out)
    return plan_of(problem, dishes, solver.timed_out)


@dataclass(eq=False)
class Solver:
    problem: Problem
    candidates: pl.DataFrame
    pinned: pl.DataFrame
    slots: dict[int, tuple[str, ...]]
    """Each day's meals, less those that nothing can fill."""
    timed_out: bool = False

    def run(self) -> pl.DataFrame:
        """Every dish of the plan, on its day. Each step leaves a plan, in case time runs out."""
        start, seconds = time.monotonic(), self.problem.query.seconds
        dishes = self._solve(
            selection_programme, self.candidates, self.pinned, start + SELECTION_SHARE * seconds
        )
        assigned = self._solve(
            assignment_programme, self._selected(dishes), self.pinned, start + seconds
        )
        if len(assigned) == len(dishes):
            dishes = assigned
        for day in self.slots:
            if self._off_target(dishes, day) > CALORIE_TOLERANCE:
                dishes = self._repaired(dishes, day, start + seconds)
        return dishes

    def _selected(self, picked: pl.DataFrame) -> pl.DataFrame:
        """The candidates of what was picked. A dish may move between the meals that it suits."""
        portion = ["recipe", "side", "servings"]
        unpinned = picked.join(self.pinned, on=["day", "meal"], how="anti", maintain_order="left")
        counts = unpinned.group_by(portion, maintain_order=True).len("copies")
        return self.candidates.join(
            counts.with_row_index("portion"), on=portion, maintain_order="left"
        )

    def _repaired(self, dishes: pl.DataFrame, day: int, deadline: float) -> pl.DataFrame:
        """The dishes with one day picked afresh, if that brings it nearer to its calories."""
        if time.monotonic() >= deadline:
            self.timed_out = True
            return dishes
        settled = pl.concat([dishes.filter(pl.col("day") != day), self.pinned.filter(day=day)])
        repaired = self._solve(selection_programme, self.candidates, settled, deadline)
        whole = (~repaired["side"]).sum() >= (~dishes["side"]).sum()
        nearer = self._off_target(repaired, day) < self._off_target(dishes, day)
        return repaired if whole and nearer else dishes

    def _solve(
        self,
        formulate: Formulation,
        candidates: pl.DataFrame,
        settled: pl.DataFrame,
        deadline: float,
    ) -> pl.DataFrame:
        """The settled dishes, and picks for the open slots, which a group's days take in turn."""
        groups = self._groups(settled, grouped=formulate is selection_programme)
        choices = pl.concat(self._choices(groups, candidates, settled))
        solution = formulate(self.problem, groups, choices).solve(deadline)
        self.timed_out |= solution.timed_out
        taken = choices[np.repeat(np.arange(len(choices)), solution.counts)]
        taken = taken.filter(pl.col("day").is_null())
        place = pl.when("side").then(pl.lit("side")).otherwise("meal")
        turns = taken.select("group", turn=pl.int_range(pl.len()).over("group", place))
        days = pl.Series([groups[group].days[turn] for group, turn in turns.rows()], dtype=pl.Int64)
        return pl.concat([settled, taken.with_columns(day=days).select(PLACED.names())])

    def _groups(self, settled: pl.DataFrame, grouped: bool) -> list[DayGroup]:
        taken, with_sides = set(settled["day", "meal"].rows()), settled.filter("side")["day"]
        alike = defaultdict(list)
        for day, meals in self.slots.items():
            open_meals = tuple(meal for meal in meals if (day, meal) not in taken)
            kind = (self.problem.query.minutes_on(day), day in with_sides) if grouped else day
            alike[open_meals, kind].append(day)
        return [
            DayGroup(tuple(days), open_meals, sum(map(self._target, days)))
            for (open_meals, _), days in alike.items()
        ]

    def _choices(
        self, groups: list[DayGroup], candidates: pl.DataFrame, settled: pl.DataFrame
    ) -> Iterator[pl.DataFrame]:
        for number, group in enumerate(groups):
            timely = self.problem.in_time(group.days[0])[candidates["recipe"].to_numpy()]
            possible = candidates.filter(timely, pl.col("meal").is_in(group.open_meals))
            own = settled.filter(pl.col("day").is_in(group.days))
            yield pl.concat([own, possible], how="diagonal").with_columns(group=number)

    def _off_target(self, dishes: pl.DataFrame, day: int) -> float:
        return abs(float(dishes.filter(day=day)["energy"].sum()) / self._target(day) - 1)

    def _target(self, day: int) -> float:
        return sum(self.problem.targets[meal] for meal in self.slots[day])


def fillable_slots(problem: Problem) -> dict[int, tuple[str, ...]]:
    """Each day's meals that are pinned, or that some recipe could fill."""
    pinned = {(pin.day, pin.meal) for pin in problem.query.pins}
    slots: dict[int, tuple[str, ...]] = {}
    for day in problem.days:
        possible = problem.household.eligible & problem.in_time(day)
        slots[day] = tuple(
            meal
            for meal in problem.query.meals
            if (day, meal) in pinned or (problem.mains[meal] & possible).any()
        )
        if not slots[day]:
            reasons = (why_empty(problem, day, meal) for meal in problem.query.meals)
            raise PalateError(f"No plan fits. {' '.join(reasons)}")
    return slots


def check_complete(
    problem: Problem, dishes: pl.DataFrame, slots: dict[int, tuple[str, ...]], timed_out: bool
) -> None:
    """Refuse a plan that is short of a quota, or that left a slot empty to keep within one."""
    recipes = dishes["recipe"].to_numpy()
    counts = {quota: quota.counted[recipes].sum() for quota in problem.quotas}
    short = [quota for quota, count in counts.items() if not quota.is_limit and count < quota.count]
    if not short and (~dishes["side"]).sum() == sum(map(len, slots.values())):
        return
    spent = [f'"{q.label}"' for q, count in counts.items() if q.is_limit and count == q.count]
    if timed_out or not (short or spent):
        raise PalateError(f"No plan was found in {problem.query.seconds:g} s. Allow more seconds.")
    if not short:
        raise PalateError(f"No plan fits: too few recipes are left by {' and '.join(spent)}.")

    quota = short[0]
    suited = quota.counted & np.logical_or.reduce(list(problem.mains.values()))
    if not suited.any():
        cause = f"No recipe for these meals has {quota.food}"
    elif not (suited & problem.household.eligible).any():
        cause = f"Of {suited.sum():,} such recipes, {problem.household.obstacles(suited)}"
    else:
        timed = ['"weekday minutes"'] * (problem.query.weekday_minutes is not None)
        limits = ", ".join(["the open slots", *timed, *spent])
        cause = f"There is room for {counts[quota]}, given {limits}"
    raise PalateError(f'No plan fits "{quota.label}". {cause}.')
