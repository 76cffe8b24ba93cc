"""How many dishes of a plan may be alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np
import polars as pl

from palate.planning.problem import Problem
from palate.scoring.arrays import Flags, Ints

NEAR_CONTENT, NEAR_INGREDIENTS = 0.6, 0.5
"""Near-duplicates have at least this cosine, and share over half of their ingredients.

The cosine alone will not do: it ignores terms that only one recipe has, which in a small
collection is most of them.
"""
MAINS_IN_14 = {"protein": 4, "starch": 4, "family": 4, "soup": 5}
"""Of fourteen lunches and dinners, the most that may share one of these."""
MOST_ALIKE_DINNERS = 3
"""The same, of seven."""
LIGHT_MEALS_IN_7 = 2
"""Of seven breakfasts or snacks, the most from one family of dishes."""
SIDES_IN_7, STARCHY_SIDES_IN_7 = 2, 4
"""In seven days, the most sides of one dish or starch, and of all starches together."""


@dataclass(frozen=True, eq=False)
class Cap:
    """At most `most` of the dishes flagged `alike`."""

    label: str
    alike: Flags
    most: int


def caps_on(problem: Problem, dishes: pl.DataFrame) -> Iterator[Cap]:
    """The caps that these dishes, or candidates, could break with different recipes."""
    recipes = dishes["recipe"].to_numpy()
    yield from (cap for cap in _on_kinds(problem, dishes) if len(set(recipes[cap.alike])) > 1)
    yield from _on_near_duplicates(problem, recipes)


def sharing(kinds: pl.Series, among: Flags) -> Iterator[tuple[str, Flags]]:
    """Each kind that occurs `among` some dishes, with those that are of it."""
    codes = kinds.rank("dense").fill_null(0).to_numpy() * among
    for code, first in zip(*np.unique(codes, return_index=True), strict=True):
        if code:
            yield kinds[int(first)], codes == code


def _on_kinds(problem: Problem, dishes: pl.DataFrame) -> Iterator[Cap]:
    kinds, side = problem.features.kinds[dishes["recipe"]], dishes["side"].to_numpy()
    large = dishes["meal"].is_in(problem.large_meals).to_numpy() & ~side
    query, large_meals = problem.query, len(problem.large_meals)
    weeks = query.days / 7 * (1 - query.variety / 2)  # Full variety halves each cap.

    def each(kind: str, label: str, among: Flags, most: float) -> Iterator[Cap]:
        for name, alike in sharing(kinds[kind], among):
            yield Cap(label.format(name), alike, ceil(most * weeks))

    yield from each("dish", "{} dishes", ~side, 1)
    yield from each("dish", "sides of {}", side, SIDES_IN_7)
    for kind, most in MAINS_IN_14.items():
        yield from each(kind, "{} mains", large, max(most * large_meals / 2, MOST_ALIKE_DINNERS))
    light_meals = len(query.meals) - large_meals
    yield from each("family", "light meals of {}", ~large & ~side, LIGHT_MEALS_IN_7 * light_meals)
    yield from each("starch", "{} sides", side, SIDES_IN_7)
    starchy = side & kinds["starch"].is_not_null().to_numpy()
    yield Cap("starchy sides", starchy, ceil(STARCHY_SIDES_IN_7 * weeks))


def _on_near_duplicates(problem: Problem, recipes: Ints) -> Iterator[Cap]:
    """One cap for each recipe and the later ones like it; one for each pair could be too many."""
    distinct = np.unique(recipes)
    content = problem.catalogue.content.take(distinct)
    foods = list(map(set, problem.described(distinct, "ingredient_names").to_series().to_list()))
    for index, own in enumerate(foods):
        close = [
            distinct[other]
            for other in index + np.flatnonzero(content.cosines(index)[index:] >= NEAR_CONTENT)
            if len(own & foods[other]) > NEAR_INGREDIENTS * len(own | foods[other])
        ]
        if len(close) > 1:
            yield Cap(
                f"recipes like {problem.catalogue.title(close[0])}", np.isin(recipes, close), 1
            )
