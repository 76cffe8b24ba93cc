"""CSV, Excel, JSON, Parquet and data frames, each read into a sheet."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from itertools import islice
from typing import Any

import polars as pl

from palate.data.tables.cells import UNCOMPUTED
from palate.data.tables.columns import ColumnAliases
from palate.data.tables.files import File, Unpacker, damaged, unzipping
from palate.data.tables.sheet import HEADER_WITHIN, Sheet, heading_of, under_heading
from palate.errors import PalateError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json", ".parquet")

SEPARATORS = ",;\t|"

MAX_CELLS = 100_000_000
"""The most cells in a worksheet, counted from A1 to the last non-empty row and column."""

MAX_KEYS = 1000
"""Every key becomes a column, so a new one in each object would need quadratic memory."""

_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")


def open_file(file: File, aliases: ColumnAliases) -> list[Sheet]:
    """Read a file by its ending. Only a workbook can hold more than one table."""
    try:
        match file.suffix:
            case ".xlsx":
                return read_workbook(file, aliases)
            case ".parquet":
                return [from_polars(str(file), pl.read_parquet(file.content()))]
            case ".jsonl" | ".ndjson":
                return [from_polars(str(file), read_json_lines(file))]
            case ".json":
                return [from_polars(str(file), read_json_array(file))]
            case _:
                return [read_delimited(file, aliases)]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeError) as error:
        raise damaged(file, error) from error


def read_delimited(file: File, aliases: ColumnAliases) -> Sheet:
    """Read CSV or TSV, with whichever separator gives the header the most known columns."""
    text = file.text()
    top = text[: csv.field_size_limit()]
    headings = {mark: heading_of(_top_rows(top, mark), aliases) for mark in SEPARATORS}
    separator, heading = max(
        headings.items(), key=lambda pair: (aliases.header_score(pair[1][-1]), len(pair[1][-1]))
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
        rows = _lenient_rows(file, body, separator, width, first_row=len(heading) + 1)
        cells = pl.DataFrame(rows, schema=schema, orient="row")
    sheet = under_heading(str(file), heading, cells)
    sheet.semicolons = separator == ";"
    return sheet


def _top_rows(text: str, separator: str) -> list[list[str]]:
    start = io.StringIO(text[: csv.field_size_limit()])
    rows = csv.reader(start, delimiter=separator, skipinitialspace=True)
    return list(islice(rows, HEADER_WITHIN)) or [[]]


def _regular_rows(body: str, separator: str, schema: pl.Schema) -> pl.DataFrame | None:
    """The fast path, in polars. None unless the rows are quoted as RFC 4180 says."""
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


def _lenient_rows(
    file: File, body: str, separator: str, width: int, first_row: int
) -> list[list[str]]:
    """The slow path, which allows a bare 9" or a space before a quote. Errors name the row."""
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


def read_workbook(file: File, aliases: ColumnAliases) -> list[Sheet]:
    """The worksheets that name two columns of ours or, if none does, the one that names most."""
    grids = {name: rows for name, rows in _grids(file).items() if any(map(any, rows))}
    if not grids:
        raise PalateError(f"{file} is empty. Export it again.")
    headings = {name: heading_of(rows[:HEADER_WITHIN], aliases) for name, rows in grids.items()}
    counts = {name: aliases.header_score(heading[-1]) for name, heading in headings.items()}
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
        unpacker, archive = Unpacker(), zipfile.ZipFile(content)
        for member in archive.infolist():
            unpacker.admit(file, member)
        book = load_workbook(content, read_only=True, data_only=True)
        parts = (name for name in archive.namelist() if "worksheets/" in name)
        has_formulas = any(_FORMULA.search(archive.read(name)) for name in parts)
        formulas = load_workbook(content, read_only=True) if has_formulas else None
        return {
            sheet.title: _grid(
                file, sheet.title, _values(sheet, formulas and formulas[sheet.title])
            )
            for sheet in book.worksheets
        }


def _values(results: Any, formulas: Any) -> Iterator[Iterable[object]]:
    """A worksheet's rows. openpyxl gives None for a formula without a result, as for no cell."""
    results.reset_dimensions()  # Some programs state the wrong size for a worksheet.
    if formulas is None:
        yield from results.values
        return
    formulas.reset_dimensions()
    for row, written in zip(results.rows, formulas.rows, strict=True):
        yield (
            # A result that is an empty text has the type "str".
            UNCOMPUTED
            if (cell.value, cell.data_type, own.data_type) == (None, "n", "f")
            else cell.value
            for cell, own in zip(row, written, strict=True)
        )


