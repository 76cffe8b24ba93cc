"""Table files in, sheets out."""

import json
from collections.abc import Iterable

import polars as pl

from palate.data.tables.columns import Vocabulary
from palate.data.tables.delimited import read_delimited
from palate.data.tables.frames import as_text, from_polars
from palate.data.tables.sheet import Sheet
from palate.data.tables.sources import File, damaged
from palate.data.tables.workbooks import read_workbook
from palate.errors import PalateError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson", ".json", ".parquet")


def open_file(file: File, vocabulary: Vocabulary) -> list[Sheet]:
    """Read a file by its ending. Only a workbook can hold more than one table."""
    try:
        match file.suffix:
            case ".xlsx":
                return read_workbook(file, vocabulary)
            case ".parquet":
                return [from_polars(str(file), pl.read_parquet(file.content()))]
            case ".jsonl" | ".ndjson":
                return [from_polars(str(file), _json_lines(file))]
            case ".json":
                return [from_polars(str(file), _json_array(file))]
            case _:
                return [read_delimited(file, vocabulary)]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeError) as error:
        raise damaged(file, error) from error


def _json_array(file: File) -> pl.DataFrame:
    records = file.json()
    if not isinstance(records, list) or not all(isinstance(each, dict) for each in records):
        raise PalateError(
            f"{file} is in no layout that palate knows: it holds neither a schema.org, Mealie or "
            "Tandoor recipe nor a list of objects with one for each row."
        )
    return _table(records)


def _json_lines(file: File) -> pl.DataFrame:
    text = file.text()
    content = text.encode()
    try:
        inferred = pl.scan_ndjson(content, infer_schema_length=None).collect_schema()
        # As text, a column may mix 7 with "007", or a list with delimited text.
        texts = {name: pl.String for name, dtype in inferred.items() if dtype != pl.List(pl.String)}
        return pl.read_ndjson(content, schema={**inferred, **texts})
    except pl.exceptions.PolarsError:
        # Slower than polars, but it names a broken line and takes the NaN that Python writes.
        lines = enumerate(text.split("\n"), 1)
        return _table(_record(f"{file}, line {number}", line) for number, line in lines)


def _record(place: str, line: str) -> dict[str, object]:
    try:
        record = json.loads(line.strip() or "{}")
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise damaged(place, "each line must be one whole JSON object")
    return record


def _table(records: Iterable[dict[str, object]]) -> pl.DataFrame:
    texts = [{key: as_text(value) for key, value in record.items()} for record in records]
    return pl.DataFrame(texts, infer_schema_length=None)
