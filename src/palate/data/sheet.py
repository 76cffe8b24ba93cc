"""A table as its owner wrote it, and what reading finds in it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from palate.data.report import Finding
from palate.errors import PalateError

EXAMPLES = 3


def column_key(title: str) -> str:
    """What "recipe_id", "Recipe ID" and "RecipeId" have in common."""
    return re.sub(r"[\W_]", "", title).casefold()


@dataclass
class Sheet:
    """Unparsed columns that know their row numbers, so that every message can point to a cell."""

    source: str
    titles: Sequence[str]
    cells: pl.DataFrame
    """In the order of `titles`; `select` gives them their names."""
    rows: pl.Series
    """The number that the user sees beside each row."""
    semicolons: bool = False
    """Whether semicolons separate the fields, as they do where 1.234 is over a thousand."""
    findings: list[Finding] = field(default_factory=list)

    def has(self, name: str) -> bool:
        return column_key(name) in map(column_key, self.titles)

    def select(self, names: Iterable[str], *, required: Sequence[str]) -> None:
        """Keep the columns called `names`, respelled so, and the rows that are not empty."""
        if missing := [repr(name) for name in required if not self.has(name)]:
            raise PalateError(
                f"{self.source} has no column {' or '.join(missing)}. Its columns are: "
                f"{', '.join(self.titles) or 'none':.400}. Add or rename what is missing."
            )
        wanted = {column_key(name): name for name in names}
        kept: dict[str, pl.Series] = {}
        ignored = []
        self.keep(~_empty_rows(self.cells))
        for number, (title, column) in enumerate(zip(self.titles, self.cells, strict=True), 1):
            name = wanted.get(column_key(title))
            if name in kept:
                raise PalateError(f"{self.source} has two columns for {name!r}. Remove one.")
            if name:
                kept[name] = column
            elif title or not _empty_rows(column.to_frame()).all():
                ignored.append(repr(title) if title else f"column {number}")
        if ignored:
            problem = "columns ignored: palate does not use these names"
            self.findings.append(Finding(self.source, problem, len(ignored), tuple(ignored)))
        self.titles = list(kept)
        self.cells = pl.DataFrame(kept)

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

    def refuse(self, where: pl.Series, values: pl.Series, problem: str) -> None:
        """Stop at the first of the rows `where`, if any. `problem` continues from its value."""
        if count := int(where.sum()):
            first = self._examples(where, values)[0]
            others = f" ({count:,} rows are like this.)" if count > 1 else ""
            raise PalateError(f"{self.source}, column {values.name!r}, {first} {problem}{others}")

    def _examples(self, where: pl.Series, values: pl.Series) -> tuple[str, ...]:
        first = where.arg_true().head(EXAMPLES)
        return tuple(
            f"row {row}" if value is None else f"row {row}: {value!r:.80}"
            for row, value in zip(self.rows[first], values[first].to_list(), strict=True)
        )


def _empty_rows(cells: pl.DataFrame) -> pl.Series:
    empty = pl.repeat(True, cells.height, eager=True)
    for column in cells:
        if not empty.any():
            break
        blank = column.str.strip_chars() == "" if column.dtype == pl.String else column.is_null()
        empty &= blank.fill_null(True)
    return empty
