"""A raw input table, and the warnings collected while parsing it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from palate.data.dataset import EXAMPLES, Finding
from palate.data.schema import LONGEST_CELLS, LONGEST_TEXT
from palate.data.tables.columns import ColumnAliases, Header, column_key
from palate.errors import PalateError

HEADER_WITHIN = 50
"""How many rows from the top the header may be, under a title or export details."""


@dataclass
class Sheet:
    """Unparsed columns that know their row numbers, so that every message can point to a cell."""

    source: str
    titles: list[str]
    cells: pl.DataFrame
    """In the order of `titles`; `select` gives them our names."""
    rows: pl.Series
    """For messages: each row's number in its file, or a text that says where it came from."""
    semicolons: bool = False
    """Whether the file is semicolon-separated, a hint that it may use decimal commas."""
    many_authors: bool = False
    """Whether number formats may differ from row to row, as in pages from different sites."""
    findings: list[Finding] = field(default_factory=list)
    headers: dict[str, Header] = field(default_factory=dict)
    """What the titles said, by our name for the column; filled by `select`."""

    def __post_init__(self) -> None:
        self.keep(~_empty_rows(self.cells))

    def has(self, *titles: str) -> bool:
        return set(map(column_key, titles)) <= set(map(column_key, self.titles))

    def pop(self, title: str) -> pl.Series:
        """Remove and return a column, for a layout to convert. A missing one is all null."""
        if not self.has(title):
            return pl.repeat(None, self.rows.len(), dtype=pl.String, eager=True).alias(title)
        position = [column_key(each) for each in self.titles].index(column_key(title))
        column = self.cells.to_series(position)
        self.cells = self.cells.drop(column.name)
        return column.alias(self.titles.pop(position))

    def add(self, **columns: pl.Series | pl.Expr) -> None:
        self.titles += columns
        self.cells = self.cells.with_columns(**{f"+{name}": new for name, new in columns.items()})

    def select(self, table: str, aliases: ColumnAliases) -> None:
        """Keep the columns that `table` has, under our names, and report the others."""
        headers = [aliases.header(table, title) for title in self.titles]
        known = [(header, at) for at, header in enumerate(headers) if header]
        positions: dict[str, int] = {}
        for header, position in sorted(known, key=lambda pair: pair[0].rank):
            if header.name not in positions:
                positions[header.name], self.headers[header.name] = position, header
            elif header == self.headers[header.name]:
                raise PalateError(f"{self.source} has two columns for {header.name!r}. Remove one.")
        ignored = [
            repr(title) if title else f"column {at + 1}"
            for at, (title, column) in enumerate(zip(self.titles, self.cells, strict=True))
            if at not in positions.values() and (title or not _empty_rows(column.to_frame()).all())
        ]
        self.report(ignored, "columns ignored", examples=len(ignored))
        self.cells = pl.DataFrame(
            self.cells.to_series(at).alias(name) for name, at in positions.items()
        )
        for column in self.cells:
            self._refuse_long(column)

    def require(self, *names: str, can_map: bool = True) -> None:
        if missing := [name for name in names if name not in self.cells]:
            mapping = (
                f"Say which it is with --column {missing[0]}=NAME, or in Python with columns=."
            )
            raise PalateError(
                f"{self.source} has no column {' or '.join(map(repr, missing))}. Its columns are: "
                f"{', '.join(self.titles) or 'none':.400}. "
                + (mapping if can_map else f"Start it with the titles {' and '.join(names)}.")
            )

    def keep(self, where: pl.Series) -> None:
        if not where.all():
            self.cells = self.cells.filter(where)
            self.rows = self.rows.filter(where)

    def skip(self, where: pl.Series, values: pl.Series, reason: str) -> None:
        """Drop the rows `where`, and report them."""
        self.note(where, values, f"rows skipped: {reason}")
        self.keep(~where.fill_null(False))

    def note(self, where: pl.Series, values: pl.Series, problem: str) -> None:
        """Report the rows `where`, if any, with their `values` as examples."""
        if count := int(where.sum()):
            examples = self._examples(where, values)
            self.findings.append(Finding(self.source, problem, count, examples))

    def report(self, things: Sequence[str], problem: str, examples: int = EXAMPLES) -> None:
        """Report `things`, if any, that are not rows of the table."""
        if things:
            shown = tuple(things[:examples])
            self.findings.append(Finding(self.source, problem, len(things), shown))

    def refuse(self, where: pl.Series, values: pl.Series, problem: str) -> None:
        """Raise if any row is in `where`. The message quotes the first, followed by `problem`."""
        if count := int(where.sum()):
            first = self._examples(where, values)[0]
            others = f" ({count:,} rows are like this.)" if count > 1 else ""
            raise PalateError(f"{self.source}, column {values.name!r}, {first} {problem}{others}")

    def _refuse_long(self, column: pl.Series) -> None:
        if column.dtype in (pl.String, pl.List(pl.String)):
            texts = column if column.dtype == pl.String else column.list.join("")
            most = LONGEST_CELLS.get(column.name, LONGEST_TEXT)
            if (texts.str.len_bytes() > most).any():  # Bytes are far quicker to count.
                problem = (
                    f"has over {most:,} characters. Shorten it, or look for an unclosed quote."
                )
                self.refuse(texts.str.len_chars() > most, texts.str.head(60), problem)

    def _examples(self, where: pl.Series, values: pl.Series) -> tuple[str, ...]:
        first = where.arg_true().head(EXAMPLES)
        places = [row if isinstance(row, str) else f"row {row}" for row in self.rows[first]]
        return tuple(
            place if value is None else f"{place}: {value!r:.80}"
            for place, value in zip(places, values[first].to_list(), strict=True)
        )


def under_heading(source: str, heading: Sequence[Sequence[str]], cells: pl.DataFrame) -> Sheet:
    """A sheet of the rows below the header, less any footer. `heading` ends with the header row."""
    *above, titles = heading
    rows = pl.int_range(1, cells.height + 1, eager=True) + len(heading)
    sheet = Sheet(source, [title.strip() for title in titles], cells, rows)
    preamble = [f"row {number}" for number, row in enumerate(above, 1) if any(row)]
    sheet.report(preamble, "rows skipped: above the header")
    labels = sheet.cells.to_series()
    if labels.tail(1).str.contains(r"(?i)^\s*((grand )?totals?:?|sum|```)\s*$").any():
        sheet.skip(sheet.rows == sheet.rows[-1], labels, "a footer below the table")
    return sheet


def heading_of(top: Sequence[Sequence[str]], aliases: ColumnAliases) -> Sequence[Sequence[str]]:
    """The rows down to the header: the row naming most columns, or else the first with text."""
    header = max(range(len(top)), key=lambda row: (aliases.header_score(top[row]), any(top[row])))
    return top[: header + 1]


def _empty_rows(columns: pl.DataFrame) -> pl.Series:
    empty = pl.repeat(True, columns.height, eager=True)
    for column in columns:
        if not empty.any():
            break
        blank = column.str.strip_chars() == "" if column.dtype == pl.String else column.is_null()
        empty &= blank.fill_null(True)
    return empty
