"""Files in, sheets out."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import polars as pl

from palate.data.frames import as_text, from_polars
from palate.data.report import Finding
from palate.data.sheet import EXAMPLES, Sheet, column_key
from palate.errors import PalateError

SEPARATORS = ",;\t|"
FOOTER = r"(?i)^\s*((grand )?totals?:?|sum|```)\s*$"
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
    except (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        UnicodeError,
    ) as error:
        raise _damaged(str(path), error) from error


def _damaged(place: str, cause: object) -> PalateError:
    detail = str(cause).partition("\n")[0]
    return PalateError(f"{place} is damaged or cut short ({detail}). Mend it or export it again.")


def _parquet(source: str, content: bytes) -> Sheet:
    return from_polars(source, pl.read_parquet(content))


def _decode(source: str, content: bytes) -> tuple[str, list[Finding]]:
    from chardet import detect

    encoding = detect(content, max_bytes=len(content))["encoding"]
    if encoding is None:
        raise _damaged(source, "it is not text")
    text = content.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    if encoding.lower().startswith(("utf", "ascii")):
        return text, []
    problem = f"file read as {encoding}, a guess: save it as UTF-8 if letters look wrong"
    return text, [Finding(source, problem, 1)]


def _json_lines(source: str, content: bytes) -> Sheet:
    text, findings = _decode(source, content)
    content = text.encode()
    try:
        inferred = pl.scan_ndjson(content, infer_schema_length=None).collect_schema()
        # As text, a column may mix 7 with "007", or a list with delimited text.
        texts = {name: pl.String for name, dtype in inferred.items() if dtype != pl.List(pl.String)}
        cells = pl.read_ndjson(content, schema={**inferred, **texts})
    except pl.exceptions.PolarsError:
        cells = pl.DataFrame(_json_records(source, text), infer_schema_length=None)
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
    headings = {mark: _heading([_fields(line, mark) for line in top]) for mark in SEPARATORS}
    separator = max(headings, key=lambda mark: _rank(headings[mark][-1]))
    heading = headings[separator]
    if not any(heading[-1]):
        raise PalateError(f"{source} has no header. Put the column names in its first row.")
    width = len(heading[-1])
    body = text[sum(len(line) + 1 for line in top[: len(heading)]) :]

    last_line = body[body.rfind("\n") + 1 :]
    whole_row = last_line.strip() and last_line.count('"') % 2 == 0
    if whole_row and len(_fields(last_line, separator)) < width:
        raise _damaged(source, f"it ends in the middle of the row {last_line!r:.80}")

    schema = pl.Schema({str(number): pl.String() for number in range(width)})
    cells = _regular_rows(body, separator, schema)
    if cells is None:
        rows = _typed_rows(source, body, separator, width, first_row=len(heading) + 1)
        cells = pl.DataFrame(rows, schema=schema, orient="row")
    sheet = _framed(source, heading, cells)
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
    heading = _heading(tops[name])
    sheet = _framed(source, heading, grids[name][len(heading) :])
    if others := tuple(other for other in filled if other != name):
        problem = "sheets ignored: no column is called recipe_id"
        sheet.findings.append(Finding(source, problem, len(others), others))
    return sheet


def _is_header(row: Iterable[str]) -> bool:
    return column_key("recipe_id") in map(column_key, row)


def _rank(row: Sequence[str]) -> tuple[bool, int]:
    return _is_header(row), sum(map(bool, row))


def _heading(top: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """The rows down to the first that names recipe_id, or else to the first with any text."""
    header = max(range(len(top)), key=lambda row: (_is_header(top[row]), any(top[row])))
    return top[: header + 1]


def _framed(source: str, heading: Sequence[Sequence[str]], cells: pl.DataFrame) -> Sheet:
    """The table without its title and footer. `heading` is every row down to the header."""
    *above, titles = heading
    rows = pl.int_range(1, cells.height + 1, eager=True) + len(heading)
    sheet = Sheet(source, [title.strip() for title in titles], cells, rows)
    if preamble := [f"row {number}" for number, row in enumerate(above, 1) if any(row)]:
        problem = "rows skipped: above the header"
        sheet.findings.append(Finding(source, problem, len(preamble), tuple(preamble[:EXAMPLES])))
    labels = cells.to_series()
    if labels.drop_nulls().tail(1).str.contains(FOOTER).any():
        last = rows == rows.filter(labels.is_not_null()).max()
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
