"""Filling a table's missing nutrients with estimates, and checking its labels against them."""

import gc
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import polars as pl

from palate.data.schema import ESTIMATED
from palate.food.nutrients import MACRONUTRIENTS, NUTRIENTS
from palate.food.nutrition.estimates import totals_of
from palate.scoring.arrays import Flags, Floats

FEWEST_LABELS, MOST_LABELS = 50, 2000
"""How many labelled recipes calibration needs, and how many it looks at."""
MOST_CORRECTION = 1.25
FAR_FACTOR, FAR_KCAL = 2, 100
"""A label is far from its estimate if their energies differ by both of these."""
_PARTS = {"sugar_g": "carbohydrate_g", "fiber_g": "carbohydrate_g", "saturated_fat_g": "fat_g"}
_AT = {name: at for at, name in enumerate(NUTRIENTS)}
_MACRONUTRIENTS = [_AT[name] for name in MACRONUTRIENTS]


class LabelCheck(NamedTuple):
    errors: Mapping[str, float]
    """For each nutrient that enough labels state, the estimates' median error, as a share."""
    far: Flags
    """For each recipe, whether its stated energy is far from the estimate."""


def estimated_flags(recipes: pl.DataFrame) -> Flags:
    """(recipes, nutrients)."""
    marks = pl.col(ESTIMATED).list.contains
    flags = recipes.select(marks(name).fill_null(False).alias(name) for name in NUTRIENTS)
    return flags.to_numpy()


def with_estimates(recipes: pl.DataFrame) -> pl.DataFrame:
    """With each gap filled where the lines allow it. Earlier estimates are made afresh."""
    recipes = without_estimates(recipes)
    stated, servings = _stated(recipes), _servings(recipes)
    gaps = np.isnan(stated)
    is_bare, wanted = np.asarray(gaps.all(axis=1)), np.asarray(gaps.any(axis=1))
    if not (wanted & recipes["ingredients"].is_not_null().to_numpy()).any():
        return recipes
    if is_bare.any():
        wanted[np.flatnonzero(~is_bare)[:MOST_LABELS]] = True
    estimates = _totals(recipes, wanted) / np.nan_to_num(servings, nan=1)[:, None]
    is_serving = _is_serving(recipes)
    corrections = _corrections(stated[is_serving], estimates[is_serving])
    found = np.where(
        is_bare[:, None], estimates * corrections, _beside(stated, estimates, is_serving)
    )
    filled = gaps & np.isfinite(found)
    values = np.where(filled, found.round(2), stated)
    marks = pl.concat_list(
        pl.when(pl.Series(filled[:, at])).then(pl.lit(name)) for name, at in _AT.items()
    )
    is_whole = pl.Series(np.asarray(filled.all(axis=1)))
    return recipes.with_columns(
        *(pl.Series(name, values[:, at], nan_to_null=True) for name, at in _AT.items()),
        pl.when(pl.Series(np.asarray(filled.any(axis=1))))
        .then(marks.list.drop_nulls())
        .alias(ESTIMATED),
        per_serving=pl.when(~is_whole)
        .then("per_serving")
        .when(pl.col("servings").is_null())
        .then(False),
    )


def without_estimates(recipes: pl.DataFrame) -> pl.DataFrame:
    """With only the nutrients that were stated."""
    if not recipes[ESTIMATED].count():
        return recipes
    flags = estimated_flags(recipes)
    return recipes.with_columns(
        *(recipes[name].set(pl.Series(flags[:, at]), None) for name, at in _AT.items()),
        recipes["per_serving"].set(pl.Series(np.asarray(flags.all(axis=1))), None),
        recipes[ESTIMATED].clear(len(recipes)),
    )


