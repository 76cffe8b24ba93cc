"""Recipes and interactions in clean tables, with the findings from reading them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import polars as pl

from palate.data.features import describe
from palate.data.ids import indices_of
from palate.data.schema import Opinion
from palate.errors import PalateError
from palate.food.glossary import NO_GLOSSARY, Glossary
from palate.scoring.arrays import Flags, Floats, Ints
from palate.writing import replacing

EXAMPLES = 3
_COUNTED = re.compile(r"\b(cell|column|file|list|panel|rating|recipe|row|sheet)s\b")


@dataclass(frozen=True)
class Finding:
    """A warning from reading the data: one kind of skipped row or suspect value, with a count."""

    source: str
    """The file, or the name of the data frame."""
    problem: str
    """What was counted, in the plural, and what was done: "rows skipped: user_id is empty"."""
    count: int
    examples: tuple[str, ...] = ()
    """The first few, such as "row 12: 'pie'"."""

    def __str__(self) -> str:
        problem = _COUNTED.sub(r"\1", self.problem, count=1) if self.count == 1 else self.problem
        examples = f" ({'; '.join(self.examples)})" if self.examples else ""
        return f"{self.source}: {self.count:,} {problem}{examples}"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Make one with `palate.read` or `palate.simulate`."""

    recipes: pl.DataFrame
    """Every column of `schema.RECIPES`; one row for each id. Null is unknown."""
    interactions: pl.DataFrame
    """Every column of `schema.INTERACTIONS`; one row for each user and recipe, all in `recipes`."""
    findings: tuple[Finding, ...] = ()
    layout: str = "palate"
    """The layout that the files were recognised as."""
    glossary: Glossary | None = None
    """None if none was given."""
    estimates: bool = True
    """Whether missing nutrients are estimated, here and in recipes that the service adds."""
    events: Mapping[str, str] = field(default_factory=dict)
    """What each event means, here and when the service is told of one."""

    @cached_property
    def user_ids(self) -> pl.Series:
        """Everyone with any row, sorted."""
        return self.interactions["user_id"].unique().sort()

    @cached_property
    def user_rows(self) -> Ints:
        """For each interaction, its user's index in `user_ids`."""
        return indices_of(self.interactions["user_id"], self.user_ids)

    @cached_property
    def recipe_rows(self) -> Ints:
        """For each interaction, its recipe's row in `recipes`."""
        return indices_of(self.interactions["recipe_id"], self.recipes["recipe_id"])

    @cached_property
    def liked(self) -> Flags:
        """For each interaction, whether it is a like."""
        return (self.interactions["opinion"] == Opinion.LIKE).to_numpy()

    @cached_property
    def strengths(self) -> Floats:
        """For each interaction, how much of a like it is: its events' weight, or else 1 or 0."""
        return (
            self.interactions["weight"]
            .fill_null(pl.Series(self.liked, dtype=pl.Float32))
            .to_numpy()
        )

    @cached_property
    def described(self) -> pl.DataFrame:
        """The recipes with the columns that `features.describe` derives."""
        return describe(self.recipes, self.glossary or NO_GLOSSARY)

    def count(self, opinion: Opinion) -> int:
        return int((self.interactions["opinion"] == opinion).sum())

    def with_glossary(self, glossary: Glossary) -> Self:
        """A copy that also has the entries of `glossary`. Its own win."""
        both = glossary.plus(self.glossary or NO_GLOSSARY)
        return replace(self, glossary=both) if glossary.meanings else self

    def keep(self, rows: Flags) -> Self:
        """The same recipes, with only the flagged interactions."""
        return self.with_interactions(self.interactions.filter(rows))

    def with_interactions(self, interactions: pl.DataFrame) -> Self:
        """A copy with other interactions, which shares the cached `described`."""
        other = replace(self, interactions=interactions)
        vars(other)["described"] = self.described
        return other


def dataset_for(caller: str, data: object) -> Dataset:
    """Refuse a path or a frame that was given in place of a dataset."""
    if not isinstance(data, Dataset):
        raise PalateError(f"{caller} takes what palate.read returns, not a {type(data).__name__}.")
    return data


def write_table(table: pl.DataFrame, path: Path) -> None:
    """As Parquet, without the columns that hold nothing."""
    with replacing(path) as draft:
        table.select(column for column in table if column.count()).write_parquet(draft)


def write_tables(data: Dataset, folder: Path) -> None:
    """Write both tables. `opinion` is dropped, so it must be derivable from the ratings."""
    write_table(data.recipes, folder / "recipes.parquet")
    write_table(data.interactions.drop("opinion", "weight"), folder / "interactions.parquet")
