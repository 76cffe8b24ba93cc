"""Parsing cells as ids, text, booleans and lists, and repairing garbled text."""

import ast
import json
from collections.abc import Callable
from contextlib import suppress

import polars as pl

from palate.data.tables.columns import lexicon
from palate.data.tables.sheet import Sheet
from palate.errors import PalateError

PLACEHOLDER = r"(?i)^(n/?a|nan|nat|null|none|\\N|[-–—?])$"
"""What people and programs write in a cell that has no value."""
FORMULA_ERROR = r"^#(N/A|[A-Z/0]+[!?])$"
UNCOMPUTED = "#UNCOMPUTED!"
"""What a workbook's formula is read as, if it was saved without its result."""

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_LIST_START = r"""^(c?\(|[\[{])\s*(u?["'\u2018-\u201e]|[\[{])"""
_WHOLE_LIST = rf"^(?:c?\(|[\[{{])(?:\s*(?:u?(?:{_QUOTED})|null|None|nan|NaN|NA)\s*,?)*\s*[\])}}]$"
_EMPTY_IN_R = r"^character\(0\)$"
_DELIMITERS = ("\n", "|", "^", ";")

_MOJIBAKE = r"[\xc2-\xf4\u221a\u201a][^\x00-\x7f]|[ÂÃ] "
"""UTF-8 that was read as Windows-1252 or Mac Roman, perhaps losing a no-break space."""
_UNTIDY = r"[^\t\n -~]"
_LINE_END = r"\r\n?|[\v\f\x85]"
_INVISIBLE = r"\x1b\[[\d;]*m|[\p{Cc}\u200b\ufeff&&[^\t\n]]"


def text(sheet: Sheet, column: pl.Series) -> pl.Series:
    """The column as trimmed text; a blank cell is null."""
    return cast(sheet, column, pl.String()).str.strip_chars().replace("", None)


def keep_identified(sheet: Sheet, *names: str) -> None:
    """Turn the id columns `names` into text, and skip the rows that lack one."""
    for name in names:
        ids = _ids(sheet, sheet.cells[name])
        if ids.is_null().all():
            state = "has no rows" if ids.is_empty() else f"has no value in the column {name!r}"
            raise PalateError(f"{sheet.source} {state}. Fill it in or export it again.")
        sheet.cells = sheet.cells.with_columns(ids)
        sheet.skip(ids.is_null(), ids, f"{name} is empty")


def refuse_formula_errors(sheet: Sheet, written: pl.Series) -> None:
    problem = "is a formula without its result. Open the file in a spreadsheet, and save it again."
    sheet.refuse(written == UNCOMPUTED, written, problem)
    problem = "is a formula error. Mend the formula, or empty the cell."
    sheet.refuse(written.str.contains(FORMULA_ERROR), written, problem)


def flags(sheet: Sheet, column: pl.Series) -> pl.Series:
    words = lexicon("words")
    meanings = dict.fromkeys([*words["yes"], "1", "1.0"], True)
    meanings |= dict.fromkeys([*words["no"], "0", "0.0"], False)
    written = text(sheet, column).str.to_lowercase()
    parsed = written.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
    unread = parsed.is_null() & ~written.str.contains(PLACEHOLDER)
    sheet.refuse(unread, column, "is neither true nor false.")
    return parsed


def cast(sheet: Sheet, column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The column as text or as lists of text, or an error if it holds something else."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    # Refuse structs, which polars would silently cast to text in its own format.
    if getattr(column.dtype, "inner", column.dtype) != pl.Struct:
        with suppress(pl.exceptions.PolarsError):
            return column.cast(dtype)
    raise PalateError(
        f"{sheet.source}, column {column.name!r} holds {column.dtype}. "
        "Store it as plain text or numbers."
    )


def _ids(sheet: Sheet, column: pl.Series) -> pl.Series:
    if column.dtype.is_integer():
        return column.cast(pl.String)
    rounded = "has lost digits by being stored as a number. Export the column as text."
    if column.dtype.is_float():
        column = column.fill_nan(None)
        exact_below = 2**53 if column.dtype == pl.Float64 else 2**24
        sheet.refuse(column.abs() >= exact_below, column, rounded)
        return column.cast(pl.String).str.strip_suffix(".0")
    ids = text(sheet, column)
    sheet.refuse(ids.str.contains(r"^\d[.,]\d+[Ee]\+\d+$"), ids, rounded)
    refuse_formula_errors(sheet, ids)
    # pandas writes a column of whole numbers with gaps as 7.0.
    pointed = ids.str.contains(r"^\d+\.0$")
    if pointed.all():
        sheet.note(pointed, ids, f"{ids.name} cells read without their .0")
        return ids.str.strip_suffix(".0")
    return ids


def prose(sheet: Sheet, column: pl.Series) -> pl.Series:
    """The column as cleaned free text. A list, such as of steps, becomes one item a line."""
    lines = _items(sheet, column, _unsplit)
    trimmed = lines.list.eval(pl.element().str.strip_chars().replace("", None))
    joined = trimmed.list.join("\n")
    mended = repaired(joined)
    _note_repairs(sheet, joined != mended, joined)
    return printable(mended)


def as_lists(sheet: Sheet, column: pl.Series) -> pl.Series:
    """Each cell as a list of tidy texts; an empty list is null."""
    items = _items(sheet, column, _delimited)
    mended = map_items(items, repaired)
    changed = items != mended
    if changed.any():
        _note_repairs(sheet, changed, items.list.set_difference(mended).list.first())
    tidy = map_items(mended, printable).list.drop_nulls()
    return pl.select(pl.when(tidy.list.len() > 0).then(tidy)).to_series()


def concatenated(*columns: pl.Series) -> pl.Series:
    """Each row's items from all `columns` of lists, in order."""
    return pl.select(pl.concat_list(pl.lit(each).fill_null([]) for each in columns)).to_series()


def unquoted(literals: pl.Series) -> pl.Series:
    """The values of JSON or Python string literals. Only rare escapes take the slow path."""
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
    """Each cell as a list. `split` handles the cells that are plain text, not list literals."""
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


def repaired(written: pl.Series) -> pl.Series:
    """Undo mojibake, such as "jalapeÃ±o". For speed, ftfy sees only distinct suspect values."""
    suspects = written.filter(written.str.contains(_MOJIBAKE)).unique()
    if suspects.is_empty():
        return written
    from ftfy import fix_encoding

    return written.replace(suspects, [fix_encoding(suspect) for suspect in suspects])


def printable(written: pl.Series) -> pl.Series:
    """NFC-normalised and trimmed, without control characters; a blank is null."""
    untidy = written.str.contains(_UNTIDY).arg_true()
    plain = written[untidy].str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
    plain = plain.str.replace_all(_LINE_END, "\n").str.replace_all(_INVISIBLE, "")
    return written.clone().scatter(untidy, plain).str.strip_chars().replace("", None)
