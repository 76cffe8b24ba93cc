"""What a published data set has to say about itself to be read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from palate.data.tables import cells
from palate.data.tables.sheet import Sheet


@dataclass(frozen=True)
class PublishedSet:
    name: str
    files: Sequence[Mapping[str, str]]
    """Editions, best first: from a file's stem, in lower case, to its table or split."""
    titles: Mapping[str, Sequence[str]]
    """For each table, columns that together mark it as this set's."""
    adapters: Mapping[str, Callable[[Sheet], None]]
    """For each table, what rewrites the columns that no alias covers."""


def zero_is_unrated(sheet: Sheet) -> None:
    """Food.com stores a review without stars as 0."""
    if sheet.has("rating"):
        ratings = cells.text(sheet, sheet.pop("rating"))
        unrated = (ratings.cast(pl.Float64, strict=False) == 0).fill_null(False)
        sheet.note(unrated, ratings, "ratings read as a like without stars: Food.com writes 0")
        sheet.add(rating=ratings.set(unrated, None))
