"""Plans as users get them. Nutrients and servings are for one person."""

import datetime
import os
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, ValidationError

from palate.errors import PalateError
from palate.food.health import Verdict
from palate.ranking.query import MealName


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


class Like(_Frozen):
    """A recipe that a member likes."""

    user_id: str | None
    recipe_id: str
    name: str


class Dish(_Frozen):
    """A recipe in its place."""

    day: int
    """From 1."""
    meal: MealName
    recipe_id: str
    name: str | None
    servings: float
    """For someone of appetite 1."""
    side: bool
    calories: float | None
    """Of these servings."""
    minutes: float | None
    pinned: bool
    estimated: tuple[str, ...] = ()
    """Its nutrients that are estimated from the ingredient lines."""
    batch: float = 1
    """How many times the recipe is made, for everyone and for any leftovers. 0 for leftovers."""
    cooked_on: int | None = None
    """For leftovers, the day on which they were cooked."""
    spare: float = 0
    """The servings of the batch that no meal takes."""
    ingredients: tuple[str, ...] = ()
    """Its lines, scaled to the batch."""
    because: Like | None = None

    @property
    def title(self) -> str:
        return self.name or f"recipe {self.recipe_id}"


class Day(_Frozen):
    day: int
    weekday: str
    date: datetime.date | None
    target: float
    """The kcal that its meals should have."""
    nutrients: dict[str, float | None]
    """Totals. One is None unless it is known for every dish."""
    on_target: bool | None
    """Whether the calories are within 10% of the target."""


class QuotaCount(_Frozen):
    label: str
    """Such as "at least 1 fish"."""
    count: int


class Member(_Frozen):
    user_id: str | None
    taste: float | None
    """Of the dishes, sides apart: 0 is an average recipe and 1 is this member's best."""


class Purchase(_Frozen):
    """A line of the shopping list."""

    name: str
    amounts: tuple[str, ...]
    """What to buy, such as "450 g" or "2 cans (400 g)". It is empty if no recipe says, and there
    are several only for an unknown food that recipes measure in different ways."""
    recipe_ids: tuple[str, ...]
    lines: tuple[str, ...]
    """As the recipes have them, before scaling."""
    aisle: str = "Other"
    """What a kitchen usually has is under "Staples"."""
    at_home: bool = False
    """Whether it is in the query's `pantry`."""
    quantity: float = 0
    """The amount as a number, to compare with that of the same name in another list."""


class Plan(_Frozen):
    """`model_dump_json` writes one, and `model_validate_json` reads it back."""

    dishes: tuple[Dish, ...]
    """In the order of eating, with each side after its main."""
    days: tuple[Day, ...]
    goals: tuple[Verdict, ...]
    """The seven WHO ranges, over the whole plan."""
    quotas: tuple[QuotaCount, ...]
    members: tuple[Member, ...]
    people: int
    shopping: tuple[Purchase, ...]
    avoided: tuple[str, ...]
    """The allergens, foods and diets that were applied."""
    unmet: tuple[str, ...]
    """Each aim that the plan misses."""
    notes: tuple[str, ...]
    options: dict[str, Any] | None = None
    """The query's options, apart from pins and with every member's restrictions."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A plan from its JSON file."""
        try:
            return cls.model_validate_json(Path(path).read_bytes())
        except OSError as error:
            raise PalateError(f"Cannot open {path}: {error.strerror}.") from error
        except ValidationError:
            raise PalateError(f"{path} is not a plan. Save one with --out plan.json.") from None

    @property
    def table(self) -> pl.DataFrame:
        """A row for each dish."""
        sparse: dict[str, Any] = {"name": pl.String, "calories": pl.Float64, "minutes": pl.Float64}
        sparse["cooked_on"] = pl.Int64
        rows = [
            dish.model_dump(mode="json", exclude={"ingredients", "because"}) for dish in self.dishes
        ]
        return pl.DataFrame(rows, schema_overrides={**sparse, "estimated": pl.List(pl.String)})

    @property
    def shopping_table(self) -> pl.DataFrame:
        """A row for each purchase."""
        lists = dict.fromkeys(("amounts", "recipe_ids", "lines"), pl.List(pl.String))
        rest = {"aisle": pl.String, "at_home": pl.Boolean}
        rows = [purchase.model_dump(mode="json") for purchase in self.shopping]
        return pl.DataFrame(rows, {"name": pl.String, **lists, **rest})
