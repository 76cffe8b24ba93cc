"""Candidates as callers get them, and the notes that come with them."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
import polars as pl

from palate.errors import PalateError
from palate.ranking.eligibility import Eligibility, Filter, note_on_skipped
from palate.ranking.query import Query, SearchQuery, SimilarQuery
from palate.ranking.reasons import Reason
from palate.ranking.users import Users
from palate.scoring.arrays import Floats, Ints
from palate.scoring.topk import NONE, Candidates
from palate.trained.catalogue import Catalogue

POPULAR_NOTE = "Users with no likes get popular recipes."


@dataclass(frozen=True)
class Recommendation:
    """One place in a list. Tables have the same columns."""

    user_id: str | None
    rank: int
    """From 1, counting the earlier pages."""
    score: float
    """Taste, whatever the dials. In a list of what is popular, likes; in `similar`, similarity."""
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
    estimated: list[str]
    """The nutrients that are estimated from the ingredient lines."""
    reason: str | None = None
    because: list[str] | None = None
    """The ids of the liked recipes that the reason names."""


@dataclass(frozen=True)
class Obstacle:
    """A filter that keeps recipes off a short list."""

    filter: str
    """Such as "avoid milk" or "max minutes 30"."""
    recipes: int
    """How many it alone keeps off or, if no filter does that alone, how many it removes."""
    nearest_id: str | None = None
    """The nearest miss. A recipe that breaks a restriction is never offered as one."""
    nearest_name: str | None = None
    nearest_minutes: float | None = None


@dataclass(frozen=True)
class RecipeChange:
    """A way to make a recipe healthier. Its figures are estimates."""

    advice: str
    """Such as "halve the salt"."""
    effect: str
    """Per calorie, such as "47% less sodium"."""
    health: int
    """The WHO points that the recipe would then have."""
    health_known: int

    def __str__(self) -> str:
        score = f"{self.health} of {self.health_known} goals"
        return f"You could {self.advice}. Estimated per calorie: {self.effect}; {score}."


@dataclass(frozen=True, eq=False)
class Answer(Sequence[Recommendation]):
    """One list, or the lists of several users one after another."""

    _catalogue: Catalogue
    _users: pl.Series
    _lists: Candidates
    _explain: Callable[[], Sequence[Reason]] | None
    _offset: int = 0
    avoided: tuple[str, ...] = ()
    """The allergens, foods and diets that were applied."""
    notes: tuple[str, ...] = ()
    """What the reader should know: that a list is only what is popular, or why it is short."""
    next_offset: int | None = None
    """The `offset` of the next page. None if this one is short, and so the last."""
    changes: tuple[RecipeChange, ...] = ()
    """With healthier swaps: changes to the recipe itself. The notes say them in words."""
    understood: tuple[str, ...] = ()
    """For a search: what was looked for, and each filter that its text asked for."""
    obstacles: tuple[Obstacle, ...] = ()
    """For a short list: the filters that are in the way."""
    is_popular: bool = False
    """True for one user's list if their taste is unknown, so that it is only what is popular."""

    @classmethod
    def of(
        cls,
        users: pl.Series,
        lists: Candidates,
        explain: Callable[[], Sequence[Reason]] | None,
        eligibility: Eligibility,
        notes: Sequence[str],
    ) -> Self:
        """`explain` gives a reason for each recipe that is listed."""
        options, lengths = eligibility.options, (lists.recipes != NONE).sum(axis=1)
        is_short = bool((lengths < options.k).any())
        told = (*notes, *notes_on_filters(eligibility, short=is_short))
        following = options.end if (lengths == options.k).any() else None
        catalogue, avoided = eligibility.catalogue, eligibility.avoided
        answer = cls(catalogue, users, lists, explain, options.offset, avoided, told, following)
        return (
            replace(answer, obstacles=_obstacles(eligibility))
            if is_short and len(users) == 1
            else answer
        )

    @property
    def version(self) -> str | None:
        """The model's, as its folder names it. None for one that was not loaded from a folder."""
        return self._catalogue.version

    @cached_property
    def list_id(self) -> str:
        """For feedback to name, so that the service can tell which lists lead to a like."""
        return new_list_id(self.version)

    @cached_property
    def ids(self) -> list[str]:
        """Only the recipes' ids, for which no reason or card has to be worked out."""
        ids = self._catalogue.ids
        return [ids[recipe] for recipe in self._entries[3].tolist()]

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each recommendation."""
        users, ranks, scores, recipes = self._entries
        table = pl.DataFrame({"user_id": self._users.gather(users), "rank": ranks, "score": scores})
        table = table.hstack(self._catalogue.cards[recipes])
        if self._explain is None:
            return table
        schema = pl.Schema({"reason": pl.String(), "because": pl.List(pl.String)})
        return table.hstack(pl.DataFrame(self._explanations, schema, orient="row"))

    @cached_property
    def recipes(self) -> list[Recommendation]:
        ids, card = self._users.to_list(), self._catalogue.card
        places = zip(*(column.tolist() for column in self._entries), strict=True)
        return [
            Recommendation(ids[user], rank, score, *card(recipe), *why)
            for (user, rank, score, recipe), why in zip(places, self._explanations, strict=True)
        ]

    @cached_property
    def _entries(self) -> tuple[Ints, Ints, Floats, Ints]:
        """The user, rank, score and recipe of each place that is filled."""
        users, places = filled = np.nonzero(self._lists.recipes != NONE)
        ranks = self._offset + places + 1
        return users, ranks, self._lists.scores[filled], self._lists.recipes[filled]

    @cached_property
    def _explanations(self) -> list[tuple[Any, ...]]:
        if self._explain is None:
            return [()] * len(self)
        ids = self._catalogue.ids
        return [(reason.text, [ids[row] for row in reason.because]) for reason in self._explain()]

    def __len__(self) -> int:
        return len(self._entries[0])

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


def new_list_id(version: str | None) -> str:
    """It starts with the version, so that no list has to be stored."""
    return f"{version or 'unsaved'}.{secrets.token_hex(8)}"


def notes_on_user(catalogue: Catalogue, query: Query, user: Users) -> list[str]:
    skipped = query.seen and note_on_skipped("seen", catalogue.find_known(query.seen)[1])
    return [*_notes_on_taste(catalogue, query, user), *([skipped] if skipped else [])]


def _notes_on_taste(catalogue: Catalogue, query: Query, user: Users) -> list[str]:
    is_unknown = query.user is not None and not query.afresh and not user.known[0]
    if user.personal[0]:
        note = f"User {query.user!r} is unknown; the list follows the given likes."
        return [note] if is_unknown else []
    if is_unknown:
        cause = f"User {query.user!r} is unknown"
    else:
        cause = "No likes were given" if query.user is None else f"User {query.user!r} has no likes"
    if not catalogue.like_counts.any():
        return [f"{cause} and nothing is popular yet, so taste plays no part in this list."]
    return [f"{cause}, so these are popular recipes."]


def notes_on_histories(catalogue: Catalogue, recipe_ids: pl.Series) -> list[str]:
    known = catalogue.rows_of(recipe_ids) >= 0
    if known.all():
        return []
    example = recipe_ids[int(known.argmin())]
    if not known.any():
        raise PalateError(f"The model knows no recipe in the histories, such as {example!r}.")
    return [f"Rows skipped for an unknown recipe, such as {example!r}: {(~known).sum():,}."]


def notes_on_filters(eligibility: Eligibility, short: bool) -> list[str]:
    notes, options, catalogue = [], eligibility.options, eligibility.catalogue
    if eligibility.avoided:
        applied = [f"avoiding {each}" for each in eligibility.restrictions] + list(options.diet)
        notes.append(
            f"Filtered by the recipes' own words: {', '.join(applied)}. Check the labels of what "
            "you buy."
        )
    notes += [
        f"{each.name!r} is matched only as written, not in foods that are made with it."
        for each in eligibility.restrictions
        if not each.foods
    ]
    notes += dict.fromkeys(each.note for each in eligibility.filters if each.note)
    if not catalogue.health.anything_known:
        notes.append("Health is unknown: these recipes have no nutrients.")
    if short and not (isinstance(options, SimilarQuery) and options.healthier):  # Swaps say why.
        notes.append(_why_short(eligibility))
    return notes


def _obstacles(eligibility: Eligibility) -> tuple[Obstacle, ...]:
    catalogue = eligibility.catalogue
    wanted, failing = np.ones(len(catalogue), bool), dict[str, Filter]()
    for each in eligibility.filters:
        if each.is_subject:
            wanted &= each.passes
        else:
            failing[each.label] = each
    failures = np.sum([~each.passes for each in failing.values()], axis=0)
    alone = wanted & (failures == 1)
    found = []
    for label, each in failing.items():
        rows = np.flatnonzero((alone if alone.any() else wanted) & ~each.passes)
        if len(rows) and alone.any() and not each.protects:
            minutes = catalogue.recipes["minutes"].to_numpy()[rows]
            by_time = (
                np.nan_to_num(minutes, nan=np.inf) if "minutes" in label else np.zeros(len(rows))
            )
            row = int(rows[np.lexsort((-catalogue.like_counts[rows].astype(int), by_time))[0]])
            nearest = catalogue.ids[row], catalogue.title(row), catalogue.recipes["minutes"][row]
            found.append(Obstacle(label, len(rows), *nearest))
        elif len(rows):
            found.append(Obstacle(label, len(rows)))
    return tuple(found)


def _why_short(eligibility: Eligibility) -> str:
    """A recipe that fails two filters counts under both."""
    total = len(eligibility.catalogue)
    removed = [f'"{each.label}" removed {(~each.passes).sum():,}' for each in eligibility.filters]
    if eligibility.flags is None:
        counts = f"There are {total:,} recipes"
    else:
        counts = f"Of {total:,} recipes, {', '.join(removed)}, leaving {eligibility.flags.sum():,}"
    if isinstance(eligibility.options, SearchQuery):
        return f"{counts}."
    similar = isinstance(eligibility.options, SimilarQuery)
    own = "The recipe itself is" if similar else "Recipes in the user's history are"
    return f"The list is short of {eligibility.options.end:,}. {counts}. {own} left out too."
