"""Meals that are settled before planning starts."""

import numpy as np
import polars as pl

from palate.errors import PalateError
from palate.planning.brief import Brief
from palate.planning.offers import OFFER, portioned, served
from palate.planning.query import Pin

PLACED = pl.Schema({**OFFER, "day": pl.Int64()})
"""An offer on its day."""


def pinned_dishes(brief: Brief) -> pl.DataFrame:
    """A pin may be of any course, and overrides `exclude`. No other filter gives way to it."""
    parts = [pl.DataFrame(schema=PLACED)]
    for pin in brief.query.pins:
        parts.append(_dish(brief, pin, pin.recipe, False, pin.servings))
        if pin.side is not None:
            parts.append(_dish(brief, pin, pin.side, True, pin.side_servings))
    dishes = pl.concat(parts)
    for quota in brief.quotas:
        count = quota.counted[dishes["recipe"].to_numpy()].sum()
        if quota.is_limit and count > quota.count:
            raise PalateError(f'No plan fits: "{quota.label}", but the pins have {count}.')
    return dishes


def _dish(brief: Brief, pin: Pin, name: str, side: bool, servings: float | None) -> pl.DataFrame:
    recipes = brief.catalogue.find([name])
    _check(brief, pin, int(recipes[0]))
    if servings is None:
        distance = (pl.col("energy") - brief.targets[pin.meal]).abs()
        servings = portioned(brief, recipes, pin.meal, side).sort(distance)["servings"][0]
    offer = served(brief, recipes, pin.meal, side, np.array([servings]))
    return offer.with_columns(day=pl.lit(pin.day, pl.Int64))


def _check(brief: Brief, pin: Pin, recipe: int) -> None:
    filters = brief.household.selection.filters
    broken = [each.label for each in filters if not each.passes[recipe] and each.label != "exclude"]
    if not brief.in_time(pin.day)[recipe]:
        broken.append(f"weekday minutes {brief.query.weekday_minutes:g}")
    if broken:
        raise PalateError(
            f"{brief.catalogue.title(recipe)} is pinned for {pin.meal} on day {pin.day}, but "
            f'"{broken[0]}" rules it out. Drop one or the other.'
        )
