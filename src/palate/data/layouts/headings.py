"""The headings that sites and apps mix with ingredients."""

import polars as pl

from palate.data.tables.sheet import Sheet

_HEADING = r"^\D*:$"


def without_headings(sheet: Sheet, lines: pl.Series) -> pl.Series:
    """Lists of ingredients without lines such as "For the sauce:"."""
    heading = pl.element().str.contains(_HEADING)
    first = lines.list.filter(heading).list.first()
    sheet.note(first.is_not_null(), first, "ingredient lists read without headings")
    return lines.list.filter(~heading)
