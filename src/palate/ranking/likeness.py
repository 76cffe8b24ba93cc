"""How alike two recipes are, and spreading a list over recipes that are not."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.ranking.catalogue import Catalogue
from palate.scoring.arrays import Floats, Ints

TASTE_SHARE = 0.15
"""Beside content, the share of likeness that comes from being liked by the same people."""
SAME_DISH, SAME_FAMILY = 0.8, 0.45
"""For variety, two recipes of one dish, or of one family of dishes, are at least this alike."""
VARIETY_STRENGTH = 6.0
"""In the dial's units of taste, what a duplicate costs at full variety."""


@dataclass(frozen=True, eq=False)
class Likeness:
    catalogue: Catalogue
    vectors: Floats

    @cached_property
    def dishes(self) -> Ints:
        """A number for each recipe's dish; 0 for none."""
        return self._numbered("dish")

    @cached_property
    def families(self) -> Ints:
        return self._numbered("family")

    def to(self, recipe: int) -> Floats:
        """Every recipe's likeness to one, from about 0 to 1."""
        content = self.catalogue.content
        by_taste = self.vectors @ self.vectors[recipe] / (self._norms * self._norms[recipe])
        share = TASTE_SHARE if content.rows.sizes[recipe] else 1
        likeness: Floats = share * by_taste + (1 - share) * content.cosines(recipe)
        return likeness

    def varied(self, pool: Ints, utilities: Floats, variety: float, k: int) -> Ints:
        """k places of one user's pool, each the best after a charge for resembling earlier ones."""
        pool = np.maximum(pool, 0)  # An empty place has a utility of −∞, so comes last anyway.
        content = self.catalogue.content.take(pool)
        described = content.rows.sizes > 0
        directions = self.vectors[pool] / self._norms[pool, None]
        kinds = ((self.dishes[pool], SAME_DISH), (self.families[pool], SAME_FAMILY))
        nearest, taken = np.zeros(len(pool)), np.zeros(len(pool), bool)
        chosen = np.empty(min(k, len(pool)), int)
        for turn in range(len(chosen)):
            open_places = np.flatnonzero(~taken)
            worth = utilities - variety * VARIETY_STRENGTH * nearest**2
            chosen[turn] = place = open_places[worth[open_places].argmax()]
            taken[place] = True
            alike = content.cosines(place) if described[place] else directions @ directions[place]
            nearest = np.maximum(nearest, alike)
            for kind, floor in kinds:
                nearest = np.maximum(nearest, floor * ((kind == kind[place]) & (kind > 0)))
        return chosen

    @cached_property
    def _norms(self) -> Floats:
        norms: Floats = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors))
        return np.where(norms > 0, norms, np.float32(1))

    def _numbered(self, column: str) -> Ints:
        return self.catalogue.recipes[column].rank("dense").fill_null(0).to_numpy()
