"""Reading palate's own layout."""

import os
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from palate.data.dataset import Dataset
from palate.data.files import READERS, open_file
from palate.data.frames import open_frame
from palate.data.interactions import read_interactions
from palate.data.recipes import read_recipes, with_all_columns
from palate.data.schema import INTERACTIONS, RECIPES
from palate.data.sheet import Sheet
from palate.errors import PalateError

TABLES = ("recipes", "interactions")


def read(
    source: str | os.PathLike[str] | None = None,
    *,
    recipes: object = None,
    interactions: object = None,
    events: Mapping[str, str] | None = None,
) -> Dataset:
    """Read recipes, interactions or both.

    Args:
        source: A folder with `recipes.*`, `interactions.*` or both, or the file of one table.
        recipes: A pandas or polars frame, in place of that table's file.
        interactions: Likewise.
        events: What each value of the `event` column means: "like", "dislike" or "ignore".

    Raises:
        PalateError: The input cannot be read without guessing. What could be read, but was
            skipped or doubted, is in the dataset's `findings`.
    """
    sheets = {} if source is None else _open(source)
    for table, frame in zip(TABLES, (recipes, interactions), strict=True):
        if frame is None:
            continue
        if table in sheets:
            raise PalateError(f"Both {sheets[table].source} and {table}= hold {table}. Give one.")
        sheets[table] = open_frame(table, frame)
    if not sheets:
        raise PalateError("Nothing to read. Give a folder, a file, recipes= or interactions=.")

    catalogue = read_recipes(sheets["recipes"]) if "recipes" in sheets else None
    log = INTERACTIONS.to_frame()
    if "interactions" in sheets:
        recipe_ids = None if catalogue is None else catalogue["recipe_id"]
        log = read_interactions(sheets["interactions"], recipe_ids, events or {})
    if catalogue is None:
        catalogue = with_all_columns(log.select(pl.col("recipe_id").unique().sort()))
    findings = [finding for sheet in sheets.values() for finding in sheet.findings]
    return Dataset(catalogue, log, tuple(findings))


def _open(source: object) -> dict[str, Sheet]:
    if not isinstance(source, str | os.PathLike):
        raise PalateError("Give a data frame by name: read(recipes=...) or read(interactions=...).")
    path = Path(source)
    try:
        if path.is_dir():
            return {table: open_file(file) for table, file in _files_in(path).items()}
        if not path.exists():
            raise PalateError(f"{source} does not exist. Give a file or folder on this computer.")
        sheet = open_file(path)
    except OSError as error:
        raise PalateError(f"Cannot open {error.filename}: {error.strerror}.") from error
    return {_table_of(sheet): sheet}


def _files_in(folder: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        table = path.stem.lower()
        if table not in TABLES or path.suffix.lower() not in READERS:
            continue
        if table in files:
            raise PalateError(f"Both {files[table]} and {path} hold {table}. Remove one.")
        files[table] = path
    if not files:
        raise PalateError(
            f"{folder} has no file called recipes or interactions that ends in "
            f"{', '.join(READERS)}. Rename your tables, or give the path of one."
        )
    return files


def _table_of(sheet: Sheet) -> str:
    """A log whose user column is misnamed must fail as a log, not pass as bare recipes."""
    if sheet.has("user_id"):
        return "interactions"
    described = any(sheet.has(name) for name in RECIPES if name != "recipe_id")
    unexplained = sheet.has("recipe_id") and len(sheet.titles) > 1 and not described
    return "interactions" if unexplained else "recipes"
