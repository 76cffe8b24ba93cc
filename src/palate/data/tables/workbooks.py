"""Excel workbooks. A formula reads as its last result, and a failed one as its error."""

import io
import warnings
import zipfile
from typing import Any

import polars as pl

from palate.data.tables.archives import Unpacker, unzipping
from palate.data.tables.columns import Vocabulary
from palate.data.tables.frames import as_text
from palate.data.tables.sheet import HEADER_WITHIN, Sheet, heading_of, under_heading
from palate.data.tables.sources import File
from palate.errors import PalateError

MAX_CELLS = 100_000_000
"""In a worksheet, from A1 to the last row and column that hold anything."""


def read_workbook(file: File, vocabulary: Vocabulary) -> list[Sheet]:
    """The worksheets that name a column of ours or, if none does, the first."""
    grids = {name: rows for name, rows in _grids(file).items() if any(map(any, rows))}
    if not grids:
        raise PalateError(f"{file} is empty. Export it again.")
    headings = {name: heading_of(rows[:HEADER_WITHIN], vocabulary) for name, rows in grids.items()}
    counts = {name: vocabulary.count(heading[-1]) for name, heading in headings.items()}
    tables = [name for name in grids if counts[name] > 1] or [max(counts, key=counts.__getitem__)]
    sheets = []
    for name in tables:
        schema = {str(number): pl.String for number in range(len(grids[name][0]))}
        cells = pl.DataFrame(grids[name][len(headings[name]) :], schema=schema, orient="row")
        source = f"{file}, sheet {name!r}" if len(tables) > 1 else str(file)
        sheets.append(under_heading(source, headings[name], cells))
    sheets[0].report([name for name in grids if name not in tables], "sheets ignored: no table")
    return sheets


def _grids(file: File) -> dict[str, list[list[str]]]:
    from openpyxl import load_workbook

    content = io.BytesIO(file.content())
    # openpyxl warns of styles and extensions that it would lose on saving.
    with unzipping(file), warnings.catch_warnings(action="ignore", category=UserWarning):
        unpacker = Unpacker()
        for member in zipfile.ZipFile(content).infolist():
            unpacker.admit(file, member)
        book = load_workbook(content, read_only=True, data_only=True)
        return {worksheet.title: _grid(file, worksheet) for worksheet in book.worksheets}


def _grid(file: File, worksheet: Any) -> list[list[str]]:
    # Some programs state the wrong size for a worksheet.
    worksheet.reset_dimensions()
    rows, width, height = [], 0, 0
    for values in worksheet.values:
        row = [as_text(value) or "" for value in values]
        while row and not row[-1]:  # A cell that is only formatted has no value.
            row.pop()
        rows.append(row)
        if row:
            width, height = max(width, len(row)), len(rows)
        if width * height > MAX_CELLS:
            raise PalateError(
                f"{file}, sheet {worksheet.title!r} spans over {MAX_CELLS:,} cells. Delete any "
                "stray cell far from the table, or save the table as CSV."
            )
    return [row + [""] * (width - len(row)) for row in rows[:height]]
