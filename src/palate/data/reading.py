"""From files or frames to a dataset."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from palate.data.dataset import Dataset
from palate.data.estimation import with_estimates, without_estimates
from palate.data.events import PAIR, meanings_of
from palate.data.layouts.collection import OWNER
from palate.data.layouts.discovery import Tables, adapted, tables_at
from palate.data.schema import INTERACTIONS
from palate.data.tables.cells import keep_identified
from palate.data.tables.columns import GLOSSARY, TABLES, ColumnAliases
from palate.data.tables.files import File, files_at
from palate.data.tables.formats import open_file, open_frame
from palate.data.tables.glossary import read_glossary
from palate.data.tables.interactions import STARS, read_interactions, scale_named
from palate.data.tables.recipes import read_recipes, with_all_columns
from palate.data.tables.sheet import Sheet
from palate.errors import PalateError


def read(
    source: str | os.PathLike[str] | None = None,
    *,
    recipes: object = None,
    interactions: object = None,
    events: Mapping[str, str | float] | None = None,
    columns: Mapping[str, str] | None = None,
    rating_scale: str | None = None,
    glossary: str | os.PathLike[str] | None = None,
    estimate: bool = True,
) -> Dataset:
    """Read recipes, interactions or both.

    Args:
        source: A folder, a zip or one file. Its layout is recognised.
        recipes: A pandas or polars frame, in place of that table's file.
        interactions: Likewise.
        events: What each value of the `event` column means: a weight from 0 to 1, "like",
            "dislike", "unlike", "seen" or "ignore".
        columns: From palate's name for a column to yours, such as `{"user_id": "eater"}`.
        rating_scale: A range such as "1-10", or "thumbs". Five stars need none.
        glossary: A table of what unread words mean, in place of a `glossary` file in `source`.
        estimate: Whether missing nutrients are estimated from the ingredient lines.

    Raises:
        PalateError: The input cannot be read without guessing. What could be read, but was
            skipped or doubted, is in the dataset's `findings`.
    """
    aliases, known_events = ColumnAliases(columns or {}), meanings_of(events or {})
    scale = None if rating_scale is None else scale_named(rating_scale)
    tables = Tables() if source is None else _open(source, aliases)
    for table, frame in zip(TABLES, (recipes, interactions), strict=True):
        if frame is not None:
            tables.add(table, open_frame(table, frame))
    if not tables.sheets:
        raise PalateError("Nothing to read. Give a folder, a file, recipes= or interactions=.")
    layout, sheets = adapted(tables)
    aliases.refuse_unused(title for sheet in sheets.values() for title in sheet.titles)

    catalogue = read_recipes(sheets["recipes"], aliases) if "recipes" in sheets else None
    log = INTERACTIONS.to_frame()
    if "interactions" in sheets:
        log = read_interactions(sheets["interactions"], aliases, catalogue, known_events, scale)
    if OWNER in sheets:
        own = read_interactions(sheets[OWNER], ColumnAliases(), catalogue, {}, STARS)
        log = pl.concat([own.join(log, on=PAIR, how="anti", maintain_order="left"), log])
    if catalogue is None:
        catalogue = with_all_columns(log.select(pl.col("recipe_id").unique().sort()))
    catalogue = with_estimates(catalogue) if estimate else without_estimates(catalogue)
    meanings = None
    if file := _glossary_file(glossary) if glossary else tables.glossary:
        sheets[GLOSSARY] = open_file(file, ColumnAliases())[0]
        meanings = read_glossary(sheets[GLOSSARY])
    findings = [finding for sheet in sheets.values() for finding in sheet.findings]
    findings += tables.findings
    return Dataset(catalogue, log, tuple(findings), layout, meanings, estimate, known_events)


def open_table(name: str, source: object) -> Sheet:
    """A file with one table, or a frame. `name` is what messages call it."""
    if not isinstance(source, str | os.PathLike):
        return open_frame(name, source)
    path = Path(source)
    try:
        sheets = open_file(File(path, path.read_bytes), ColumnAliases())
    except OSError as error:
        raise PalateError(f"Cannot open {path}: {error.strerror}.") from error
    if len(sheets) != 1:
        raise PalateError(f"{path} has {len(sheets)} tables. Give a file with the {name} alone.")
    return sheets[0]


def read_ids(name: str, source: object, *columns: str) -> pl.DataFrame:
    """The distinct rows of a table's id `columns`. Its other columns are ignored."""
    sheet = open_table(name, source)
    sheet.select("interactions", ColumnAliases())
    if missing := [column for column in columns if column not in sheet.cells]:
        raise PalateError(f"{sheet.source} needs a column {missing[0]!r}.")
    sheet.cells = sheet.cells.select(columns)
    keep_identified(sheet, *columns)
    return sheet.cells.select(columns).unique(maintain_order=True)


def _glossary_file(path: str | os.PathLike[str]) -> File:
    if not Path(path).is_file():
        raise PalateError(f"Cannot open the glossary {os.fspath(path)}: there is no such file.")
    return files_at(Path(path))[0]


def _open(source: object, aliases: ColumnAliases) -> Tables:
    if not isinstance(source, str | os.PathLike):
        raise PalateError("Give a data frame by name: read(recipes=...) or read(interactions=...).")
    try:
        return tables_at(Path(source), aliases)
    except OSError as error:
        raise PalateError(f"Cannot open {error.filename or source}: {error.strerror}.") from error
