"""Tables as JSON objects, one for each row."""

import json
from collections.abc import Iterable, Sized

import polars as pl

from palate.data.tables.frames import as_text
from palate.data.tables.sources import File, damaged
from palate.errors import PalateError

MAX_KEYS = 1000
"""Every key becomes a column, so a new one in each object would need quadratic memory."""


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
