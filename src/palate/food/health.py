"""The WHO health score, and the UK red traffic-light labels that need no serving weight."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from palate.food.nutrients import NUTRIENTS, densities
from palate.scoring.arrays import Flags, Floats, Ints

HEALTHY_POINTS = 3
"""A recipe with at least this many points counts as healthy."""
EXCESS_WEIGHT = 0.5
"""The points that `net_points` subtracts for each doubling of a nutrient past its limit."""
MOST_DOUBLINGS = 3
HALF_POINT_DOUBLINGS = 2
"""The doublings for which `Health.grades` subtracts half a point."""


@dataclass(frozen=True)
class Criterion:
    """One WHO nutrient goal. A range includes its ends; a single upper or lower limit is strict."""

    name: str
    nutrient: str
    unit: str
    low: float | None = None
    high: float | None = None

    def met_by(self, values: Floats) -> Flags:
        if self.low is None:
            return np.less(values, self.high or np.inf)
        if self.high is None:
            return values > self.low
        return (values >= self.low) & (values <= self.high)

    @property
    def goal(self) -> str:
        if self.low is None:
            return f"under {self.high:g}{self.unit}"
        if self.high is None:
            return f"over {self.low:g}{self.unit}"
        return f"{self.low:g}-{self.high:g}{self.unit}"


CRITERIA = (
    Criterion("protein", "protein_g", "% of energy", 10, 15),
    Criterion("carbohydrate", "carbohydrate_g", "% of energy", 55, 75),
    Criterion("sugars", "sugar_g", "% of energy", high=10),
    Criterion("fat", "fat_g", "% of energy", 15, 30),
    Criterion("saturated fat", "saturated_fat_g", "% of energy", high=10),
    Criterion("fibre", "fiber_g", " g/MJ", low=3),
    Criterion("sodium", "sodium_mg", " g/MJ", high=0.2),
)
LIMITS = {at: c.high for at, c in enumerate(CRITERIA) if c.low is None and c.high is not None}
"""The upper limits, as indices into `CRITERIA`: sugars, saturated fat and sodium."""

RED_LIGHTS = {
    "fat": ("fat_g", 21),
    "saturated fat": ("saturated_fat_g", 6),
    "sugars": ("sugar_g", 27),
    "salt": ("sodium_mg", 1800 / 2.5),
}
"""A serving with more than this is red on a UK label, whatever it weighs."""
LEAST_OF_ESTIMATE = 0.5
MOST_OF_ESTIMATE = dict.fromkeys(NUTRIENTS, 1.6) | {"calories": 1.4, "fiber_g": 2.2}
"""About nine in ten labels on the web are above the least, and as many below the most."""
SEASONING_MG = 400
"""The sodium that a serving may gain from salt that the recipe does not measure."""
DRINK_SHARE = 0.5
"""A drink's limits over those of a food."""


@dataclass(frozen=True)
class Verdict:
    """How one recipe fares on one criterion."""

    criterion: str
    status: Literal["met", "missed", "unknown"]
    value: float | None
    unit: str
    low: float | None
    high: float | None
    goal: str
    estimated: bool = False
    """Whether the value rests on an estimate from the ingredient lines."""


@dataclass(frozen=True, eq=False)
class Health:
    """The health of several recipes. Arrays are (recipes, criteria) or (recipes,)."""

    amounts: Floats
    """(recipes, nutrients), with NaN for unknown."""
    per_serving: Flags | bool = True
    """False where the amounts are for a whole dish, or for no stated amount of it."""
    is_drink: Flags | bool = False
    estimated: Flags | bool = False
    """(recipes, nutrients): which amounts are estimates."""

    def bounds(self, nutrient: str) -> tuple[Floats, Floats]:
        """The least and the most that each recipe is likely to have, given any estimate's error."""
        at = NUTRIENTS.index(nutrient)
        amounts, is_estimate = self.amounts[:, at], self._is_estimate[:, at]
        least = np.where(is_estimate, LEAST_OF_ESTIMATE, 1) * amounts
        return least, np.where(is_estimate, MOST_OF_ESTIMATE[nutrient], 1) * amounts

    @cached_property
    def _is_estimate(self) -> Flags:
        return np.broadcast_to(self.estimated, self.amounts.shape)

    @cached_property
    def values(self) -> Floats:
        return densities(self.amounts)[:, [NUTRIENTS.index(c.nutrient) for c in CRITERIA]]

    @cached_property
    def known(self) -> Flags:
        return ~np.isnan(self.values)

    @cached_property
    def anything_known(self) -> bool:
        return bool(self.known.any())

    @cached_property
    def met(self) -> Flags:
        return np.column_stack([c.met_by(v) for c, v in zip(CRITERIA, self.values.T, strict=True)])

    @cached_property
    def points(self) -> Floats:
        """One for each criterion met; NaN where none is known."""
        return np.where(self.known.any(axis=1), self.met.sum(axis=1), np.nan)

    @cached_property
    def energy_estimated(self) -> Flags:
        estimated: Flags = self.known.any(axis=1) & ~(self.amounts[:, 0] > 0)
        return estimated

    @cached_property
    def red(self) -> Flags:
        """(recipes, red lights): whether a serving exceeds each limit in `RED_LIGHTS`."""
        amounts = self.amounts / np.where(self.is_drink, DRINK_SHARE, 1).reshape(-1, 1)
        over = [amounts[:, NUTRIENTS.index(name)] > most for name, most in RED_LIGHTS.values()]
        return np.column_stack([light & self.per_serving for light in over])

    @cached_property
    def net_points(self) -> Floats:
        """WHO points, minus a penalty for how far the limits are exceeded."""
        return self._expected_points - EXCESS_WEIGHT * self._doublings

    @cached_property
    def grades(self) -> Floats:
        """WHO points, less a fraction of one for exceeding limits. They average 0.

        Unlike `net_points`, they never put a recipe above one with more points.
        """
        grades = self._expected_points - self._doublings / (self._doublings + HALF_POINT_DOUBLINGS)
        centred: Floats = grades - grades.mean()
        return centred

    @cached_property
    def _expected_points(self) -> Floats:
        return _sum_with_averages(self.met, self.known)

    @cached_property
    def _doublings(self) -> Floats:
        """How many times over the limits have been doubled, in all."""
        ratios = self.values[:, list(LIMITS)] / list(LIMITS.values())
        doublings = np.log2(ratios.clip(1, 2**MOST_DOUBLINGS))
        return _sum_with_averages(doublings, self.known[:, list(LIMITS)])

    def verdicts(self, recipe: int) -> tuple[Verdict, ...]:
        is_estimate = self._is_estimate[recipe]
        rows = zip(CRITERIA, self.values[recipe], self.known[recipe], self.met[recipe], strict=True)
        return tuple(
            Verdict(
                criterion.name,
                "met" if met else "missed" if known else "unknown",
                float(value) if known else None,
                criterion.unit.strip(),
                criterion.low,
                criterion.high,
                criterion.goal,
                bool(known and is_estimate[[0, NUTRIENTS.index(criterion.nutrient)]].any()),
            )
            for criterion, value, known, met in rows
        )


def _sum_with_averages(values: Floats | Flags, known: Flags) -> Floats:
    """Each row's sum. An unknown value counts at its column's average."""
    counts: Ints = np.maximum(known.sum(axis=0), 1)
    averages = np.where(known, values, 0).sum(axis=0) / counts
    sums: Floats = np.where(known, values, averages).sum(axis=1)
    return sums
