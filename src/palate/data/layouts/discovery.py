"""Which files at a path hold recipes and interactions, and in which layout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from palate.data.dataset import EXAMPLES, Finding
from palate.data.layouts.collection import (
    DOCUMENT_SUFFIXES,
    OWNER,
    collection_sheets,
    documents_among,
    entries_in,
)
from palate.data.layouts.published import (
    FOODCOM_RAW,
    FOODCOM_REVIEWS,
    FOODRECSYS,
    TADA,
    PublishedSet,
)
from palate.data.tables.columns import GLOSSARY, ColumnAliases
from palate.data.tables.files import DamagedError, File, Unpacker, files_at
from palate.data.tables.formats import TABLE_SUFFIXES, open_file
from palate.data.tables.sheet import Sheet
from palate.errors import PalateError

PUBLISHED = (FOODRECSYS, FOODCOM_RAW, FOODCOM_REVIEWS, TADA)
_SPLITS = ("train", "validation", "test")

_OWN_FILES = {
    "recipes": "recipes",
    **dict.fromkeys(("interactions", "ratings", "reviews", "events"), "interactions"),
}
_FILE_SETS = [
    *((layout.name, files) for layout in PUBLISHED for files in layout.files),
    ("palate", _OWN_FILES),
]


@dataclass
class Tables:
    """Sheets as they were found, by table or by split."""

    sheets: dict[str, Sheet] = field(default_factory=dict)
    layout: str = "palate"
    """A guess from the files. `adapted` may still recognise a published set by its columns."""
    findings: list[Finding] = field(default_factory=list)
    glossary: File | None = None

    def add(self, table: str, sheet: Sheet) -> None:
        if table in self.sheets:
            first = self.sheets[table].source
            raise PalateError(f"Both {first} and {sheet.source} hold {table}. Give only one.")
        self.sheets[table] = sheet


def published_as(table: str, sheet: Sheet) -> PublishedSet | None:
    marked = (each for each in PUBLISHED if table in each.titles and sheet.has(*each.titles[table]))
    return next(marked, None)


def table_of(sheet: Sheet, aliases: ColumnAliases) -> str:
    """Guess the table from its columns. A log with a misnamed user column is still a log."""
    described = aliases.names("recipes", sheet.titles) - {"recipe_id"}
    logged = aliases.names("interactions", sheet.titles) - {"recipe_id"}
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
    # Interactions with generic columns take their layout from the recipes or the file names.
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


def tables_at(path: Path, aliases: ColumnAliases) -> Tables:
    """Files with known names come first, then documents, then any table by its columns."""
    files = files_at(path)
    if not _beside_named_tables(files):
        files = list(Unpacker().unpacked(files))
    files = _beside_named_tables(files) or files
    unread = [file for file in files if file.suffix in (*TABLE_SUFFIXES, *DOCUMENT_SUFFIXES)]

    tables, failures = Tables(glossary=_take_glossary(unread)), {}
    if not any(_table_named(file) == "recipes" for file in unread):
        failures = _take_documents(tables, path, unread)
    _take_named(tables, unread, aliases)
    if tables.sheets:
        _take_similarly_named(tables, unread, aliases)
    else:
        if failures:
            raise next(iter(failures.values()))
        _take_unnamed(tables, unread, aliases)
    if not tables.sheets:
        raise PalateError(
            f"{path} is in no layout that palate knows. Give tables called recipes and "
            f"interactions ({', '.join(TABLE_SUFFIXES)}), a published set, schema.org recipes as "
            "JSON-LD or saved pages, or a Mealie, Tandoor or Nextcloud export."
        )
    ignored = [_place(path, file) for file in unread if file not in failures]
    for problem, things in [
        ("files skipped: damaged", [str(error) for error in failures.values()]),
        ("files ignored: no recipe or table of this layout", ignored),
    ]:
        if things:
            tables.findings.append(Finding(str(path), problem, len(things), (*things[:EXAMPLES],)))
    return tables


def _place(path: Path, file: File) -> str:
    return file.path.name if file.path == path else str(file.path.relative_to(path))


def _stem(file: File) -> str:
    return file.path.stem.lower()


def _table_named(file: File) -> str | None:
    """The table that a file's name implies. None for .json, which may be a recipe document."""
    if file.suffix == ".json" or file.suffix not in TABLE_SUFFIXES:
        return None
    return next((files[_stem(file)] for _, files in _FILE_SETS if _stem(file) in files), None)


