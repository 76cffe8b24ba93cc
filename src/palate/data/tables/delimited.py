"""CSV and its dialects."""

import csv
import io
from itertools import islice

import polars as pl

from palate.data.tables.columns import Vocabulary
from palate.data.tables.sheet import HEADER_WITHIN, Sheet, heading_of, under_heading
from palate.data.tables.sources import File, damaged
from palate.errors import PalateError

SEPARATORS = ",;\t|"


def read_delimited(file: File, vocabulary: Vocabulary) -> Sheet:
    """The separator is the one under which the header names most columns."""
    text = file.text()
    top = text[: csv.field_size_limit()]
    headings = {mark: heading_of(_top_rows(top, mark), vocabulary) for mark in SEPARATORS}
    separator, heading = max(
        headings.items(), key=lambda pair: (vocabulary.count(pair[1][-1]), len(pair[1][-1]))
    )
    if not any(heading[-1]):
        raise PalateError(f"{file} is empty. Export it again.")
    width = len(heading[-1])
    # A wrapped title, such as "Fat\n(g)", takes more than one line.
    lines = len(heading) + sum(cell.count("\n") for row in heading for cell in row)
    body = text[sum(len(line) + 1 for line in top.split("\n")[:lines]) :]
    del text

    last_line = body[body.rfind("\n") + 1 :]
    whole_row = last_line.strip() and last_line.count('"') % 2 == 0
    if whole_row and len(_top_rows(last_line, separator)[0]) < width:
        raise damaged(file, f"it ends in the middle of the row {last_line!r:.80}")

    schema = pl.Schema({str(number): pl.String() for number in range(width)})
    cells = _regular_rows(body, separator, schema)
    if cells is None:
        rows = _typed_rows(file, body, separator, width, first_row=len(heading) + 1)
        cells = pl.DataFrame(rows, schema=schema, orient="row")
    sheet = under_heading(str(file), heading, cells)
    sheet.semicolons = separator == ";"
    return sheet


def _top_rows(text: str, separator: str) -> list[list[str]]:
    start = io.StringIO(text[: csv.field_size_limit()])
    rows = csv.reader(start, delimiter=separator, skipinitialspace=True)
    return list(islice(rows, HEADER_WITHIN)) or [[]]


def _regular_rows(body: str, separator: str, schema: pl.Schema) -> pl.DataFrame | None:
    """The rows, at full speed, if they are quoted by the book."""
    try:
        cells = pl.read_csv(
            body.encode(),
            has_header=False,
            separator=separator,
            schema=schema,
            missing_columns="insert",
            extra_columns="raise",
        )
    except pl.exceptions.PolarsError:
        return None
    quoted_late = any(column.str.starts_with(' "').any() for column in cells)
    return None if quoted_late else cells


def _typed_rows(
    file: File, body: str, separator: str, width: int, first_row: int
) -> list[list[str]]:
    """Rows as people type them, with a bare 9" or a space before a quote; or the broken row."""
    rows: list[list[str]] = []
    lines = io.StringIO(body)
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            if any(row[width:]):
                raise PalateError(
                    f"{file}, row {first_row + len(rows)} has {len(row)} cells, but the header "
                    f"has {width}. Put double quotes around a cell that contains {separator!r}."
                )
            rows.append(row[:width] + [""] * (width - len(row)))
    except csv.Error as error:
        place = f"{file}, row {first_row + len(rows)}"
        raise damaged(place, f"a quote is left open: {error}") from error
    return rows
