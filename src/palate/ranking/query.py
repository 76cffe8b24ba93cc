"""What may be asked of a model. Each option is declared here, once.

Python's keyword arguments, the command line's flags, HTTP bodies and profiles all derive from
these classes.
"""

import datetime
import inspect
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from functools import partial, wraps
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Concatenate,
    Generic,
    Literal,
    ParamSpec,
    Self,
    TypeVar,
    cast,
    get_args,
)

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
)

from palate.data.dataset import Dataset, dataset_for
from palate.data.schema import LONGEST_TEXT
from palate.errors import PalateError, unknown

MealName = Literal["breakfast", "lunch", "snack", "dinner"]
O = TypeVar("O", bound="Options")  # noqa: E741
P = ParamSpec("P")
A = TypeVar("A")
B = TypeVar("B")

DEFAULT_HEALTH = 0.5
DEFAULT_DISCOVERY = 0.5
DEFAULT_CALORIES = 2000
MOST_RESULTS = 100_000
MOST_TERMS = 100
MOST_AVOIDED = 300
"""Foods in all, as each term may be a phrase."""
MOST_DAYS = 14
MOST_PEOPLE = 100
LAST_START = datetime.date(9000, 1, 1)
MOST_MEALS = MOST_DAYS * len(get_args(MealName))


def _listed(value: Any) -> Any:
    """One value may stand for a list of one."""
    return _plain([value] if isinstance(value, str | int | float) else value)


