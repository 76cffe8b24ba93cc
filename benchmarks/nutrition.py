"""Estimated nutrients against the labels of a recipes table.

    python benchmarks/nutrition.py RECIPES

A recipe counts if it states its energy and servings. One that gets no estimate counts as a miss
in "within 20%", and is left out of the rest.
"""

import sys
import time

import numpy as np
import polars as pl

import palate
from palate.food.health import Health
from palate.food.nutrients import NUTRIENTS


def main(path: str) -> None:
    recipes = palate.read(path, estimate=False).recipes
    recipes = recipes.drop_nulls(["calories", "servings", "ingredients"]).filter(
        pl.col("calories") > 0
    )
    rows = recipes.select("ingredients", "servings").rows()
    start = time.perf_counter()
    palate.read(path)
    seconds = time.perf_counter() - start
    found = [palate.estimate_nutrition(lines, servings) for lines, servings in rows]

    stated = recipes.select(NUTRIENTS).to_numpy().astype(float)
    estimated = np.array(
        [[*each.values()] if each else [np.nan] * len(NUTRIENTS) for each in found]
    )
    known = ~np.isnan(estimated[:, 0])
    errors = abs(estimated - stated) / np.where(stated > 0, stated, np.nan)
    print(f"{len(rows):,} recipes, {known.mean():.1%} estimated; reading takes {seconds:.1f} s")
    for name, column in zip(NUTRIENTS, errors.T, strict=True):
        if not np.isnan(column).all():
            print(f"{name:16} median error {np.nanmedian(column):.1%}")
    print(f"Energy within 20%: {(errors[:, 0] <= 0.2).mean():.1%}")
    # Only the criteria that the label has are compared.
    masked = np.where(np.isnan(stated), np.nan, estimated)
    gap = abs(Health(masked[known]).points - Health(stated[known]).points)
    print(f"WHO points within one: {(gap <= 1).mean():.1%}")


if __name__ == "__main__":
    main(sys.argv[1])
