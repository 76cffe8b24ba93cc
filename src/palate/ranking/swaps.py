"""Healthier recipes of the same kind, and what is better about them."""

from collections.abc import Iterator

import numpy as np

from palate.food.health import CRITERIA, LIMITS, Health
from palate.ranking.filters import Filter
from palate.ranking.likeness import Likeness
from palate.scoring.arrays import Flags

LEAST_IN_FAMILY = 0.25
LEAST_WITHOUT_FAMILY = 0.4
"""The content cosines that a swap needs, with and without a family of dishes in common."""
NOTABLE_CHANGE = 0.15
_BETTER = {"sugars": -1, "fat": -1, "saturated fat": -1, "sodium": -1, "fibre": 1}


def swap_filters(likeness: Likeness, recipe: int) -> list[Filter]:
    catalogue = likeness.catalogue
    cosines, health = catalogue.content.cosines(recipe), catalogue.health
    if family := likeness.families[recipe]:
        same_dish = likeness.dishes == likeness.dishes[recipe]
        same_kind = (likeness.families == family) & (same_dish | (cosines >= LEAST_IN_FAMILY))
    else:
        same_kind = cosines >= LEAST_WITHOUT_FAMILY
    courses = catalogue.recipes["course"]
    same_kind &= courses.eq_missing(courses[recipe]).to_numpy()
    return [Filter("same kind of dish", same_kind), Filter("healthier", _better(health, recipe))]


def _better(health: Health, recipe: int) -> Flags:
    """More points, and a gain that a cook would notice, with no limit passed much further."""
    # A point that the original could not earn, for want of a nutrient, is no improvement.
    more_points = (health.met & health.known[recipe]).sum(axis=1) > health.points[recipe]
    directions = np.array([_BETTER.get(criterion.name, 0) for criterion in CRITERIA])
    gains = (health.values - health.values[recipe]) * directions
    notable = NOTABLE_CHANGE * health.values[recipe]
    noticed = ((gains >= notable) & (gains > 0) & ~health.met[recipe]).any(axis=1)
    worse = ((gains < -notable) & ~health.met)[:, list(LIMITS)].any(axis=1)
    return more_points & noticed & ~worse


def improvements(health: Health, original: int, swap: int) -> str:
    """Such as "Per calorie: 40% less sodium, protein in range"."""
    return "Per calorie: " + ", ".join(_changes(health, original, swap))


def _changes(health: Health, original: int, swap: int) -> Iterator[str]:
    for at, criterion in enumerate(CRITERIA):
        before, after = health.values[[original, swap], at]
        if np.isnan(before + after) or health.met[original, at]:
            continue
        change = after / before - 1 if before else 0
        if change * _BETTER.get(criterion.name, 0) >= NOTABLE_CHANGE:
            name = "sugar" if criterion.name == "sugars" else criterion.name
            how = f"{abs(change):.0%} {'less' if change < 0 else 'more'}"
            yield f"{how} {name}" if change < 1 else f"{after / before:.1f} times the {name}"
        elif health.met[swap, at]:
            yield f"{criterion.name} in range"
