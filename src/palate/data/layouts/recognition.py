"""Which layout sheets are in, and those sheets in our terms."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from palate.data.findings import Finding
from palate.data.layouts.foodcom_raw import FOODCOM_RAW
from palate.data.layouts.foodcom_reviews import FOODCOM_REVIEWS
from palate.data.layouts.foodrecsys import FOODRECSYS
from palate.data.layouts.published import PublishedSet
from palate.data.layouts.tada import TADA
from palate.data.tables.columns import Vocabulary
from palate.data.tables.sheet import Sheet
from palate.errors import PalateError

PUBLISHED = (FOODRECSYS, FOODCOM_RAW, FOODCOM_REVIEWS, TADA)
_SPLITS = ("train", "validation", "test")


@dataclass
class Tables:
    """Sheets as they were found, by table or by split."""

    sheets: dict[str, Sheet] = field(default_factory=dict)
    layout: str = "palate"
    """What the files suggest. Columns may yet show a published set."""
    findings: list[Finding] = field(default_factory=list)

    def add(self, table: str, sheet: Sheet) -> None:
        if table in self.sheets:
            first = self.sheets[table].source
            raise PalateError(f"Both {first} and {sheet.source} hold {table}. Give only one.")
        self.sheets[table] = sheet


def published_as(table: str, sheet: Sheet) -> PublishedSet | None:
    marked = (each for each in PUBLISHED if table in each.titles and sheet.has(*each.titles[table]))
    return next(marked, None)


def table_of(sheet: Sheet, vocabulary: Vocabulary) -> str:
    """A log whose user column is misnamed must fail as a log, not pass as bare recipes."""
    described = vocabulary.names("recipes", sheet.titles) - {"recipe_id"}
    logged = vocabulary.names("interactions", sheet.titles) - {"recipe_id"}
    if published_as("interactions", sheet):
        return "interactions"
    if "user_id" in logged:
        by_author = "ingredients" in described and not logged & {"rating", "event"}
        return "recipes" if by_author else "interactions"
    return "interactions" if logged and not described else "recipes"


def adapted(tables: Tables) -> tuple[str, dict[str, Sheet]]:
    """The layout's name, and its sheets with columns that aliases can make sense of."""
    if parts := {split: tables.sheets.pop(split) for split in _SPLITS if split in tables.sheets}:
        tables.add("interactions", _stacked(parts))
    sheets = tables.sheets
    marked = {table: published_as(table, sheet) for table, sheet in sheets.items()}
    named = next((each for each in PUBLISHED if each.name == tables.layout), None)
    layout = marked.get("recipes") or marked.get("interactions") or named
    # A log may look like anyone's, and is then known by its recipes or its file name.
    marked["interactions"] = marked.get("interactions") or layout
    for table, sheet in sheets.items():
        if (published := marked[table]) and table in published.adapters:
            published.adapters[table](sheet)
    return layout.name if layout else tables.layout, sheets


def _stacked(parts: Mapping[str, Sheet]) -> Sheet:
    first = next(iter(parts.values()))
    frames, rows = [], []
    for split, part in parts.items():
        if part.titles != first.titles:
            raise PalateError(f"{part.source} has other columns than {first.source}.")
        frames.append(part.cells.with_columns(pl.lit(split).alias("+split")))
        rows.append(f"{split} row " + part.rows.cast(pl.String))
    return Sheet(
        source=", ".join(part.source for part in parts.values()),
        titles=[*first.titles, "split"],
        cells=pl.concat(frames, how="vertical_relaxed"),
        rows=pl.concat(rows),
        findings=[finding for part in parts.values() for finding in part.findings],
    )
