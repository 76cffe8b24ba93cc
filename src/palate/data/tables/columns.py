"""Mapping column titles to palate's column names and units."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from palate.errors import PalateError, unknown

TABLES = ("recipes", "interactions")
GLOSSARY = "glossary"

_PER_SERVING = re.compile(r"\b(per )?(serving|portion)$|\bper (serving|portion)\b")
_PER_OTHER = re.compile(r"\b(per )?100 ?(g|ml)\b|\bper (recipe|dish)\b")
_SCALE = re.compile(r"\b(?:([01]) (?:to )?|out of )(\d+)\b")


@cache
def lexicon(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "lexicons" / f"{name}.toml").read_text("utf-8"))


@cache
def units_of(column: str) -> dict[str, float]:
    """The units that a column may be written in, each with its factor to the standard unit."""
    units = lexicon("units")
    sizes = units.get(units["columns"].get(column), {})
    return {unit: float(size) for unit, size in sizes.items()}


def column_key(title: str) -> str:
    """A normalised title, equal for "recipe_id", "Recipe ID" and "RecipeId"."""
    return re.sub(r"[\W_]", "", title.replace("%", "percent")).casefold()


@dataclass(frozen=True)
class Header:
    """What a column's title means."""

    name: str
    rank: int
    """Of several titles for one column, the lowest wins."""
    unit: str | None = None
    """A key of `units_of(name)` or, for ratings, a scale such as "1-10"."""
    per_serving: bool = True


@dataclass(frozen=True)
class ColumnAliases:
    """Maps titles to our columns, by the aliases in `lexicons/` and the user's own."""

    mapped: Mapping[str, str] = field(default_factory=dict)
    """Maps our "column" or "table.column" to the user's title, or to "" to ignore the column."""

    def __post_init__(self) -> None:
        names = {name for table in TABLES for name in lexicon("columns")[table]}
        qualified = {f"{table}.{name}" for table in TABLES for name in lexicon("columns")[table]}
        for ours in self.mapped:
            if ours not in names | qualified:
                raise unknown("column", ours, names)

    def header(self, table: str, title: str) -> Header | None:
        usual = _by_alias(table, title)
        for ours, theirs in self.mapped.items():
            name = ours.removeprefix(f"{table}.")
            if name not in lexicon("columns")[table]:
                continue
            if theirs and column_key(theirs) == column_key(title):
                return _parse_title(name, title, rank=-1)[0]
            if not theirs and usual and usual.name == name:
                return None
        return usual

    def names(self, table: str, titles: Iterable[str]) -> set[str]:
        return {header.name for title in titles if (header := self.header(table, title))}

    def header_score(self, row: Iterable[str]) -> int:
        """Score a row as a possible header, by how many columns of one table it names.

        `recipe_id` with any other column adds 10, so that a header outranks a row of data that
        happens to list nutrients.
        """
        titles = [cell for cell in row if len(cell) < 100]
        named = [self.names(table, titles) for table in TABLES]
        if len(of_glossary := self.names(GLOSSARY, titles)) > 1:
            named.append(of_glossary)
        return max(len(names) + 10 * (len(names) > 1 and "recipe_id" in names) for names in named)

    def refuse_unused(self, titles: Iterable[str]) -> None:
        found = {column_key(title): title for title in titles}
        for ours, theirs in self.mapped.items():
            if theirs and column_key(theirs) not in found:
                raise PalateError(
                    f"--column {ours}={theirs}: no table has a column {theirs!r}. The columns "
                    f"are: {', '.join(found.values()):.400}."
                )


@lru_cache(maxsize=4096)
def _by_alias(table: str, title: str) -> Header | None:
    for name, ranks in _aliases(table).items():
        for key in (column_key(title), _parse_title(name, title, 0)[1]):
            if key in ranks:
                return _parse_title(name, title, ranks[key])[0]
    return None


@cache
def _aliases(table: str) -> dict[str, dict[str, int]]:
    return {
        name: {column_key(alias): rank for rank, alias in enumerate([name, *others])}
        for name, others in lexicon("columns")[table].items()
    }


def _parse_title(name: str, title: str, rank: int) -> tuple[Header, str]:
    """Parse `title` as column `name`: its `Header`, and its `column_key` without the unit."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|[A-Z]$)", " ", title).replace("%", " percent")
    words = " ".join(re.findall(r"[^\W_]+", spaced)).casefold()
    if name == "rating" and (scale := _SCALE.search(words)):
        return Header(name, rank, f"{scale[1] or 0}-{scale[2]}"), column_key(words[: scale.start()])
    units = units_of(name)
    if not units:
        return Header(name, rank), column_key(words)
    words, other_bases = _PER_OTHER.subn("", words)
    *start, last = _PER_SERVING.sub("", words).split() or [""]
    unit = last if last in units else None
    rest = " ".join(start).removesuffix(" in") if unit and start else " ".join([*start, last])
    # Where energy is stated twice, prefer kcal: converting from kJ would add a rounding error.
    converted = unit is not None and units[unit] != 1
    demotion = 0 if rank < 0 else 100 * converted + 200 * other_bases
    return Header(name, rank + demotion, unit, per_serving=not other_bases), column_key(rest)
