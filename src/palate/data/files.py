"""Files in, sheets out."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import polars as pl

from palate.data.frames import as_text, from_polars
from palate.data.report import Finding
from palate.data.sheet import Sheet, column_key
from palate.errors import PalateError

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
"""How many rows from the top the header may be, under a title or export details."""


def open_file(path: Path) -> Sheet:
    """Read a file by its ending. Libraries get bytes, so no path is taken for a glob or a URL."""
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise PalateError(f"{path} is not a kind of file that palate reads: {', '.join(READERS)}.")
    content = path.read_bytes()
    if not content.strip():
        raise PalateError(f"{path} is empty. Export it again.")
    try:
        return reader(str(path), content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise _damaged(str(path), error) from error


def _damaged(place: str, cause: object) -> PalateError:
    detail = str(cause).partition("\n")[0]
    return PalateError(f"{place} is damaged or cut short ({detail}). Mend it or export it again.")


def _parquet(source: str, content: bytes) -> Sheet:
    return from_polars(source, pl.read_parquet(content))


def _decode(source: str, content: bytes) -> tuple[str, list[Finding]]:
    from charset_normalizer import from_bytes

    match = from_bytes(content).best()
    if match is None:
        raise _damaged(source, "it is not text")
    text = io.StringIO(str(match), newline=None).read()
    if match.encoding.startswith(("utf", "ascii")):
        return text, []
    problem = f"file read as {match.encoding}, a guess: save it as UTF-8 if letters look wrong"
    return text, [Finding(source, problem, 1)]


def _json_lines(source: str, content: bytes) -> Sheet:
    text, findings = _decode(source, content)
    content = text.encode()
    try:
        inferred = pl.scan_ndjson(content, infer_schema_length=None).collect_schema()
        # As text, a column may mix 7 with "007", or a list with delimited text.
        cells = pl.read_ndjson(content, schema=dict.fromkeys(inferred, pl.String))
    except pl.exceptions.PolarsError:
        cells = pl.from_dicts(_json_records(source, text), infer_schema_length=None)
    sheet = from_polars(source, cells)
    sheet.findings += findings
    return sheet


def _json_records(source: str, text: str) -> list[dict[str, str | None]]:
    """Slower than polars, but it names a broken line and takes the NaN that Python writes."""
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            record = json.loads(line.strip() or "{}")
        except ValueError:
            record = None
        if not isinstance(record, dict):
            raise _damaged(f"{source}, line {number}", "each line must be one whole JSON object")
        records.append({key: as_text(value) for key, value in record.items()})
    return records


def _delimited(source: str, content: bytes) -> Sheet:
    text, findings = _decode(source, content)
    top = text[:100_000].split("\n")[:HEADER_WITHIN]
    layouts = {mark: [_fields(line, mark) for line in top] for mark in SEPARATORS}
    separator = max(layouts, key=lambda mark: _rank(layouts[mark][_header_row(layouts[mark])]))
    header = _header_row(layouts[separator])
    titles = layouts[separator][header]
    body = text[sum(len(line) + 1 for line in top[: header + 1]) :]
    first_row = header + 2

    last_line = body[body.rfind("\n") + 1 :]
    whole_row = last_line.strip() and last_line.count('"') % 2 == 0
    if whole_row and len(_fields(last_line, separator)) < len(titles):
        raise _damaged(source, f"it ends in the middle of the row {last_line!r:.80}")

    schema = pl.Schema({str(number): pl.String() for number in range(len(titles))})
    cells = _regular_rows(body, separator, schema)
    if cells is None:
        rows = _typed_rows(source, body, separator, len(titles), first_row)
        cells = pl.DataFrame(rows, schema=schema, orient="row")
    sheet = _under_header(source, titles, cells, first_row)
    sheet.semicolons = separator == ";"
    sheet.findings += findings
    return sheet


def _fields(line: str, separator: str) -> list[str]:
    start = line[: csv.field_size_limit()]
    return next(csv.reader([start], delimiter=separator, skipinitialspace=True))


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
    source: str, body: str, separator: str, width: int, first_row: int
) -> list[list[str]]:
    """Rows as people type them, with a bare 9" or a space before a quote; or the broken row."""
    rows: list[list[str]] = []
    lines = io.StringIO(body)
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            if any(row[width:]):
                raise PalateError(
                    f"{source}, row {first_row + len(rows)} has {len(row)} cells, but the header "
                    f"has {width}. Put double quotes around a cell that contains {separator!r}."
                )
            rows.append(row[:width] + [""] * (width - len(row)))
    except csv.Error as error:
        place = f"{source}, row {first_row + len(rows)}"
        raise _damaged(place, f"a quote is left open: {error}") from error
    return rows


def _workbook(source: str, content: bytes) -> Sheet:
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        grids = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        raise _damaged(source, error) from error
    tops = {name: grid.head(HEADER_WITHIN).fill_null("").rows() for name, grid in grids.items()}
    filled = [name for name, top in tops.items() if top]
    if not filled:
        raise PalateError(f"{source} is empty. Export it again.")
    tables = [name for name in filled if any(map(_is_header, tops[name]))] or filled[:1]
    if len(tables) > 1:
        raise PalateError(
            f"{source} has tables on the sheets {', '.join(tables)}. Save them in one folder as "
            "recipes.xlsx and interactions.xlsx, with one table in each."
        )
    (name,) = tables
    header = _header_row(tops[name])
    sheet = _under_header(source, tops[name][header], grids[name][header + 1 :], header + 2)
    if others := tuple(other for other in filled if other != name):
        problem = "sheets ignored: no column is called recipe_id"
        sheet.findings.append(Finding(source, problem, len(others), others))
    return sheet


def _is_header(row: Iterable[str]) -> bool:
    return column_key("recipe_id") in map(column_key, row)


def _rank(row: Sequence[str]) -> tuple[bool, int]:
    return _is_header(row), sum(map(bool, row))


def _header_row(top: Sequence[Sequence[str]]) -> int:
    """The first row that names recipe_id, which both tables have; else the first with text."""
    return max(range(len(top)), key=lambda row: (_is_header(top[row]), any(top[row])))


def _under_header(source: str, titles: Sequence[str], cells: pl.DataFrame, first_row: int) -> Sheet:
    rows = pl.int_range(first_row, first_row + cells.height, eager=True)
    sheet = Sheet(source, [title.strip() for title in titles], cells, rows)
    if not cells.is_empty():
        labels = cells.to_series()
        last = rows == rows.filter(labels.is_not_null()).max()
        if labels.filter(last).str.contains(r"(?i)^\s*((grand )?totals?:?|sum|```)\s*$").any():
            sheet.skip(last, labels, "a footer below the table")
    return sheet


READERS: dict[str, Callable[[str, bytes], Sheet]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".xlsx": _workbook,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".parquet": _parquet,
}
