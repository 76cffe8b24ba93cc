"""Ids, text and lists, however their cells are typed or spelled."""

import ast
import json
from collections.abc import Callable
from contextlib import suppress

import polars as pl

from palate.data.sheet import Sheet
from palate.errors import PalateError

PLACEHOLDER = r"(?i)^(n/?a|#n/a|nan|nat|null|none|\\N|[-–—?])$"
"""What people and programs write in a cell that has no value."""

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_LIST_START = r"""^(c?\(|[\[{])\s*(u?["']|[\[{])"""
_WHOLE_LIST = rf"^[\[({{](?:\s*(?:u?(?:{_QUOTED})|null|None|nan|NaN)\s*,?)*\s*[\])}}]$"
_INVISIBLE = r"\x1b\[[\d;]*m|[\p{Cc}&&[^\t\n]]"
_DELIMITERS = ("\n", "|", "^", ";")


def text(sheet: Sheet, name: str) -> pl.Series:
    """The column as trimmed text; a blank cell is null."""
    return _trimmed(_cast(sheet, name, pl.String()))


def keep_identified(sheet: Sheet, *names: str) -> None:
    """Turn the id columns `names` into text, and skip the rows that lack one."""
    for name in names:
        ids = _ids(sheet, name)
        if ids.is_null().all():
            state = "has no rows" if ids.is_empty() else f"has no value in the column {name!r}"
            raise PalateError(f"{sheet.source} {state}. Fill it in or export it again.")
        sheet.cells = sheet.cells.with_columns(ids)
        sheet.skip(ids.is_null(), ids, f"{name} is empty")


def prose(sheet: Sheet, name: str) -> pl.Series:
    """Text for people to read. A list, such as of steps, becomes one item a line."""
    return _tidied(sheet, _items(sheet, name, _unsplit)).list.join("\n")


def lists(sheet: Sheet, name: str) -> pl.Series:
    """Lists from list cells, JSON, Python literals or delimited text; an empty list is null."""
    return _tidied(sheet, _items(sheet, name, _delimited))


def _trimmed(column: pl.Series) -> pl.Series:
    return column.str.strip_chars().replace("", None)


def _cast(sheet: Sheet, name: str, dtype: pl.DataType) -> pl.Series:
    column = sheet.cells[name]
    if column.dtype.is_float():
        column = column.fill_nan(None)
    # polars would cast a record to text, in a spelling of its own.
    if getattr(column.dtype, "inner", column.dtype) != pl.Struct:
        with suppress(pl.exceptions.PolarsError):
            return column.cast(dtype)
    raise PalateError(
        f"{sheet.source}, column {name!r} holds {column.dtype}. Store it as plain text or numbers."
    )


def _ids(sheet: Sheet, name: str) -> pl.Series:
    column = sheet.cells[name]
    if column.dtype.is_integer():
        return column.cast(pl.String)
    rounded = "has lost digits by being stored as a number. Export the column as text."
    if column.dtype.is_float():
        column = column.fill_nan(None)
        exact_below = 2**53 if column.dtype == pl.Float64 else 2**24
        sheet.refuse(column.abs() >= exact_below, column, rounded)
        return column.cast(pl.String).str.strip_suffix(".0")
    ids = text(sheet, name)
    sheet.refuse(ids.str.contains(r"^\d[.,]\d+[Ee]\+\d+$"), ids, rounded)
    return ids


def _items(sheet: Sheet, name: str, split: Callable[[Sheet, pl.Series], pl.Series]) -> pl.Series:
    """Each cell as a list. `split` makes one of a cell that is plain text."""
    if isinstance(sheet.cells[name].dtype, pl.List | pl.Array):
        return _cast(sheet, name, pl.List(pl.String))
    written = text(sheet, name)
    quoted = written.str.contains(_WHOLE_LIST).fill_null(False)
    literals = _map_items(written.set(~quoted, None).str.extract_all(_QUOTED), _unquoted)
    return literals.zip_with(quoted, split(sheet, written.set(quoted, None)))


def _unsplit(sheet: Sheet, written: pl.Series) -> pl.Series:
    return written.reshape((-1, 1)).arr.to_list()


def _delimited(sheet: Sheet, written: pl.Series) -> pl.Series:
    """Split at line breaks and at the delimiter that most of the column's cells use."""
    problem = 'is not a whole list of texts. Write it as ["1 onion, chopped", "2 eggs"].'
    sheet.refuse(written.str.contains(_LIST_START), written, problem)
    placeholder = written.str.contains(PLACEHOLDER).fill_null(False)
    sheet.note(placeholder, written, f"{written.name} cells read as unknown")
    written = written.set(placeholder, None).str.replace(r"^\[([^\[\]]*)\]$", "$1")
    # "1 onion, chopped" is one ingredient, but "quick, vegan" is two tags.
    marks = (*_DELIMITERS, ",") if written.name == "tags" else _DELIMITERS
    delimiter = max(marks, key=lambda mark: written.str.contains(mark, literal=True).sum())
    items = written.str.replace_all(delimiter, "\n", literal=True).str.split("\n")
    sheet.note(
        (items.list.len() == 1) & written.str.contains(r"[,;|^]"),
        written,
        f"{written.name} cells read as one item: put | between items if there are several",
    )
    return items


def _tidied(sheet: Sheet, items: pl.Series) -> pl.Series:
    repaired = _map_items(items, _repaired)
    garbled = items.list.set_difference(repaired).list.first()
    sheet.note(garbled.is_not_null(), garbled, f"{items.name} cells repaired: garbled characters")
    tidy = _map_items(repaired, _printable).list.drop_nulls()
    return pl.select(pl.when(tidy.list.len() > 0).then(tidy)).to_series()


def _printable(written: pl.Series) -> pl.Series:
    plain = written.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
    return _trimmed(plain.str.replace_all(_INVISIBLE, ""))


def _map_items(items: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    each = pl.element().map_batches(change, return_dtype=pl.String, is_elementwise=True)
    return items.list.eval(each)


def _unquoted(literals: pl.Series) -> pl.Series:
    bare = literals.str.slice(1).str.head(-1)
    escaped = literals.filter(literals.str.contains("\\", literal=True)).unique()
    if escaped.is_empty():
        return bare
    return literals.replace_strict(escaped, list(map(_unescaped, escaped)), default=bare)


def _unescaped(literal: str) -> str:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError):
            # Encoding rejects half of a surrogate pair, which polars cannot hold.
            return str(parse(literal)).encode().decode()
    return literal[1:-1]


def _repaired(written: pl.Series) -> pl.Series:
    """Undo mojibake, such as "jalapeÃ±o". Only distinct, non-ASCII values reach Python."""
    suspects = written.filter(written.str.len_bytes() > written.str.len_chars()).unique()
    if suspects.is_empty():
        return written
    from ftfy import fix_encoding

    return written.replace(suspects, [fix_encoding(suspect) for suspect in suspects])