def check_labels(recipes: pl.DataFrame) -> LabelCheck:
    """Compare each label that is for one serving with the estimate from its lines."""
    stated = _stated(without_estimates(recipes))
    is_labelled = _is_serving(recipes) & ~np.isnan(stated).all(axis=1)
    estimates = _totals(recipes, is_labelled) / _servings(recipes)[:, None]
    errors = _medians(abs(_ratios(estimates * _corrections(stated, estimates), stated) - 1))
    low, high = np.sort([stated[:, 0], estimates[:, 0]], axis=0)
    return LabelCheck(
        {name: round(errors[at].item(), 3) for name, at in _AT.items() if errors[at] >= 0},
        (high > FAR_FACTOR * low) & (high > low + FAR_KCAL),
    )


def _stated(recipes: pl.DataFrame) -> Floats:
    return recipes.select(NUTRIENTS).to_numpy()


def _servings(recipes: pl.DataFrame) -> Floats:
    return recipes["servings"].to_numpy()


def _is_serving(recipes: pl.DataFrame) -> Flags:
    """Whether a label's amounts are for a known share of the lines."""
    return (recipes["per_serving"].fill_null(True) & recipes["servings"].is_not_null()).to_numpy()


def _totals(recipes: pl.DataFrame, wanted: Flags) -> Floats:
    """For each whole recipe. NaN where it is not wanted, or its lines give no estimate."""
    is_listed = recipes["ingredients"].is_not_null() & recipes["ingredients_complete"].fill_null(
        True
    )
    rows = np.flatnonzero(wanted & is_listed.to_numpy())
    totals = np.full((len(recipes), len(NUTRIENTS)), np.nan)
    lists = (lines for (lines,) in recipes.select("ingredients")[rows].iter_rows())
    with _collector_paused():
        totals[rows] = totals_of(lists)
    return totals


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Cached lines form no cycles, and searching them for some would take a fifth of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _ratios(above: Floats, below: Floats) -> Floats:
    return np.divide(above, np.where(below > 0, below, np.nan))


def _medians(values: Floats) -> Floats:
    """Of each column's known values, or NaN if there are too few."""
    known = (column[~np.isnan(column)] for column in values.T)
    return np.array([np.median(each) if len(each) >= FEWEST_LABELS else np.nan for each in known])


def _corrections(stated: Floats, estimates: Floats) -> Floats:
    """For each nutrient, the factor that makes the estimates as often too high as too low."""
    factors: Floats = np.nan_to_num(_medians(_ratios(stated, estimates)), nan=1)
    return factors.clip(1 / MOST_CORRECTION, MOST_CORRECTION)


def _beside(stated: Floats, estimates: Floats, is_serving: Flags) -> Floats:
    """Estimates in keeping with a partial label: scaled to it, and with parts within wholes."""
    scale = _ratios(stated[:, 0], estimates[:, 0])
    has = ~np.isnan(stated[:, _MACRONUTRIENTS])
    weights = (
        np.where(has, each[:, _MACRONUTRIENTS], 0).sum(axis=1) for each in (stated, estimates)
    )
    scale = np.where(np.isnan(scale), _ratios(*weights), scale)
    scale = np.where(np.isnan(scale) & is_serving, 1, scale)
    found: Floats = estimates * scale[:, None]
    # Energy follows from all three macronutrients, as `densities` works it out.
    found[has.all(axis=1), 0] = np.nan
    for part, whole in ((_AT[part], _AT[whole]) for part, whole in _PARTS.items()):
        share = _ratios(estimates[:, part], estimates[:, whole]).clip(max=1)
        of_whole = share * stated[:, whole]
        found[:, part] = np.where(np.isnan(of_whole), found[:, part], of_whole)
        found[:, whole] = np.where(
            stated[:, part] > found[:, whole], stated[:, part], found[:, whole]
        )
    room = (stated[:, _AT["carbohydrate_g"]] - stated[:, _AT["sugar_g"]]).clip(min=0)
    fibre = found[:, _AT["fiber_g"]]
    found[:, _AT["fiber_g"]] = np.where(room < fibre, room, fibre)
    return found
