"""Table files in, sheets out."""

import polars as pl

from palate.data.tables.columns import Vocabulary
from palate.data.tables.delimited import read_delimited
from palate.data.tables.frames import from_polars
from palate.data.tables.records import read_json_array, read_json_lines
from palate.data.tables.sheet import Sheet
from palate.data.tables.sources import File, damaged
from palate.data.tables.workbooks import read_workbook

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
                return [from_polars(str(file), read_json_lines(file))]
            case ".json":
                return [from_polars(str(file), read_json_array(file))]
            case _:
                return [read_delimited(file, vocabulary)]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeError) as error:
        raise damaged(file, error) from error
