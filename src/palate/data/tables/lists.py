"""Lists, from list cells, from JSON, Python or R literals, or from delimited text."""

import ast
import json
from collections.abc import Callable
from contextlib import suppress

import polars as pl

from palate.data.tables import repair
from palate.data.tables.cells import FORMULA_ERROR, PLACEHOLDER, cast, text
from palate.data.tables.sheet import Sheet

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_LIST_START = r"""^(c?\(|[\[{])\s*(u?["'\u2018-\u201e]|[\[{])"""
_WHOLE_LIST = rf"^(?:c?\(|[\[{{])(?:\s*(?:u?(?:{_QUOTED})|null|None|nan|NaN|NA)\s*,?)*\s*[\])}}]$"
_EMPTY_IN_R = r"^character\(0\)$"
_DELIMITERS = ("\n", "|", "^", ";")


def prose(sheet: Sheet, column: pl.Series) -> pl.Series:
    """Text for people to read. A list, such as of steps, becomes one item a line."""
    lines = _items(sheet, column, _unsplit)
    trimmed = lines.list.eval(pl.element().str.strip_chars().replace("", None))
    joined = trimmed.list.join("\n")
    repaired = repair.repaired(joined)
    _note_repairs(sheet, joined != repaired, joined)
    return repair.printable(repaired)


def parsed(sheet: Sheet, column: pl.Series) -> pl.Series:
    """Each cell as a list of tidy texts; an empty list is null."""
    items = _items(sheet, column, _delimited)
    repaired = map_items(items, repair.repaired)
    changed = items != repaired
    if changed.any():
        _note_repairs(sheet, changed, items.list.set_difference(repaired).list.first())
    tidy = map_items(repaired, repair.printable).list.drop_nulls()
    return pl.select(pl.when(tidy.list.len() > 0).then(tidy)).to_series()


def merged(*columns: pl.Series) -> pl.Series:
    """Each row's items from all `columns` of lists, in order."""
    return pl.select(pl.concat_list(pl.lit(each).fill_null([]) for each in columns)).to_series()


def unquoted(literals: pl.Series) -> pl.Series:
    """The values of JSON or Python string literals. Only unusual escapes reach Python."""
    bare = literals.str.slice(1).str.head(-1)
    if not bare.str.contains("\\", literal=True).any():
        return bare
    unusual = literals.filter(bare.str.contains(r"""\\[^n'"]""")).unique()
    bare = bare.str.replace_many([r"\n", r"\'", r"\""], ["\n", "'", '"'])
    if unusual.is_empty():
        return bare
    return literals.replace_strict(unusual, list(map(_unescaped, unusual)), default=bare)


def map_items(items: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`change` applied to the items of all the lists at once."""
    each = pl.element().map_batches(change, return_dtype=pl.String, is_elementwise=True)
    return items.list.eval(each)


def _items(
    sheet: Sheet, column: pl.Series, split: Callable[[Sheet, pl.Series], pl.Series]
) -> pl.Series:
    """Each cell as a list. `split` makes one of a cell that is plain text."""
    if isinstance(column.dtype, pl.List | pl.Array):
        return cast(sheet, column, pl.List(pl.String))
    written = text(sheet, column)
    no_value = written.str.contains(f"{FORMULA_ERROR}|{PLACEHOLDER}").fill_null(False)
    sheet.note(no_value, written, f"{written.name} cells read as unknown")
    written = written.set(no_value, None)
    quoted = written.str.contains(f"{_WHOLE_LIST}|{_EMPTY_IN_R}").fill_null(False)
    literals = map_items(written.set(~quoted, None).str.extract_all(_QUOTED), unquoted)
    return literals.zip_with(quoted, split(sheet, written.set(quoted, None)))


def _unsplit(sheet: Sheet, written: pl.Series) -> pl.Series:
    return written.reshape((-1, 1)).arr.to_list()


def _delimited(sheet: Sheet, written: pl.Series) -> pl.Series:
    """Split at line breaks and at the delimiter that most of the column's cells use."""
    problem = 'is not a whole list of texts. Write it as ["1 onion, chopped", "2 eggs"].'
    sheet.refuse(written.str.contains(_LIST_START), written, problem)
    written = written.str.replace(r"^\[([^\[\]]*)\]$", "$1")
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


def _note_repairs(sheet: Sheet, where: pl.Series, garbled: pl.Series) -> None:
    sheet.note(where, garbled, f"{garbled.name} cells repaired: garbled characters")


def _unescaped(literal: str) -> str:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError):
            # Encoding rejects half of a surrogate pair, which polars cannot hold.
            return str(parse(literal)).encode().decode()
    return literal[1:-1]
