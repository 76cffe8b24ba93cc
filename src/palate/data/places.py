"""From ids to row numbers."""

import polars as pl

from palate.scoring.arrays import Ints


def places(ids: pl.Series, among: pl.Series) -> Ints:
    """Where each id stands in `among`, or -1."""
    numbers = pl.int_range(len(among), dtype=pl.Int32, eager=True)
    return ids.replace_strict(among, numbers, default=-1, return_dtype=pl.Int32).to_numpy()
