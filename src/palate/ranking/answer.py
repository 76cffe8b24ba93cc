"""Lists as users get them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np
import polars as pl

from palate.ranking.cards import Cards
from palate.ranking.ranker import Ranking
from palate.ranking.reasons import Reason
from palate.scoring.arrays import Floats, Ints
from palate.scoring.topk import NONE


@dataclass(frozen=True)
class Recommendation:
    """One place in a list. Tables have the same columns."""

    user_id: str | None
    rank: int
    """From 1."""
    score: float
    """Taste, before the dial. In a list of what is popular, likes; in `similar`, likeness."""
    recipe_id: str
    name: str | None
    course: str | None
    minutes: float | None
    image_url: str | None
    health: int | None
    """WHO points, from 0 to 7; None when no criterion is known."""
    health_known: int
    """How many of the seven criteria the nutrients decide."""
    met: list[str]
    missed: list[str]
    red_lights: list[str]
    contains: list[str]
    may_contain: list[str]
    ingredients_read: bool
    """False if the two lists above may be short, because a line is missing or not recognised."""
    reason: str | None = None
    because: list[str] | None = None
    """The ids of the liked recipes that the reason names."""


@dataclass(frozen=True, eq=False)
class Answer(Sequence[Recommendation]):
    """One list, or the lists of several users one after another."""

    _cards: Cards
    _users: pl.Series
    _ranking: Ranking
    _explain: Callable[[], Sequence[Reason]] | None
    avoided: tuple[str, ...] = ()
    """The allergens, foods and diets that were applied."""
    notes: tuple[str, ...] = ()
    """What the reader should know: that a list is only what is popular, or why it is short."""

    @cached_property
    def ids(self) -> list[str]:
        """Only the recipes' ids, for which no reason or card has to be worked out."""
        ids = self._cards.catalogue.ids
        return [ids[recipe] for recipe in self._places[3].tolist()]

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each recommendation."""
        users, ranks, scores, recipes = self._places
        table = pl.DataFrame({"user_id": self._users.gather(users), "rank": ranks, "score": scores})
        table = table.hstack(self._cards.table[recipes])
        if self._explain is None:
            return table
        schema = pl.Schema({"reason": pl.String(), "because": pl.List(pl.String)})
        return table.hstack(pl.DataFrame(self._explanations, schema, orient="row"))

    @cached_property
    def recipes(self) -> list[Recommendation]:
        ids, card = self._users.to_list(), self._cards.row
        places = zip(*(column.tolist() for column in self._places), strict=True)
        return [
            Recommendation(ids[user], rank, score, *card(recipe), *why)
            for (user, rank, score, recipe), why in zip(places, self._explanations, strict=True)
        ]

    @cached_property
    def _places(self) -> tuple[Ints, Ints, Floats, Ints]:
        """The user, rank, score and recipe of each place that is filled."""
        users, places = filled = np.nonzero(self._ranking.recipes != NONE)
        return users, places + 1, self._ranking.scores[filled], self._ranking.recipes[filled]

    @cached_property
    def _explanations(self) -> list[tuple[Any, ...]]:
        if self._explain is None:
            return [()] * len(self)
        ids = self._cards.catalogue.ids
        return [(reason.text, [ids[row] for row in reason.because]) for reason in self._explain()]

    def __len__(self) -> int:
        return len(self._places[0])

    def __iter__(self) -> Iterator[Recommendation]:
        return iter(self.recipes)

    @overload
    def __getitem__(self, index: int) -> Recommendation: ...
    @overload
    def __getitem__(self, index: slice) -> list[Recommendation]: ...
    def __getitem__(self, index: int | slice) -> Recommendation | list[Recommendation]:
        return self.recipes[index]

    def __repr__(self) -> str:
        shown = self.table.select("rank", "recipe_id", "name", "score", "health")
        return "\n".join([repr(shown), *self.notes])
