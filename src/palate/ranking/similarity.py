"""How similar two recipes are, and healthier swaps among similar ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.food.health import CRITERIA, LIMITS, Health
from palate.ranking.eligibility import Filter
from palate.scoring.arrays import Flags, Floats
from palate.trained.catalogue import Catalogue

TASTE_SHARE = 0.15
"""The learned vectors' share of a similarity. TF-IDF of the content has the rest."""
LEAST_IN_FAMILY = 0.25
LEAST_WITHOUT_FAMILY = 0.4
"""The content cosines that a swap needs, with and without a family of dishes in common."""
NOTABLE_CHANGE = 0.15
_BETTER = {"sugars": -1, "fat": -1, "saturated fat": -1, "sodium": -1, "fibre": 1}


@dataclass(frozen=True, eq=False)
class Similarity:
    catalogue: Catalogue
    vectors: Floats

    def to(self, recipe: int) -> Floats:
        """Every recipe's similarity to one, from about 0 to 1."""
        content = self.catalogue.content
        by_taste = self.vectors @ self.vectors[recipe] / (self.norms * self.norms[recipe])
        share = TASTE_SHARE if content.rows.sizes[recipe] else 1
        similarity: Floats = share * by_taste + (1 - share) * content.cosines(recipe)
        return similarity

    @cached_property
    def norms(self) -> Floats:
        norms: Floats = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        return np.where(norms > 0, norms, np.float32(1))


def swap_filters(catalogue: Catalogue, recipe: int) -> list[Filter]:
    cosines, health = catalogue.content.cosines(recipe), catalogue.health
    dishes, families = catalogue.numbered("dish"), catalogue.numbered("family")
    if family := families[recipe]:
        same_dish = dishes == dishes[recipe]
        same_kind = (families == family) & (same_dish | (cosines >= LEAST_IN_FAMILY))
    else:
        same_kind = cosines >= LEAST_WITHOUT_FAMILY
    courses = catalogue.recipes["course"]
    same_kind &= courses.eq_missing(courses[recipe]).to_numpy()
    return [Filter("same kind of dish", same_kind), Filter("healthier", _better(health, recipe))]


def _better(health: Health, recipe: int) -> Flags:
    """More points, also net of excess, and a gain that a cook would notice."""
    # A point that the original could not earn, for want of a nutrient, is no improvement.
    more_points = (health.met & health.known[recipe]).sum(axis=1) > health.points[recipe]
    directions = np.array([_BETTER.get(criterion.name, 0) for criterion in CRITERIA])
    gains = (health.values - health.values[recipe]) * directions
    notable = NOTABLE_CHANGE * health.values[recipe]
    noticed = ((gains >= notable) & (gains > 0) & ~health.met[recipe]).any(axis=1)
    return more_points & noticed & (health.net_points > health.net_points[recipe])


def improvements(health: Health, original: int, swap: int) -> str:
    """Such as "Per calorie: 40% less sodium, protein in range, but 20% more sugar"."""
    gains, losses = [], []
    for at, criterion in enumerate(CRITERIA):
        before, after = health.values[[original, swap], at]
        was_met, is_met = health.met[[original, swap], at]
        gain = (after / before - 1) * _BETTER.get(criterion.name, 0) if before else 0
        name = "sugar" if criterion.name == "sugars" else criterion.name
        if gain >= NOTABLE_CHANGE and not was_met:
            gains.append(_change(name, before, after))
        elif is_met and not was_met and health.known[original, at]:
            gains.append(f"{name} in range")
        elif gain <= -NOTABLE_CHANGE and not is_met and at in LIMITS:
            losses.append(_change(name, before, after))
    return f"Per calorie: {', '.join(gains)}" + (f", but {' and '.join(losses)}" if losses else "")


def _change(name: str, before: float, after: float) -> str:
    if after >= 2 * before:
        return f"{after / before:.1f} times the {name}"
    return f"{abs(after / before - 1):.0%} {'less' if after < before else 'more'} {name}"
