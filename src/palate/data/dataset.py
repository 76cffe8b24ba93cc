"""Recipes and what users made of them, in clean tables."""

from dataclasses import dataclass

import polars as pl

from palate.data.report import Finding


@dataclass(frozen=True, eq=False)
class Dataset:
    """Make one with `palate.read` or `palate.simulate`."""

    recipes: pl.DataFrame
    """Every column of `schema.RECIPES`; one row for each id. Null is unknown."""
    interactions: pl.DataFrame
    """Every column of `schema.INTERACTIONS`; one row for each user and recipe, all in `recipes`."""
    findings: tuple[Finding, ...] = ()
