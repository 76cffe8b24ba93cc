"""Recipes and interactions in clean tables, with the report on reading them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import polars as pl

from palate.data.estimation import check_labels, estimated_flags, without_estimates
from palate.data.features import describe
from palate.data.ids import indices_of
from palate.data.schema import Opinion
from palate.errors import PalateError
from palate.food.glossary import NO_GLOSSARY, Glossary
from palate.food.nutrients import NUTRIENTS
from palate.scoring.arrays import Flags, Ints
from palate.writing import replacing

EXAMPLES = 3
MOST_UNREAD = 500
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


@dataclass(frozen=True)
class Unread:
    """A word that allergen screening cannot read, or a line in which no one word is the cause."""

    text: str
    recipes: int
    example: str


@dataclass(frozen=True)
class Report:
    """What a dataset holds. Shares are of its recipes, from 0 to 1."""

    layout: str
    recipes: int
    users: int
    likes: int
    seen: int
    dislikes: int
    ingredient_share: float
    nutrient_shares: Mapping[str, float]
    """For each of `NUTRIENTS`, in that order. Only stated values count."""
    estimated_shares: Mapping[str, float]
    """Likewise, for estimates."""
    estimate_errors: Mapping[str, float]
    """The estimates' median error against the labels, where there are enough of them."""
    findings: tuple[Finding, ...]
    unread_recipes: int
    """How many have a line that cannot be read, and so are withheld under any allergy or diet."""
    unread: tuple[Unread, ...]
    """The commonest causes of that."""


def report_of(dataset: Dataset) -> Report:
    recipes = without_estimates(dataset.recipes)

    def share(column: str) -> float:
        return recipes[column].count() / max(recipes.height, 1)

    unread = _unread(recipes, dataset.glossary or NO_GLOSSARY)
    estimated = estimated_flags(dataset.recipes).sum(axis=0) / max(recipes.height, 1)
    check = check_labels(recipes)
    far = recipes["recipe_id"].filter(check.far)
    problem = "nutrient panels doubted: the energy is far from what the ingredients come to"
    doubt = Finding("recipes", problem, len(far), tuple(map(repr, far.head(EXAMPLES))))
    return Report(
        layout=dataset.layout,
        recipes=recipes.height,
        users=len(dataset.user_ids),
        likes=dataset.count(Opinion.LIKE),
        seen=dataset.count(Opinion.SEEN),
        dislikes=dataset.count(Opinion.DISLIKE),
        ingredient_share=share("ingredients"),
        nutrient_shares={nutrient: share(nutrient) for nutrient in NUTRIENTS},
        estimated_shares=dict(zip(NUTRIENTS, estimated.tolist(), strict=True)),
        estimate_errors=check.errors,
        findings=(*dataset.findings, doubt) if doubt.count else dataset.findings,
        unread_recipes=unread["recipe_id"].n_unique(),
        unread=_commonest(unread),
    )


def _unread(recipes: pl.DataFrame, glossary: Glossary) -> pl.DataFrame:
    """A row for each `recipe_id`, `line` and unread `text` in it."""
    lines = recipes.select("recipe_id", line="ingredients").explode("line").drop_nulls()
    parsed = map(glossary.parse, lines["line"].unique())
    causes = pl.DataFrame(
        [
            (each.line, text.lower())
            for each in parsed
            if not each.recognised
            for text in each.unread or [each.line]
        ],
        {"line": pl.String, "text": pl.String},
        orient="row",
    )
    return lines.join(causes, on="line", maintain_order="left")


def _commonest(unread: pl.DataFrame) -> tuple[Unread, ...]:
    counted = unread.group_by("text").agg(pl.col("recipe_id").n_unique(), pl.col("line").first())
    rows = counted.sort("recipe_id", "text", descending=[True, False]).head(MOST_UNREAD)
    return tuple(Unread(*row) for row in rows.iter_rows())


def write_table(table: pl.DataFrame, path: Path) -> None:
    """As Parquet, without the columns that hold nothing."""
    with replacing(path) as draft:
        table.select(column for column in table if column.count()).write_parquet(draft)


def write_tables(data: Dataset, folder: Path) -> None:
    """Write both tables. `opinion` is dropped, so it must be derivable from the ratings."""
    write_table(data.recipes, folder / "recipes.parquet")
    write_table(data.interactions.drop("opinion"), folder / "interactions.parquet")
