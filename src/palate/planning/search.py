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
        """Every dish of the plan, on its day. Each step leaves a plan, in case time runs out."""
        start, seconds = time.monotonic(), self.brief.query.seconds
        dishes = self._solve(picking, self.offers, self.pinned, start + PICKING_SHARE * seconds)
        dealt = self._solve(dealing, self._hand(dishes), self.pinned, start + seconds)
        if len(dealt) == len(dishes):
            dishes = dealt
        for day in self.slots:
            if self._off_target(dishes, day) > CALORIE_TOLERANCE:
                dishes = self._mended(dishes, day, start + seconds)
        return dishes

    def _hand(self, picked: pl.DataFrame) -> pl.DataFrame:
        """The offers of what was picked. A dish may move between the meals that it suits."""
        helping = ["recipe", "side", "servings"]
        unpinned = picked.join(self.pinned, on=["day", "meal"], how="anti", maintain_order="left")
        counts = unpinned.group_by(helping, maintain_order=True).len("copies")
        return self.offers.join(counts.with_row_index("helping"), on=helping, maintain_order="left")

    def _mended(self, dishes: pl.DataFrame, day: int, deadline: float) -> pl.DataFrame:
        """The dishes with one day picked afresh, if that brings it nearer to its calories."""
        if time.monotonic() >= deadline:
            self.timed_out = True
            return dishes
        settled = pl.concat([dishes.filter(pl.col("day") != day), self.pinned.filter(day=day)])
        mended = self._solve(picking, self.offers, settled, deadline)
        whole = (~mended["side"]).sum() >= (~dishes["side"]).sum()
        nearer = self._off_target(mended, day) < self._off_target(dishes, day)
        return mended if whole and nearer else dishes

    def _solve(
        self, rules: Rules, offers: pl.DataFrame, settled: pl.DataFrame, deadline: float
    ) -> pl.DataFrame:
        """The settled dishes, and offers for the other slots, which a pool's days take in turn."""
        pools = self._pools(settled, pooled=rules is picking)
        choices = pl.concat(self._choices(pools, offers, settled))
        solution = rules(self.brief, pools, choices).solve(deadline)
        self.timed_out |= solution.timed_out
        taken = choices[np.repeat(np.arange(len(choices)), solution.counts)]
        taken = taken.filter(pl.col("day").is_null())
        place = pl.when("side").then(pl.lit("side")).otherwise("meal")
        turns = taken.select("pool", turn=pl.int_range(pl.len()).over("pool", place))
        days = pl.Series([pools[pool].days[turn] for pool, turn in turns.rows()], dtype=pl.Int64)
        return pl.concat([settled, taken.with_columns(day=days).select(PLACED.names())])

    def _pools(self, settled: pl.DataFrame, pooled: bool) -> list[Pool]:
        taken, with_sides = set(settled["day", "meal"].rows()), settled.filter("side")["day"]
        alike = defaultdict(list)
        for day, meals in self.slots.items():
            open_meals = tuple(meal for meal in meals if (day, meal) not in taken)
            kind = (self.brief.query.minutes_on(day), day in with_sides) if pooled else day
            alike[open_meals, kind].append(day)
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

    def _off_target(self, dishes: pl.DataFrame, day: int) -> float:
        return abs(float(dishes.filter(day=day)["energy"].sum()) / self._target(day) - 1)

    def _target(self, day: int) -> float:
        return sum(self.brief.targets[meal] for meal in self.slots[day])
