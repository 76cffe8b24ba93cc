"""The records that the store reads and writes."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from typing import Any, Self

import polars as pl

from palate.data.schema import ESTIMATED, FEWEST_STARS_LIKED, MOST_STARS_DISLIKED, RECIPES, Opinion
from palate.food.nutrients import NUTRIENTS


@dataclass(frozen=True)
class Feedback:
    user_id: str
    recipe_id: str
    opinion: Opinion
    rating: float | None
    date: datetime

    @classmethod
    def of_stars(cls, user_id: str, recipe_id: str, rating: float, date: datetime) -> Self:
        opinion = Opinion((rating >= FEWEST_STARS_LIKED) - (rating <= MOST_STARS_DISLIKED))
        return cls(user_id, recipe_id, opinion, rating, date)


@dataclass(frozen=True)
class Event:
    user_id: str
    recipe_id: str
    event: str
    key: str
    """Two events that also agree in the fields above are one."""
    opinion: Opinion
    weight: float
    date: datetime


@dataclass(frozen=True)
class Restrictions:
    diet: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()


@dataclass(frozen=True)
class StoredUser:
    """A consistent snapshot of all that the store holds for recommending to one user."""

    opinions: dict[str, int]
    """An `Opinion` for each recipe id."""
    dates: dict[str, datetime]
    """When each was given, in UTC."""
    restrictions: Restrictions
    deleted: bool
    """True once they have been deleted: what a model learned of them is not to be used."""
    revision: int
    """The catalogue's revision, read here to save a second query."""
    ratings: dict[str, float] = field(default_factory=dict)
    """The stars of those opinions that have any."""
    events: tuple[tuple[str, int, datetime, float], ...] = ()
    """The recipe id, opinion, date and weight of each."""


@dataclass(frozen=True)
class Posted:
    """A recipe that was added through the service."""

    recipe: dict[str, Any]
    """A row of `schema.RECIPES`."""
    revision: int
    """The catalogue's revision when it was posted."""
    replaces: list[str] | None
    """The digests (`version_of`) of the versions it replaced. None if stored under schema 1."""
    absorbed: bool = field(compare=False)
    """True once a training run has found the same `EVIDENCE` columns in the recipes table."""
    rival: Mapping[str, Any] | None = field(compare=False)
    """The `EVIDENCE` of the table's row at the last training, if it differed and may be newer."""

    @property
    def recipe_id(self) -> str:
        return self.recipe["recipe_id"]

    @property
    def key(self) -> str:
        """A unique key for this posting."""
        return f"{self.revision}:{version_of(self.recipe)}"

    def is_newer_than(self, recipe: Mapping[str, Any]) -> bool:
        """Whether this is known to have replaced `recipe`. False if the order is unknown."""
        return version_of(recipe) in (self.replaces or ())


def rows_by_id(recipes: pl.DataFrame, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The rows that a recipes table has for these ids."""
    wanted = pl.Series(list(ids), dtype=pl.String).implode()
    rows = recipes.filter(pl.col("recipe_id").is_in(wanted)).iter_rows(named=True)
    return {row["recipe_id"]: row for row in rows}


def version_of(recipe: Mapping[str, Any]) -> str:
    """A digest of a recipe's columns, except estimates and `course`, which training rewrites."""
    derived = set(recipe.get(ESTIMATED) or ())
    if derived.issuperset(NUTRIENTS):
        derived.add("per_serving")
    names = (name for name in RECIPES if name not in ("course", ESTIMATED))
    content = json.dumps([None if name in derived else recipe.get(name) for name in names])
    return blake2b(content.encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Changes:
    """The recipes added and retired through the service, to apply to a model's catalogue."""

    revision: int
    added: list[Posted]
    retired: frozenset[str]