def _grid(file: File, title: str, table: Iterable[Iterable[object]]) -> list[list[str]]:
    rows, width, height = [], 0, 0
    for values in table:
        row = [as_text(value) or "" for value in values]
        while row and not row[-1]:  # A cell that is only formatted has no value.
            row.pop()
        rows.append(row)
        if row:
            width, height = max(width, len(row)), len(rows)
        if width * height > MAX_CELLS:
            raise PalateError(
                f"{file}, sheet {title!r} spans over {MAX_CELLS:,} cells. Delete any "
                "stray cell far from the table, or save the table as CSV."
            )
    return [row + [""] * (width - len(row)) for row in rows[:height]]


def read_json_array(file: File) -> pl.DataFrame:
    records = file.json()
    if not isinstance(records, list) or not all(isinstance(each, dict) for each in records):
        raise PalateError(
            f"{file} is in no layout that palate knows: it holds neither a schema.org, Mealie or "
            "Tandoor recipe nor a list of objects with one for each row."
        )
    return _table(file, records)


def read_json_lines(file: File) -> pl.DataFrame:
    text = file.text()
    content = text.encode()
    try:
        inferred = pl.scan_ndjson(content, infer_schema_length=None).collect_schema()
        _refuse_too_many(file, inferred)
        # As text, a column may mix 7 with "007", or a list with delimited text.
        texts = {name: pl.String for name, dtype in inferred.items() if dtype != pl.List(pl.String)}
        return pl.read_ndjson(content, schema={**inferred, **texts})
    except pl.exceptions.PolarsError:
        # Slower than polars, but it names a broken line and takes the NaN that Python writes.
        lines = enumerate(text.split("\n"), 1)
        return _table(file, (_record(f"{file}, line {number}", line) for number, line in lines))


def _record(place: str, line: str) -> dict[str, object]:
    try:
        record = json.loads(line.strip() or "{}")
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise damaged(place, "each line must be one whole JSON object")
    return record


def _table(file: File, records: Iterable[dict[str, object]]) -> pl.DataFrame:
    texts = [{key: as_text(value) for key, value in record.items()} for record in records]
    _refuse_too_many(file, set().union(*texts))
    return pl.DataFrame(texts, infer_schema_length=None)


def _refuse_too_many(file: File, keys: Sized) -> None:
    if len(keys) > MAX_KEYS:
        raise PalateError(
            f"{file} has {len(keys):,} different keys, and may have {MAX_KEYS:,}. Write one object "
            "for each row, with the columns as its keys."
        )


def open_frame(name: str, frame: Any) -> Sheet:
    """A pandas or polars frame as a sheet. `name` is its argument's name, for messages."""
    source = f"the {name} frame"
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return from_polars(source, frame.lazy().collect())
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        return _from_pandas(source, frame)
    raise PalateError(
        f"{name}= takes a pandas or polars data frame, not {type(frame).__name__}. "
        "Give a file or folder as the first argument."
    )


def from_polars(source: str, cells: pl.DataFrame) -> Sheet:
    return Sheet(source, cells.columns, cells, pl.int_range(1, cells.height + 1, eager=True))


def as_text(value: Any) -> str | None:
    """A Python value as a file would spell it, for columns that mix types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case None:
            return None
        case float() if value != value:
            return None
        case float() if value.is_integer() and abs(value) < 2**53:
            return str(int(value))
        case list() | tuple() | dict():
            return json.dumps(value, ensure_ascii=False, default=as_text)
    return str(value)


def _from_pandas(source: str, frame: Any) -> Sheet:
    if levels := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(levels)
    columns = [_series(column).alias(str(at)) for at, (_, column) in enumerate(frame.items())]
    sheet = from_polars(source, pl.DataFrame(columns))
    sheet.titles = [str(title) for title in frame.columns]
    return sheet


def _series(column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    if column.dtype.kind == "M":
        return pl.Series(column.astype("datetime64[us]").to_numpy())
    if column.dtype.kind in "iuf" and (column.dtype.kind == "f" or not column.hasnans):
        # NaN is how pandas writes an empty cell.
        return pl.Series(column.to_numpy(), nan_to_null=True)
    values = column.astype(object).to_numpy(na_value=None).tolist()
    with suppress(TypeError, ValueError):
        return pl.Series(values, dtype=pl.String)
    return pl.Series([as_text(value) for value in values], dtype=pl.String)
