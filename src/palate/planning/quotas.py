"""Limits on how many of a plan's dishes have a food, such as "at least 1 fish"."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from palate.food import restrictions
from palate.food.allergens import read_line
from palate.food.staples import SEASONING, staple_of
from palate.planning.query import PlanQuery
from palate.ranking.pipeline import Pipeline
from palate.ranking.query import Options, parse
from palate.scoring.arrays import Flags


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
