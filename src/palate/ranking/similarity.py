"""How similar two recipes are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.scoring.arrays import Floats
from palate.trained.catalogue import Catalogue

TASTE_SHARE = 0.15
"""The learned vectors' share of a similarity. TF-IDF of the content has the rest."""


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
