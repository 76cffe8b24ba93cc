"""What a plan should not have too much of."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
import polars as pl

from palate.planning.brief import Brief
from palate.scoring.arrays import Flags, Ints

NEAR_CONTENT, NEAR_INGREDIENTS = 0.6, 0.5
"""Two recipes count as one from this cosine, if they also share over half of their ingredients.

The cosine alone will not do: it ignores terms that only one recipe has, which in a small
collection is most of them.
"""
MAINS_IN_14 = {"protein": 4, "starch": 4, "family": 4, "soup": 5}
"""Of fourteen lunches and dinners, the most that may share one of these."""
LIGHT_MEALS_IN_7 = 2
"""Of seven breakfasts or snacks, the most from one family of dishes."""
SIDES_IN_7, STARCHY_SIDES_IN_7 = 2, 4
"""In seven days, the most sides of one starch, and of all starches together."""


@dataclass(frozen=True, eq=False)
class Cap:
    """At most `most` of the dishes flagged `alike`."""

    label: str
    alike: Flags
    most: int


def caps_on(brief: Brief, dishes: pl.DataFrame) -> Iterator[Cap]:
    """The caps that these dishes, or offers, could break with different recipes."""
    recipes = dishes["recipe"].to_numpy()
    yield from (cap for cap in _on_kinds(brief, dishes) if len(set(recipes[cap.alike])) > 1)
    yield from _on_near_duplicates(brief, recipes)


def sharing(kinds: pl.Series, among: Flags) -> Iterator[tuple[str, Flags]]:
    """Each kind that occurs `among` some dishes, with those that are of it."""
    codes = kinds.rank("dense").fill_null(0).to_numpy() * among
    for code, first in zip(*np.unique(codes, return_index=True), strict=True):
        if code:
            yield kinds[int(first)], codes == code


def _on_kinds(brief: Brief, dishes: pl.DataFrame) -> Iterator[Cap]:
    kinds, side = brief.traits.kinds[dishes["recipe"]], dishes["side"].to_numpy()
    large = dishes["meal"].is_in(brief.large_meals).to_numpy() & ~side
    query, large_meals = brief.query, len(brief.large_meals)
    weeks = query.days / 7 * (1 - query.variety / 2)  # Full variety halves each cap.

    def each(kind: str, label: str, among: Flags, most: float) -> Iterator[Cap]:
        for name, alike in sharing(kinds[kind], among):
            yield Cap(label.format(name), alike, ceil(most * weeks))

    yield from each("dish", "{} dishes", np.ones_like(side), 1)
    for kind, most in MAINS_IN_14.items():
        yield from each(kind, "{} mains", large, most * large_meals / 2)
    light_meals = len(query.meals) - large_meals
    yield from each("family", "light meals of {}", ~large & ~side, LIGHT_MEALS_IN_7 * light_meals)
    yield from each("starch", "{} sides", side, SIDES_IN_7)
    starchy = side & kinds["starch"].is_not_null().to_numpy()
    yield Cap("starchy sides", starchy, ceil(STARCHY_SIDES_IN_7 * weeks))


def _on_near_duplicates(brief: Brief, recipes: Ints) -> Iterator[Cap]:
    """One cap for each recipe and the later ones like it; one for each pair could be too many."""
    distinct = np.unique(recipes)
    content = brief.catalogue.content.take(distinct)
    foods = list(map(set, brief.described(distinct, "ingredient_names").to_series().to_list()))
    for place, own in enumerate(foods):
        close = [
            distinct[other]
            for other in place + np.flatnonzero(content.cosines(place)[place:] >= NEAR_CONTENT)
            if len(own & foods[other]) > NEAR_INGREDIENTS * len(own | foods[other])
        ]
        if len(close) > 1:
            yield Cap(f"recipes like {brief.catalogue.title(close[0])}", np.isin(recipes, close), 1)
