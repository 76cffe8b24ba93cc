"""What goes into the store and comes out of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from palate.data.schema import FEWEST_STARS_LIKED, MOST_STARS_DISLIKED, Opinion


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
class Restrictions:
    diet: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()


@dataclass(frozen=True)
class Person:
    """All that a list for one user needs from the store, as of one moment."""

    opinions: dict[str, int]
    """An `Opinion` for each recipe id."""
    restrictions: Restrictions
    deleted: bool
    """True once they have been deleted: what a model learned of them is not to be used."""
    revision: int
    """The catalogue's, which comes along to save a second query."""


@dataclass(frozen=True)
class Changes:
    """How the catalogue differs from a model's."""

    revision: int
    added: list[dict[str, Any]]
    """Rows of `schema.RECIPES`."""
    retired: frozenset[str]
