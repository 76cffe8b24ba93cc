"""Request bodies. Queries are the library's own types, with the service's limits on top."""

import datetime
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    StrictBool,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from palate.planning.query import MOST_MEMBERS, PlanQuery
from palate.planning.weeks import Preferences
from palate.ranking.query import (
    LAST_START,
    Appetite,
    Phrases,
    Query,
    SearchQuery,
    SimilarQuery,
    Terms,
    Weight,
    option,
)
from palate.service import settings

ID_PATTERN = r"^[^\x00-\x1f]+$"
LONGEST_ID = 200
Id = Annotated[str, Field(max_length=LONGEST_ID, pattern=ID_PATTERN)]
Count = Annotated[int, Field(ge=1, le=settings.MOST_RESULTS, description="How many recipes.")]
Offset = Annotated[
    int, Field(ge=0, le=settings.MOST_OFFSET, description="How many places to skip.")
]
Line = Annotated[str, Field(max_length=500)]
Link = Annotated[str, Field(max_length=2000, pattern=r"^https?://\S+$")]
Amount = Annotated[float, Field(ge=0, le=1e6)]

_LONGEST = dict.fromkeys(
    ("liked", "disliked", "seen", "weights", "exclude"), settings.MOST_NAMED_RECIPES
)
_LONGEST["among"] = settings.MOST_AMONG


class _Limited(BaseModel):
    user: Id | None = None

    @model_validator(mode="before")
    @classmethod
    def _null_is_not_given(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {
            name: v for name, v in fields.items() if v is not None or name not in cls.model_fields
        }

    @field_validator(*_LONGEST, check_fields=False)
    @classmethod
    def _short_enough(
        cls, recipes: tuple[str, ...] | None, info: ValidationInfo
    ) -> tuple[str, ...] | None:
        most = _LONGEST[str(info.field_name)]
        if len(recipes or ()) > most:
            raise ValueError(f"give at most {most:,} recipes")
        if any(len(recipe) > LONGEST_ID for recipe in recipes or ()):
            raise ValueError(f"an id or a name has at most {LONGEST_ID} characters")
        return recipes


class RecommendationBody(_Limited, Query, defer_build=False):
    k: Count = 10
    offset: Offset = 0


class SimilarBody(_Limited, SimilarQuery, defer_build=False):
    k: Count = 10
    offset: Offset = 0
    recipe: Id


class SearchBody(_Limited, SearchQuery, defer_build=False):
    k: Count = 10
    offset: Offset = 0


class PlanBody(_Limited, PlanQuery, defer_build=False):
    seconds: float = Field(
        PlanQuery.model_fields["seconds"].default,
        gt=0,
        le=settings.MOST_PLAN_SECONDS,
        description="The solver's time limit.",
    )
    household: tuple[Id, ...] = Field((), max_length=MOST_MEMBERS, description="More who eat.")


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class FeedbackBody(_Body):
    """Give one of `rating`, `liked` and `event`."""

    user_id: Id
    recipe_id: Id
    rating: float | None = Field(None, ge=1, le=5, description="Stars; three is only seen.")
    liked: StrictBool | None = None
    event: Id | None = Field(
        None, description="One that training had a meaning for, or like, dislike, unlike or seen."
    )
    weight: Weight | None = Field(None, description="Of the event, in place of that meaning.")
    date: datetime.datetime | None = Field(
        None, description="When it happened. By default now, and UTC unless it says."
    )
    event_id: Id | None = Field(None, description="Yours. Events with the same one count once.")
    list_id: Id | None = Field(None, description="That of the list which led to it.")

    @field_validator("rating", mode="before")
    @classmethod
    def _is_no_flag(cls, rating: Any) -> Any:
        if isinstance(rating, bool):  # True would pass for one star, which is a dislike.
            raise ValueError("give stars from 1 to 5, or use liked")
        return rating

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if (self.rating, self.liked, self.event).count(None) != 2:
            raise ValueError("give either rating or liked, or else an event")
        if self.weight is not None and self.event is None:
            raise ValueError("a weight is for an event")
        return self

    @field_validator("date")
    @classmethod
    def _in_utc(cls, date: datetime.datetime | None) -> datetime.datetime | None:
        if date is not None and not 1970 <= date.year < 9000:
            raise ValueError("give a date from 1970 on")
        return date and date.replace(tzinfo=date.tzinfo or datetime.UTC).astimezone(datetime.UTC)


FeedbackBatch = Annotated[
    list[FeedbackBody], Field(min_length=1, max_length=settings.MOST_FEEDBACK)
]
FeedbackBodies = Annotated[
    Annotated[FeedbackBody, Tag("one")] | Annotated[FeedbackBatch, Tag("batch")],
    Discriminator(lambda body: "batch" if isinstance(body, list) else "one"),
]


class RestrictionsBody(_Body):
    diet: Terms = option((), "Such as vegan.")
    avoid: Phrases = option((), "Allergens, food groups or any ingredients.")


class RestrictionsChangeBody(_Body):
    add: RestrictionsBody = RestrictionsBody()
    remove: RestrictionsBody = Field(RestrictionsBody(), description="Terms as they are saved.")


class MemberBody(_Body):
    name: Annotated[str, Field(max_length=60, pattern=ID_PATTERN)] | None = None
    appetite: Appetite = Field(
        1, description="1 eats the household's `calories`; a child may have 0.5."
    )


class FounderBody(MemberBody):
    user_id: Id


class PreferencesBody(Preferences, defer_build=False):
    """Only the fields that are given change."""


class WeekBody(_Body):
    start: datetime.date | None = Field(None, le=LAST_START, description="By default, today.")
    replaces: Id | None = Field(
        None, description="A `week_id`. If the household has another week by now, that one stays."
    )


class MarksBody(_Body):
    pinned: StrictBool = False
    cooked: StrictBool = False


class TickBody(_Body):
    week_id: Id
    name: Annotated[str, Field(max_length=500, pattern=ID_PATTERN)]
    quantity: float = Field(ge=0, description="The line's `quantity` when it was ticked.")
    bought: StrictBool = True


class RecipeBody(_Body):
    """A row of the recipes table. Nutrients are for one serving; what is left out is unknown."""

    recipe_id: Id
    name: Line | None = None
    ingredients: list[Line] | None = Field(None, max_length=200)
    tags: list[Line] | None = Field(None, max_length=100)
    course: Line | None = None
    cuisine: Line | None = None
    method: Line | None = None
    taste: Line | None = None
    minutes: Amount | None = None
    servings: Amount | None = None
    url: Link | None = None
    image_url: Link | None = None
    instructions: str | None = Field(None, max_length=20_000)
    calories: Amount | None = None
    protein_g: Amount | None = None
    carbohydrate_g: Amount | None = None
    sugar_g: Amount | None = None
    fat_g: Amount | None = None
    saturated_fat_g: Amount | None = None
    fiber_g: Amount | None = None
    sodium_mg: Amount | None = None
    ingredients_complete: bool | None = None
    per_serving: bool | None = None


class RecipesBody(_Body):
    recipes: list[RecipeBody] = Field(min_length=1, max_length=settings.MOST_ADDED_RECIPES)
