"""Columns of lists, made from flat values: polars is slow to take them from Python lists."""

from collections.abc import Iterable

import polars as pl


def by_recipe(rows: pl.DataFrame, count: int) -> pl.Series:
    """The column after `recipe`, a row number, as a list for each of `count` recipes."""
    lists = rows.group_by("recipe").agg(pl.all())
    every = pl.DataFrame({"recipe": pl.int_range(count, dtype=pl.UInt32, eager=True)})
    return every.join(lists, on="recipe", how="left", maintain_order="left")[:, 1].fill_null([])


def name_lists(lists: Iterable[Iterable[str]]) -> pl.Series:
    """No name may be empty or hold a line break."""
    lines = pl.Series(list(map("\n".join, lists)), dtype=pl.String)
    return lines.replace("", None).str.split("\n").fill_null([])
