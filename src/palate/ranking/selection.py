"""A query's filters, taken together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.food.restrictions import Restriction
from palate.ranking.catalogue import Catalogue
from palate.ranking.filters import Filter
from palate.ranking.query import Options
from palate.scoring.arrays import Flags


@dataclass(frozen=True, eq=False)
class Selection:
    catalogue: Catalogue
    options: Options
    filters: Sequence[Filter]

    @cached_property
    def eligible(self) -> Flags | None:
        """None if there is no filter."""
        if not self.filters:
            return None
        flags: Flags = np.logical_and.reduce([each.passes for each in self.filters])
        return flags

    @cached_property
    def restrictions(self) -> list[Restriction]:
        """Each food that the filters avoid."""
        return list(dict.fromkeys(each.restriction for each in self.filters if each.restriction))

    @property
    def avoided(self) -> tuple[str, ...]:
        return (*(each.name for each in self.restrictions), *self.options.diet)