def _beside_named_tables(files: Sequence[File]) -> list[File]:
    """The files of the outermost folder that has a table with a known name."""
    folders = sorted({file.path.parent for file in files if _table_named(file)})
    depth = min((len(folder.parts) for folder in folders), default=0)
    outermost = [folder for folder in folders if len(folder.parts) == depth]
    if len(outermost) > 1:
        raise PalateError(f"Both {outermost[0]} and {outermost[1]} hold tables. Give only one.")
    return [file for file in files if file.path.parent in outermost]


def _take_glossary(unread: list[File]) -> File | None:
    found = [file for file in unread if _stem(file) == GLOSSARY and file.suffix in TABLE_SUFFIXES]
    if len(found) > 1:
        raise PalateError(f"Both {found[0]} and {found[1]} hold a glossary. Keep only one.")
    unread[:] = [file for file in unread if file not in found]
    return found[0] if found else None


def _take_documents(tables: Tables, path: Path, unread: list[File]) -> dict[File, DamagedError]:
    """One broken page does not spoil a collection, so failures are returned and not raised."""
    found, failures = {}, {}
    for file in documents_among(unread):
        try:
            if entries := entries_in(file):
                found[file] = entries
        except DamagedError as error:
            failures[file] = error
    if found:
        entries = [entry for each in found.values() for entry in each]
        places = [_place(path, file) for file, each in found.items() for _ in each]
        tables.sheets = collection_sheets(str(path), entries, places)
        tables.layout = " and ".join(sorted({entry.layout for entry in entries}))
        unread[:] = [file for file in unread if file not in found]
    return failures


def _take_named(tables: Tables, unread: list[File], aliases: ColumnAliases) -> None:
    candidates = [file for file in unread if file.suffix in TABLE_SUFFIXES]
    stems = set(map(_stem, candidates))
    layout, names = next((each for each in _FILE_SETS if stems & each[1].keys()), _FILE_SETS[-1])
    if not tables.sheets:
        tables.layout = layout
    for table in dict.fromkeys(names.values()):
        stem = next((stem for stem in names if names[stem] == table and stem in stems), None)
        for file in (file for file in candidates if _stem(file) == stem):
            # One published set ships each table as both CSV and Parquet.
            if table in tables.sheets and published_as(table, tables.sheets[table]):
                break
            sheets = open_file(file, aliases)
            for sheet in sheets:
                tables.add(table if len(sheets) == 1 else table_of(sheet, aliases), sheet)
            unread.remove(file)


def _take_similarly_named(tables: Tables, unread: list[File], aliases: ColumnAliases) -> None:
    """A missing table may be in the only file with a name like "ratings (1)" or "my_recipes"."""
    found = {table if table in ("recipes", OWNER) else "interactions" for table in tables.sheets}
    for table in set(_OWN_FILES.values()) - found:
        words = [word for word in _OWN_FILES if _OWN_FILES[word] == table]
        candidates = [file for file in unread if any(word in _stem(file) for word in words)]
        if len(candidates) == 1 and candidates[0].suffix in set(TABLE_SUFFIXES) - {".json"}:
            tables.add(table, open_file(candidates[0], aliases)[0])
            unread.remove(candidates[0])


def _take_unnamed(tables: Tables, unread: list[File], aliases: ColumnAliases) -> None:
    candidates = [file for file in unread if file.suffix in TABLE_SUFFIXES]
    # Beside other files, JSON is more likely to be settings than a table.
    for file in [file for file in candidates if file.suffix != ".json"] or candidates:
        for sheet in open_file(file, aliases):
            tables.add(table_of(sheet, aliases), sheet)
        unread.remove(file)
