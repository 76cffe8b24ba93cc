"""How much of a recipe to cook, and how much of that is one person's portion.

A recipe is cooked in a multiple of its yield that a cook would use, and the portions follow from
sharing that out. They stay near the recipe's own serving, however many calories that leaves.
"""

import numpy as np
import polars as pl

from palate.scoring.arrays import Floats

HALVES_UP_TO = 3
"""Batches go by halves up to this, and then by whole recipes."""
FEW_SERVINGS = 2
"""For less than this, a quarter of a recipe will do."""
SLACK = 0.02
"""The share by which a batch may fall short, as portions are rounded to hundredths."""
STEPS = 5

HALF_BATCH_PENALTY, QUARTER_BATCH_PENALTY, LARGE_BATCH_PENALTY = 0.1, 0.3, 0.3
PORTION_PENALTY = 0.8
"""For each serving more or less than the recipe's own."""
SPARE_PENALTY, MOST_SPARE_PENALTY = 2, 4
"""For each meal's worth that is cooked and not planned."""
USUAL_YIELD, SHORT_PENALTY = 4, 8
"""A recipe with no yield is made as written, and each serving past the usual may not be there."""


def batch_for(servings: Floats, yields: Floats) -> Floats:
    """The smallest sensible multiple of each yield that gives these servings. 1 if it has none."""
    exact = servings / yields * (1 - SLACK)
    batch = np.where(exact > HALVES_UP_TO, np.ceil(exact), np.ceil(2 * exact) / 2)
    batch = np.where((exact <= 0.25) & (servings < FEW_SERVINGS), 0.25, batch)
    return np.nan_to_num(batch, nan=1)


def portion_options(yields: Floats, least: Floats, most: Floats, helpings: float) -> pl.DataFrame:
    """The ways to give `helpings` portions of each recipe, each of `least` to `most` servings.

    A row has its recipe's `index` in the arrays, `servings`, `batch` and a `penalty`.
    """
    usual = np.clip(1, least, most)[:, None]
    wished = np.hstack([usual, np.linspace(least, most, STEPS - 1, axis=1)])  # (recipes, steps)
    batch = batch_for(wished * helpings, yields[:, None])
    shared_out = batch * yields[:, None] / helpings
    # A batch that is too large to share out gives the wished portion, and the rest is spare.
    servings = np.where(shared_out <= most[:, None], shared_out, wished.round(2) // 0.25 / 4)
    servings = servings.clip(min=least[:, None])
    spare = np.nan_to_num(shared_out - servings).clip(min=0)
    penalty = (
        HALF_BATCH_PENALTY * (batch % 1 > 0)
        + QUARTER_BATCH_PENALTY * (batch < 0.5)
        + LARGE_BATCH_PENALTY * np.log2(batch).clip(min=0)
        + PORTION_PENALTY * abs(servings - usual)
        + np.minimum(SPARE_PENALTY * spare, MOST_SPARE_PENALTY)
        + SHORT_PENALTY * np.isnan(shared_out) * (servings * helpings - USUAL_YIELD).clip(min=0)
    )
    table = pl.DataFrame(
        {
            "index": np.arange(len(yields)).repeat(STEPS),
            "servings": servings.ravel().round(2),
            "batch": batch.ravel(),
            "penalty": penalty.ravel(),
        }
    )
    return table.unique(["index", "servings"], keep="first", maintain_order=True)
