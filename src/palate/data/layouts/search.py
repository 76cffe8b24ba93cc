"""Which of the files at a path hold recipes and interactions."""

from collections.abc import Sequence
from pathlib import Path

from palate.data.findings import EXAMPLES, Finding
from palate.data.layouts.collection import OWNER, collection_sheets
from palate.data.layouts.documents import DOCUMENT_SUFFIXES, documents_among, entries_in
from palate.data.layouts.recognition import PUBLISHED, Tables, published_as, table_of
from palate.data.tables.archives import Unpacker
from palate.data.tables.columns import Vocabulary
from palate.data.tables.files import TABLE_SUFFIXES, open_file
from palate.data.tables.sources import DamagedError, File, files_at
from palate.errors import PalateError

_OWN_FILES = {
    "recipes": "recipes",
    **dict.fromkeys(("interactions", "ratings", "reviews", "events"), "interactions"),
}
_EDITIONS = [
    *((layout.name, files) for layout in PUBLISHED for files in layout.files),
    ("palate", _OWN_FILES),
]


def tables_at(path: Path, vocabulary: Vocabulary) -> Tables:
    """Files with known names come first, then documents, then any table by its columns."""
    files = files_at(path)
    if not _beside_named_tables(files):
        files = list(Unpacker().unpacked(files))
    files = _beside_named_tables(files) or files
    unread = [file for file in files if file.suffix in (*TABLE_SUFFIXES, *DOCUMENT_SUFFIXES)]

    tables, failures = Tables(), {}
    if not any(_table_named(file) == "recipes" for file in unread):
        failures = _take_documents(tables, path, unread)
    _take_named(tables, unread, vocabulary)
    if tables.sheets:
        _take_namesakes(tables, unread, vocabulary)
    else:
        if failures:
            raise next(iter(failures.values()))
        _take_unnamed(tables, unread, vocabulary)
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
    """A JSON file may be a document whatever it is called."""
    if file.suffix == ".json" or file.suffix not in TABLE_SUFFIXES:
        return None
    return next((files[_stem(file)] for _, files in _EDITIONS if _stem(file) in files), None)


def _beside_named_tables(files: Sequence[File]) -> list[File]:
    """The files of the outermost folder that has a table with a known name."""
    folders = sorted({file.path.parent for file in files if _table_named(file)})
    depth = min((len(folder.parts) for folder in folders), default=0)
    outermost = [folder for folder in folders if len(folder.parts) == depth]
    if len(outermost) > 1:
        raise PalateError(f"Both {outermost[0]} and {outermost[1]} hold tables. Give only one.")
    return [file for file in files if file.path.parent in outermost]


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


def _take_named(tables: Tables, unread: list[File], vocabulary: Vocabulary) -> None:
    candidates = [file for file in unread if file.suffix in TABLE_SUFFIXES]
    stems = set(map(_stem, candidates))
    layout, names = next((each for each in _EDITIONS if stems & each[1].keys()), _EDITIONS[-1])
    if not tables.sheets:
        tables.layout = layout
    for table in dict.fromkeys(names.values()):
        stem = next((stem for stem in names if names[stem] == table and stem in stems), None)
        for file in (file for file in candidates if _stem(file) == stem):
            # One published set ships each table as both CSV and Parquet.
            if table in tables.sheets and published_as(table, tables.sheets[table]):
                break
            sheets = open_file(file, vocabulary)
            for sheet in sheets:
                tables.add(table if len(sheets) == 1 else table_of(sheet, vocabulary), sheet)
            unread.remove(file)


def _take_namesakes(tables: Tables, unread: list[File], vocabulary: Vocabulary) -> None:
    """A missing table may be in the only file with a name like "ratings (1)" or "my_recipes"."""
    found = {table if table in ("recipes", OWNER) else "interactions" for table in tables.sheets}
    for table in set(_OWN_FILES.values()) - found:
        words = [word for word in _OWN_FILES if _OWN_FILES[word] == table]
        candidates = [file for file in unread if any(word in _stem(file) for word in words)]
        if len(candidates) == 1 and candidates[0].suffix in set(TABLE_SUFFIXES) - {".json"}:
            tables.add(table, open_file(candidates[0], vocabulary)[0])
            unread.remove(candidates[0])


def _take_unnamed(tables: Tables, unread: list[File], vocabulary: Vocabulary) -> None:
    candidates = [file for file in unread if file.suffix in TABLE_SUFFIXES]
    # Beside other files, JSON is more likely to be settings than a table.
    for file in [file for file in candidates if file.suffix != ".json"] or candidates:
        for sheet in open_file(file, vocabulary):
            tables.add(table_of(sheet, vocabulary), sheet)
        unread.remove(file)
