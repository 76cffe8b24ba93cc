"""Choosing a plan's dishes: pick them for pooled days, deal them out, and mend what is off."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from palate.planning.brief import Brief
from palate.planning.meals import CALORIE_TOLERANCE
from palate.planning.pins import PLACED
from palate.planning.programme import Programme
from palate.planning.rules import Pool, dealing, picking

Rules = Callable[[Brief, list[Pool], pl.DataFrame], Programme]

PICKING_SHARE = 0.7
"""Of the time limit, so that some is always left for dealing."""


@dataclass(eq=False)
class Search:
    brief: Brief
    offers: pl.DataFrame
    pinned: pl.DataFrame
    slots: dict[int, tuple[str, ...]]
    """Each day's meals, less those that nothing can fill."""
    timed_out: bool = False

    def run(self) -> pl.DataFrame:
        """Every dish of the plan, on its day."""
        start, seconds = time.monotonic(), self.brief.query.seconds
        picked = self._solve(picking, self.offers, self.pinned, start + PICKING_SHARE * seconds)
        dishes = self._solve(dealing, self._hand(picked), self.pinned, start + seconds)
        for day in self._days_off_target(dishes):
            settled = pl.concat([dishes.filter(pl.col("day") != day), self.pinned.filter(day=day)])
            mended = self._solve(picking, self.offers, settled, start + seconds)
            if self.timed_out:
                break
            dishes = mended
        return dishes

    def _solve(
        self, rules: Rules, offers: pl.DataFrame, settled: pl.DataFrame, deadline: float
    ) -> pl.DataFrame:
        """The settled dishes, and offers for the other slots. A pool's are all on its first day."""
        pools = self._pools(settled, pooled=rules is picking)
        choices = pl.concat(self._choices(pools, offers, settled))
        solution = rules(self.brief, pools, choices).solve(deadline)
        self.timed_out |= solution.timed_out
        first_days = pl.Series([pool.days[0] for pool in pools]).gather(choices["pool"])
        placed = choices.with_columns(pl.col("day").fill_null(first_days)).select(PLACED.names())
        return placed[np.repeat(np.arange(len(placed)), solution.counts)]

    def _hand(self, picked: pl.DataFrame) -> pl.DataFrame:
        """The offers of what was picked. A dish may move between the meals that it suits."""
        helping = ["recipe", "side", "servings"]
        unpinned = picked.join(self.pinned, on=["day", "meal"], how="anti", maintain_order="left")
        counts = unpinned.group_by(helping, maintain_order=True).len("copies")
        return self.offers.join(counts.with_row_index("helping"), on=helping, maintain_order="left")

    def _pools(self, settled: pl.DataFrame, pooled: bool) -> list[Pool]:
        taken = set(settled["day", "meal"].rows())
        alike = defaultdict(list)
        for day, meals in self.slots.items():
            open_meals = tuple(meal for meal in meals if (day, meal) not in taken)
            alike[open_meals, self.brief.query.minutes_on(day) if pooled else day].append(day)
        return [
            Pool(tuple(days), open_meals, sum(map(self._target, days)))
            for (open_meals, _), days in alike.items()
        ]

    def _choices(
        self, pools: list[Pool], offers: pl.DataFrame, settled: pl.DataFrame
    ) -> Iterator[pl.DataFrame]:
        for number, pool in enumerate(pools):
            timely = self.brief.in_time(pool.days[0])[offers["recipe"].to_numpy()]
            possible = offers.filter(timely, pl.col("meal").is_in(pool.open_meals))
            own = settled.filter(pl.col("day").is_in(pool.days))
            yield pl.concat([own, possible], how="diagonal").with_columns(pool=number)

    def _days_off_target(self, dishes: pl.DataFrame) -> list[int]:
        off = {
            day: abs(dishes.filter(day=day)["energy"].sum() / self._target(day) - 1)
            for day in self.slots
        }
        return [day for day, share in off.items() if share > CALORIE_TOLERANCE]

    def _target(self, day: int) -> float:
        return sum(self.brief.targets[meal] for meal in self.slots[day])
