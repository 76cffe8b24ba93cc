"""Which recipes are of one kind: versions of one recipe, one dish, or one group of courses."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from palate.ranking.traits import Traits
from palate.scoring.arrays import Csr, Flags, Floats, Ints, distinct, pair_keys
from palate.trained.catalogue import Catalogue

COURSE_GROUPS = {"bread": 1, "breakfast": 1, "dessert": 2, "drink": 3}
"""Group 0 is all that is savoury or unknown."""
AFFINITIES = np.array(
    [
        [1.0, 0.6, 0.3, 0.5],
        [0.6, 1.0, 0.8, 0.5],
        [0.3, 0.8, 1.0, 0.7],
        [0.5, 0.5, 0.7, 1.0],
    ],
    np.float32,
)
"""How much of a resemblance counts between two groups: a masala brownie is no curry."""
GENERIC_COUNT, GENERIC_SHARE = 15, 0.01
"""A title that more recipes have than both of these, as "Soup 7" might, names no one recipe."""
PRIOR_LIKES = 5
"""A user's shares of the groups start from everyone's, with the weight of this many likes."""


@dataclass(frozen=True, eq=False)
class Kinds:
    """Each array has an entry for each recipe."""

    catalogue: Catalogue
    traits: Traits

    @cached_property
    def versions(self) -> Ints:
        """A number shared by the recipes with the same two heaviest words in their titles."""
        words = np.where(self.traits.are("word")[self.traits.terms], self.traits.terms + 1, 0)
        first_two = np.argsort(words == 0, kind="stable")[:, :2]
        labels = pair_keys(*np.take_along_axis(words, first_two, axis=1).T)
        titles = distinct(labels)[1]
        is_generic = np.bincount(titles)[titles] > max(GENERIC_COUNT, GENERIC_SHARE * len(titles))
        return np.where((labels == 0) | is_generic, len(titles) + np.arange(len(titles)), titles)

    @cached_property
    def groups(self) -> Ints:
        is_frosting = pl.col("family") == "topping"
        course = pl.when(is_frosting).then(pl.lit("dessert")).otherwise("course")
        groups = self.catalogue.recipes.select(course.replace_strict(COURSE_GROUPS, default=0))
        return groups.to_series().to_numpy()

    @cached_property
    def condiments(self) -> Flags:
        return self.catalogue.recipes["course"].eq_missing("condiment").to_numpy()

    def affinities(self, recipes: Ints, others: Ints) -> Floats:
        """(recipes, others)."""
        return AFFINITIES[self.groups[recipes]][:, self.groups[others]]

    def course_fits(self, likes: Csr) -> Floats:
        """(rows, groups): each group's highest affinity with any of a row's likes."""
        fits: Floats = (
            (_counts(likes, self.groups, len(AFFINITIES)) > 0)[:, :, None] * AFFINITIES
        ).max(axis=1)
        return fits

    def course_shares(self, likes: Csr) -> Floats:
        """(rows, groups): each group's share of a row's likes."""
        return (_counts(likes, self.groups, len(AFFINITIES)) + self._prior) / (
            likes.sizes[:, None] + PRIOR_LIKES
        )

    def dish_counts(self, likes: Csr) -> Ints:
        """(rows, dishes), in the numbers of `Catalogue.numbered`."""
        return _counts(likes, self.catalogue.numbered("dish"), self._dish_count)

    @cached_property
    def _dish_count(self) -> int:
        return int(self.catalogue.numbered("dish").max()) + 1

    @cached_property
    def _prior(self) -> Floats:
        totals = np.bincount(self.groups, self.catalogue.smoothed_likes, len(AFFINITIES))
        prior: Floats = PRIOR_LIKES * totals / totals.sum()
        return prior


def _counts(likes: Csr, labels: Ints, count: int) -> Ints:
    """(rows, count): how many of each row's likes have each label."""
    cells = likes.owners * count + labels[likes.items]
    return np.bincount(cells, minlength=len(likes) * count).reshape(-1, count)
