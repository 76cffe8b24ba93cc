"""Making a plan: select plates for the open meals, assign them to days, and repair what is off."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from palate.errors import PalateError
from palate.planning.objective import Openings, assignment, selection
from palate.planning.plan import Plan
from palate.planning.plates import PLACED, PLATE, per_plate, pinned_plates, plates_for
from palate.planning.problem import Problem, why_empty
from palate.planning.programme import Programme
from palate.planning.query import PlanQuery
from palate.planning.recipes import CALORIE_TOLERANCE
from palate.planning.report import plan_of
from palate.ranking.live import LiveModel
from palate.ranking.query import keywords_of
from palate.ranking.recommender import Recommender, live_model

SELECTION_SHARE = 0.7
"""Of the time that is left, so that some is always left for the assignment to days."""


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
    return solved(problem_of(live_model(model), query))


def problem_of(live: LiveModel, query: PlanQuery) -> Problem:
    members = [live.prepare(member)[1] for member in query.members]
    return Problem.of(*live.prepare(query), members)


def solved(problem: Problem) -> Plan:
    pinned = pinned_plates(problem)
    for day, meals in problem.slots.items():
        if not meals and (wanted := problem.wanted_meals(day)):
            reasons = (why_empty(problem, day, meal) for meal in wanted)
            raise PalateError(f"No plan fits. {' '.join(reasons)}")
    solver = Solver(problem, pinned)
    # HiGHS has one scheduler for each thread, and fails if the caller has set theirs up otherwise.
    with ThreadPoolExecutor(1) as thread:
        plates = thread.submit(solver.run).result()
    check_complete(problem, plates, solver.timed_out)
    return plan_of(problem, plates, solver.timed_out)


@dataclass(eq=False)
class Solver:
    problem: Problem
    pinned: pl.DataFrame
    timed_out: bool = False

    def run(self) -> pl.DataFrame:
        """Every plate of the plan, on its day."""
        candidates = self._candidates  # The first plan of a model fills caches, off the clock.
        deadline = time.monotonic() + self.problem.query.seconds
        plates = self._filled(self.pinned, candidates, deadline)
        # Where leftovers found no place among the pins, their meals are still open.
        plates = self._filled(plates, self._single_candidates, deadline)
        for day in self.problem.days if len(self.problem.query.meals) > 1 else ():
            if self._off_target(plates, day) > CALORIE_TOLERANCE:
                plates = self._repaired(plates, day, deadline)
        return plates

    @cached_property
    def _candidates(self) -> pl.DataFrame:
        """For the meals that have a slot which is not pinned."""
        meals = {meal for meals in self._openings(self.pinned).values() for meal in meals}
        parts = [plates_for(self.problem, meal) for meal in sorted(meals)]
        return pl.concat([PLATE.to_frame(), *parts])

    @cached_property
    def _single_candidates(self) -> pl.DataFrame:
        return self._candidates.filter(sittings=1)

    def _openings(self, settled: pl.DataFrame) -> Openings:
        taken = set(settled["day", "meal"].rows())
        slots = self.problem.slots.items()
        return {day: [meal for meal in meals if (day, meal) not in taken] for day, meals in slots}

    def _filled(
        self, settled: pl.DataFrame, candidates: pl.DataFrame, deadline: float
    ) -> pl.DataFrame:
        """The settled plates, and others for the open slots."""
        openings = self._openings(settled)
        if not (meals := {meal for meals in openings.values() for meal in meals}):
            return settled
        choices = pl.concat(
            [settled, candidates.filter(pl.col("meal").is_in(meals))], how="diagonal"
        )
        early = deadline - (1 - SELECTION_SHARE) * (deadline - time.monotonic())
        selected = self._taken(choices, selection(self.problem, choices, openings, early), early)
        selected = selected.filter(pl.col("day").is_null()).with_row_index("number")
        if selected.is_empty():
            return settled

        placings = self._placings(selected, openings)
        choices = pl.concat([settled.with_columns(on="day"), placings], how="diagonal")
        placed = self._taken(choices, assignment(self.problem, choices, openings), deadline)
        cooked = placed.drop_nulls("number").with_columns(day="on", sittings=pl.lit(1, pl.Int64))
        leftovers = cooked.drop_nulls("later").with_columns(
            day="later", meal=pl.lit(self.problem.leftover_meal, pl.String), cooked_on="on"
        )
        return pl.concat(each.select(PLACED.names()) for each in (settled, cooked, leftovers))

    def _taken(self, choices: pl.DataFrame, programme: Programme, deadline: float) -> pl.DataFrame:
        solution = programme.solve(deadline)
        self.timed_out |= solution.timed_out
        return choices[np.repeat(np.arange(len(choices)), solution.counts)]

    def _placings(self, selected: pl.DataFrame, openings: Openings) -> pl.DataFrame:
        """Each selected plate `on` each day that it could have, with each for its leftovers."""
        problem, rows = self.problem, list[tuple[int, int, int | None]]()
        has_rice = per_plate(
            selected, problem.features.kinds["starch"].eq_missing("rice").to_numpy()
        )
        for day, meals in openings.items():
            slow = per_plate(selected, ~problem.in_time(day))
            for number, meal, sittings in selected["number", "meal", "sittings"].rows():
                if meal not in meals or slow[number]:
                    continue
                if sittings == 1:
                    rows.append((number, day, None))
                    continue
                # Lunch is the next day's. So is cooked rice, which does not keep longer.
                gaps = (1,) if meal != problem.leftover_meal or has_rice[number] else (1, 2)
                laters = (day + gap for gap in gaps)
                rows += [
                    (number, day, each)
                    for each in laters
                    if problem.leftover_meal in openings.get(each, ())
                ]
        schema = pl.Schema({"number": pl.UInt32(), "on": pl.Int64(), "later": pl.Int64()})
        return selected.join(
            pl.DataFrame(rows, schema, orient="row"), on="number", maintain_order="left_right"
        )

    def _repaired(self, plates: pl.DataFrame, day: int, deadline: float) -> pl.DataFrame:
        """The plates with one day picked afresh, if that brings it nearer to its calories."""
        if time.monotonic() >= deadline:
            self.timed_out = True
            return plates
        is_shared = pl.col("cooked_on").is_not_null().any().over("recipe")
        is_pinned = pl.col("meal").is_in(self.pinned.filter(day=day)["meal"].implode())
        settled = plates.filter((pl.col("day") != day) | is_shared | is_pinned)
        repaired = self._filled(settled, self._single_candidates, deadline)
        nearer = self._off_target(repaired, day) < self._off_target(plates, day)
        return repaired if len(repaired) >= len(plates) and nearer else plates

    def _off_target(self, plates: pl.DataFrame, day: int) -> float:
        today = plates.filter(day=day)
        energy, target = (today["energy"] + today["side_energy"]).sum(), self.problem.target_of(day)
        return abs(float(energy) / target - 1) if target else 0


def check_complete(problem: Problem, plates: pl.DataFrame, timed_out: bool) -> None:
    """Refuse a plan that is short of a quota, or that left a slot empty to keep within one."""
    counts = {quota: int(per_plate(plates, quota.counted).sum()) for quota in problem.quotas}
    short = [quota for quota, count in counts.items() if not quota.is_limit and count < quota.count]
    if not short and len(plates) == sum(map(len, problem.slots.values())):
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
    elif not (suited & problem.diners.eligible).any():
        cause = f"Of {suited.sum():,} such recipes, {problem.diners.obstacles(suited)}"
    else:
        timed = ['"weekday minutes"'] * (problem.query.weekday_minutes is not None)
        limits = ", ".join(["the open slots", *timed, *spent])
        cause = f"There is room for {counts[quota]}, given {limits}"
    raise PalateError(f'No plan fits "{quota.label}". {cause}.')