def _plain(value: Any) -> Any:
    """What comes out of a data frame, as Python's own types. As in a table, the id 7.0 is 7."""
    if hasattr(value, "to_list"):
        value = value.to_list()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | set):
        return [each if type(each) is str else _plain(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _split(value: Any) -> Any:
    """Takes "milk, egg" for two terms."""
    values = _listed(value)
    if not isinstance(values, list) or not all(isinstance(each, str) for each in values):
        return values
    return list(dict.fromkeys(part.strip() for text in values for part in text.split(",")))


def _in_order(meals: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(meal for meal in get_args(MealName) if meal in meals)


Term = Annotated[str, Field(min_length=1, max_length=200)]
GivenDataset = Annotated[
    InstanceOf[Dataset], BeforeValidator(partial(dataset_for, "recommend_all"))
]
NonNegative = Annotated[float, Field(ge=0)]
Weight = Annotated[float, Field(ge=0, le=1)]
Appetite = Annotated[float, Field(ge=0.25, le=3)]
Quotas = Annotated[dict[Term, Annotated[int, Field(ge=0, le=MOST_MEALS)]], Field(max_length=10)]

if TYPE_CHECKING:

    class Converted(Generic[A, B]):
        """Tells a type checker that a field is given as an A, and read as a B."""

        def __set__(self, query: object, value: A) -> None: ...
        def __get__(self, query: object, owner: type) -> B: ...

    Terms = Converted[str | Iterable[str], tuple[str, ...]]
    Phrases = Terms
    Courses = Converted[str | Iterable[str] | None, tuple[str, ...]]
    Meals = Converted[str | Iterable[str], tuple[MealName, ...]]
    Recipe = Converted[str | int, str]
    Recipes = Converted[str | int | Iterable[str | int], tuple[str, ...]]
    Among = Converted[str | int | Iterable[str | int] | None, tuple[str, ...] | None]
    User = Converted[str | int | None, str | None]
    Appetites = Converted[float | Iterable[float], tuple[float, ...]]
    Day = Converted[str | datetime.date | None, datetime.date | None]
else:
    Terms = Annotated[tuple[Term, ...], Field(max_length=MOST_TERMS), BeforeValidator(_split)]
    Courses = Annotated[Terms, BeforeValidator(lambda value: () if value is None else value)]
    Phrase = Annotated[str, Field(min_length=1, max_length=2000)]
    Phrases = Annotated[tuple[Phrase, ...], Field(max_length=MOST_TERMS), BeforeValidator(_listed)]
    Meals = Annotated[
        tuple[MealName, ...],
        Field(min_length=1),
        BeforeValidator(_split),
        AfterValidator(_in_order),
    ]
    Recipe = Annotated[str, Field(max_length=LONGEST_TEXT)]
    Recipes = Annotated[tuple[Recipe, ...], BeforeValidator(_listed)]
    Among = Recipes | None
    User = str | None
    Appetites = Annotated[
        tuple[Appetite, ...], Field(max_length=MOST_PEOPLE), BeforeValidator(_split)
    ]
    Day = datetime.date | None


def option(default: Any, description: str, **constraints: Any) -> Any:
    """A field whose description is its help on the command line and in OpenAPI."""
    return Field(default, description=description, **constraints)


class SavedTerm(str):
    """A term to avoid that comes from the database or a saved plan, and was not typed just now."""


def _union(saved: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(saved + given))


def _lower(saved: Mapping[str, float], given: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted([*saved.items(), *given.items()], reverse=True))


def _higher(saved: Mapping[str, float], given: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted([*saved.items(), *given.items()]))


_STRICTER: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("avoid", "diet", "with_", "tag", "exclude", "liked", "disliked"), _union),
    **dict.fromkeys(("max", "at_most"), _lower),
    **dict.fromkeys(("min", "at_least"), _higher),
    **dict.fromkeys(("max_minutes", "weekday_minutes"), min),
    "among": lambda saved, given: tuple(sorted(set(saved) & set(given))),
}
"""How a saved value and a given one combine. For other options, the given one wins."""


class Options(BaseModel):
    """How to choose and order any list."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        populate_by_name=True,
        defer_build=True,
    )

    k: int = option(10, "How many recipes.", ge=1, le=MOST_RESULTS)
    offset: int = option(0, "How many places to skip, for a later page.", ge=0, le=MOST_RESULTS)
    discovery: float = option(
        DEFAULT_DISCOVERY,
        "From 0, the likeliest likes, to 1, this person's own interests and fewer bestsellers.",
        ge=0,
        le=1,
    )
    health: float = option(DEFAULT_HEALTH, "From 0, taste alone, to 1.", ge=0, le=1)
    variety: float = option(0, "From 0 to 1. Spreads a list over different dishes.", ge=0, le=1)
    avoid: Phrases = option((), "Allergens (milk, nuts), food groups (meat) or any ingredients.")
    diet: Terms = option((), "vegan, vegetarian, pescatarian, gluten-free or dairy-free.")
    with_: Terms = option((), "Ingredients that every recipe must have.", alias="with")
    tag: Terms = option((), "Tags or cuisines that every recipe must have.")
    course: Courses = option((), "Any of these, such as main or soup. no-dessert leaves one out.")
    max_minutes: NonNegative | None = option(None, "The longest that a recipe may take.")
    max: dict[str, NonNegative] = option(
        {}, "The most of a nutrient, such as sodium_mg, in a serving."
    )
    min: dict[str, NonNegative] = option({}, "The least of a nutrient in a serving.")
    exclude: Recipes = option((), "Recipes to leave out, by id or name.")
    among: Among = option(None, "Only the recipes with these ids.")
    repeats: bool = option(False, "Allow recipes that the user has liked already.")
    if TYPE_CHECKING:
        profile: str | os.PathLike[str] | None = None
        """A TOML file of options. `parse` reads it. As a field, HTTP could name files."""

    @property
    def end(self) -> int:
        """The last place of the page that is asked for."""
        return self.offset + self.k

    def within(self, saved: "Options") -> Self:
        """These options on top of saved ones, whose restrictions can only be added to."""
        merged = {}
        for name in saved.model_fields_set & type(self).model_fields.keys():
            theirs, own = getattr(saved, name), getattr(self, name)
            if name not in self.model_fields_set or own is None:
                merged[name] = theirs
            elif name in _STRICTER and theirs is not None:
                merged[name] = _STRICTER[name](theirs, own)
        return self.model_copy(update=merged)


class PersonalOptions(Options):
    liked: Recipes = option((), "Recipes that the user likes, by id or name.")
    disliked: Recipes = option((), "Recipes that they do not.")


class Query(PersonalOptions):
    """A list for one person."""

    user: User = Field(
        default=None,
        validate_default=True,
        kw_only=False,
        description="An unknown one gets popular recipes.",
    )
    seen: Recipes = option((), "Recipes that they neither liked nor disliked.")
    weights: dict[str, Weight] = option({}, "For a recipe that they only viewed, say: from 0 to 1.")
    afresh: bool = option(False, "Ignore what training learned of the user.")


class BatchQuery(Options):
    """Lists for every user of a model or of `histories`, whose rows add to those of training."""

    histories: GivenDataset | None = Field(default=None, kw_only=False)
    users: Among = option(None, "Only these users. Those that the model lacks get popular recipes.")
    sent: Any = option(None, "Files or frames of user_id and recipe_id: what each is not to get.")
    reasons: bool = option(False, "Give reasons for many users too, which is slower.")
    ray: str | None = option(None, "A Ray cluster's address, to spread many users' lists over.")


class SimilarQuery(Options):
    """A list of recipes like one recipe."""

    recipe: Recipe = Field(kw_only=False, description="An id or, where it is unambiguous, a name.")
    healthier: bool = option(False, "Only the same kind of dish, with more WHO points.")
    user: User = option(None, "Whose saved restrictions and dislikes apply.")


class SearchQuery(Query):
    """A list of the recipes that match a text. The best matches come first, whatever the dials."""

    text: Term = Field(kw_only=False, description="What a cook would type, such as egg free cake.")
    pantry: bool = option(False, "The text lists foods at home. Find what can be made of them.")
    user: User = option(None, "Whose saved restrictions apply, and whose taste breaks ties.")


class PlanOptions(PersonalOptions):
    """The shape of a plan. These are also all the options that a profile may hold."""

    days: int = option(7, f"From 1 to {MOST_DAYS}.", ge=1, le=MOST_DAYS)
    start: Day = option(None, "Day 1, as YYYY-MM-DD. Otherwise it is a Monday.", le=LAST_START)
    meals: Meals = option(
        ("breakfast", "lunch", "dinner"), "Any of breakfast, lunch, snack and dinner."
    )
    calories: float = option(
        DEFAULT_CALORIES,
        "For one person's whole day. Fewer meals get their share.",
        ge=800,
        le=6000,
    )
    people: int | None = option(
        None, "How many to shop for, if not the members.", ge=1, le=MOST_PEOPLE
    )
    appetites: Appetites = option((), "Of each who eats, such as 1 1.25 0.5. Any others have 1.")
    leftovers: int | None = option(
        None, "The most meals of leftovers. By default, 3 lunches or 1 dinner a week.", ge=0
    )
    pantry: Terms = option((), "Foods at home, which the plan tries to use up.")
    at_least: Quotas = option({}, "The fewest dishes of a food, such as fish, in the plan.")
    at_most: Quotas = option({}, "The most dishes with a food, such as meat, in the plan.")
    weekday_minutes: NonNegative | None = option(
        None, "The longest that a recipe may take from Monday to Friday."
    )
    seed: int = option(0, "Each seed gives a plan of other dishes.", ge=0)
    seconds: float = option(4, "The solver's time limit.", gt=0, le=30)


def keywords_of(
    kind: Callable[P, O],
) -> Callable[[Callable[[A, O], B]], Callable[Concatenate[A, P], B]]:
    """Lets a function of (model, query) be called with the query's fields as its arguments.

    Editors, type checkers and `help` then show those fields.
    """
    assert isinstance(kind, type)
    assert issubclass(kind, Options)

    def decorate(function: Callable[[A, O], B]) -> Any:
        signature = inspect.signature(function)
        owner = next(iter(signature.parameters.values()))
        fields = kind.model_fields.items()
        positional = [owner.name, *(name for name, field in fields if field.kw_only is False)]

        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> B:
            given = dict(zip(positional, arguments, strict=False)) | keywords
            if len(given) < len(arguments) + len(keywords) or owner.name not in given:
                raise TypeError(f"{function.__name__} takes {positional}, and then keywords.")
            return function(given.pop(owner.name), cast(O, parse(kind, given)))

        parameters = [
            inspect.Parameter(
                name,
                owner.POSITIONAL_OR_KEYWORD if name in positional else owner.KEYWORD_ONLY,
                default=owner.empty if field.is_required() else field.default,
            )
            for name, field in sorted(fields, key=lambda item: item[0] not in positional)
        ]
        profile = inspect.Parameter("profile", owner.KEYWORD_ONLY, default=None)
        vars(call)["__signature__"] = signature.replace(parameters=[owner, *parameters, profile])
        return call

    return decorate


def parse(kind: type[O], fields: Mapping[str, Any]) -> O:
    """Validate a query. None means "not given", and `profile` names a TOML file of options."""
    given = {name: _plain(value) for name, value in fields.items() if value is not None}
    path = given.pop("profile", None)
    if path is None:
        return validated(kind, given)
    # A list checks a plan's options too: an `avoid` typed below `[at-most]` must not go unnoticed.
    saved = validated(PlanOptions, read_toml(path), path)
    # Pins are checked against the days and meals, so the query needs those from the start.
    own = kind.model_fields.keys() - Options.model_fields.keys()
    defaults = saved.model_dump(include=own, exclude_unset=True)
    return validated(kind, defaults | given).within(saved)


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A TOML file, with keys spelled as fields are: `max-minutes` is `max_minutes`."""
    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise PalateError(f"Cannot open {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise PalateError(f"{path} is not valid UTF-8 TOML: {error}.") from error
    fields = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(fields) < len(table):
        raise PalateError(f"{path} spells one key in two ways. Keep one.")
    return fields


def validated(kind: type[O], fields: Mapping[str, Any], source: object = None) -> O:
    """`source` is the file that the fields were read from, if any, for the error message."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        message = str(unknown("option", name, kind.model_fields))
    else:
        message = f"{name}={problem['input']!r:.80}: {problem['msg']}."
    raise PalateError(f"{source}: {message}" if source else message)
