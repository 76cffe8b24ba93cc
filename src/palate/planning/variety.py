"""What a plan should not have too much of."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
import polars as pl

from palate.planning.brief import Brief
from palate.scoring.arrays import Flags, Ints

NEAR_DUPLICATE = 0.6
"""The cosine of two recipes' content from which they count as one."""
SHARE_OF_MAINS = {"protein": 0.28, "starch": 0.28, "family": 0.28}
"""The most lunches and dinners that one kind may take: four in a week, or two at full variety."""
SHARE_OF_DAYS = 0.28
"""Likewise for the sides of one starch: two in a week."""
SHARE_OF_BREAKFASTS, SHARE_OF_SOUPS = 0.42, 0.35


@dataclass(frozen=True, eq=False)
class Cap:
    """At most `most` of the dishes flagged `alike`."""

    label: str
    alike: Flags
    most: int


def caps_on(brief: Brief, dishes: pl.DataFrame) -> Iterator[Cap]:
    """The caps that these dishes, or offers, could break with different recipes."""
    query, recipes = brief.query, dishes["recipe"].to_numpy()
    kinds = brief.traits.kinds[recipes]
    side = dishes["side"].to_numpy()
    large = dishes["meal"].is_in(brief.large_meals).to_numpy() & ~side
    small = ~large & ~side
    small_meals = len(query.meals) - len(brief.large_meals)

    def most(share: float, slots: int) -> int:
        return ceil(share * (1 - query.variety / 2) * slots * query.days)

    rules = [
        ("dish", "{} dishes", large | side | small, ceil(query.days / 7)),
        *(
            (kind, "{} mains", large, most(share, len(brief.large_meals)))
            for kind, share in SHARE_OF_MAINS.items()
        ),
        ("family", "light meals of {}", small, most(SHARE_OF_BREAKFASTS, small_meals)),
        ("soup", "{}s", large, most(SHARE_OF_SOUPS, len(brief.large_meals))),
        ("starch", "{} sides", side, most(SHARE_OF_DAYS, 1)),
    ]
    for kind, label, among, limit in rules:
        for name, alike in sharing(kinds[kind], among):
            if len(set(recipes[alike])) > 1:
                yield Cap(label.format(name), alike, limit)
    for first, second in _near_duplicates(brief, np.unique(recipes)):
        label = f"recipes like {brief.catalogue.title(first)}"
        yield Cap(label, (recipes == first) | (recipes == second), 1)


def sharing(kinds: pl.Series, among: Flags) -> Iterator[tuple[str, Flags]]:
    """Each kind that occurs `among` some dishes, with those that are of it."""
    codes = kinds.rank("dense").fill_null(0).to_numpy() * among
    for code, first in zip(*np.unique(codes, return_index=True), strict=True):
        if code:
            yield kinds[int(first)], codes == code


def _near_duplicates(brief: Brief, recipes: Ints) -> Iterator[tuple[int, int]]:
    content = brief.catalogue.content.take(recipes)
    for place, recipe in enumerate(recipes):
        close = content.cosines(place)[:place] >= NEAR_DUPLICATE
        yield from ((int(other), int(recipe)) for other in recipes[:place][close])
