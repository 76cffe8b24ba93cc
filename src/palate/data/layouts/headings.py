"""The headings that sites and apps mix with ingredients."""

import polars as pl

from palate.data.tables.sheet import Sheet
from palate.food.allergens import Reading, read_line

_LABEL = ":$"


def without_headings(sheet: Sheet, lines: pl.Series) -> pl.Series:
    """Lists of ingredients without lines such as "For the sauce:".

    "Pecan topping:" stays, since it may be the only word of that food.
    """
    labels = lines.explode().to_frame("line").filter(pl.col("line").str.contains(_LABEL))["line"]
    headings = [line for line in labels.unique() if read_line(line) == Reading()]
    heading = pl.element().is_in(pl.Series(headings, dtype=pl.String).implode())
    first = lines.list.filter(heading).list.first()
    sheet.note(first.is_not_null(), first, "ingredient lists read without headings")
    return lines.list.filter(~heading)
