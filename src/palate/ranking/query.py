"""What may be asked of a model. Python, the command line and HTTP all build these."""

import datetime
import os
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, ValidationError

from palate.data.schema import LONGEST_TEXT
from palate.errors import PalateError, unknown

DEFAULT_HEALTH = 0.5
MOST_RESULTS = 100_000
MOST_TERMS = 100
MOST_AVOIDED = 300
"""Foods in all, as each term may be a phrase."""


def _several(value: Any) -> Any:
    """One value may stand for a list of one."""
    return [value] if isinstance(value, str | int) else _plain(value)


def _plain(value: Any) -> Any:
    """What comes out of a data frame, as Python's own types. As in a table, the id 7.0 is 7."""
    if hasattr(value, "to_list"):
        value = value.to_list()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | set):
        return [each if type(each) is str else _plain(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def split_terms(value: Any) -> Any:
    """ "milk, egg" is two terms."""
    values = _several(value)
    if not isinstance(values, list | tuple | set) or not all(isinstance(v, str) for v in values):
        return values
    return list(dict.fromkeys(part.strip() for text in values for part in text.split(",")))


Term = Annotated[str, Field(min_length=1, max_length=200)]
Phrases = Annotated[
    tuple[Annotated[str, Field(min_length=1, max_length=2000)], ...],
    Field(max_length=MOST_TERMS),
    BeforeValidator(_several),
]
"""Each may name several foods, so its commas stay."""
Reference = Annotated[str, Field(max_length=LONGEST_TEXT)]
Terms = Annotated[tuple[Term, ...], Field(max_length=MOST_TERMS), BeforeValidator(split_terms)]
Recipes = Annotated[tuple[Reference, ...], BeforeValidator(_several)]
"""Ids or, where they are unambiguous, names."""
Amount = Annotated[float, Field(ge=0)]


class SavedTerm(str):
    """A term to avoid that comes from the database or a saved plan, and was not typed just now."""


def _both(saved: tuple[str, ...], given: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(saved + given))


def _least(saved: Mapping[str, float], given: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted([*saved.items(), *given.items()], reverse=True))


def _most(saved: Mapping[str, float], given: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted([*saved.items(), *given.items()]))


_COMBINED: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("avoid", "diet", "with_", "tag", "exclude", "liked", "disliked"), _both),
    **dict.fromkeys(("max", "at_most"), _least),
    **dict.fromkeys(("min", "at_least"), _most),
    **dict.fromkeys(("max_minutes", "weekday_minutes"), min),
    "among": lambda saved, given: tuple(sorted(set(saved) & set(given))),
}
"""How a saved value and a given one make the stricter. For other options, the given one wins."""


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

    k: int = Field(10, ge=1, le=MOST_RESULTS, description="How many recipes.")
    health: float = Field(DEFAULT_HEALTH, ge=0, le=1, description="0 is taste alone.")
    variety: float = Field(0, ge=0, le=1, description="Spreads a list over different dishes.")
    avoid: Phrases = Field((), description="Allergens, food groups or ingredients.")
    diet: Terms = Field((), description="vegan, vegetarian, pescatarian, gluten-free, dairy-free.")
    with_: Terms = Field((), alias="with", description="Ingredients that a recipe must have.")
    tag: Terms = Field((), description="Tags or cuisines that a recipe must have.")
    course: Term | None = None
    max_minutes: Amount | None = None
    max: dict[str, Amount] = Field({}, description="The most of each nutrient in a serving.")
    min: dict[str, Amount] = Field({}, description="The least of each nutrient in a serving.")
    exclude: Recipes = ()
    among: Recipes | None = Field(None, description="Only the recipes with these ids.")
    repeats: bool = Field(False, description="Allow recipes that the user has liked already.")

    def within(self, saved: "Options") -> Self:
        """These options on top of saved ones, whose restrictions can only be added to."""
        merged = {}
        for name in saved.model_fields_set & type(self).model_fields.keys():
            theirs, own = getattr(saved, name), getattr(self, name)
            if name not in self.model_fields_set or own is None:
                merged[name] = theirs
            elif name in _COMBINED and theirs is not None:
                merged[name] = _COMBINED[name](theirs, own)
        return self.model_copy(update=merged)


class Query(Options):
    """A list for one person."""

    user: str | None = None
    liked: Recipes = ()
    disliked: Recipes = ()
    seen: Recipes = Field((), description="Recipes that they neither liked nor disliked.")
    afresh: bool = Field(False, description="Ignore what training learned of the user.")


class SimilarQuery(Options):
    """A list of recipes like one recipe."""

    recipe: Reference
    healthier: bool = Field(False, description="Only the same kind of dish, with a better score.")
    user: str | None = Field(None, description="Whose saved restrictions apply.")


class SearchQuery(Options):
    """A list of the recipes with some words. The best matches come first, whatever the dial."""

    text: Term = Field(description="Words of a recipe's name or of its ingredients.")
    user: str | None = Field(None, description="Whose saved restrictions apply.")


class _Profile(Options):
    """One file for every command, each of which takes the options that it has.

    Lists check a plan's options too: an `avoid` typed below `[at-most]` must not go unnoticed.
    """

    liked: Recipes = ()
    disliked: Recipes = ()
    days: int | None = None
    meals: Terms = ()
    calories: Amount | None = None
    people: int | None = None
    at_least: dict[Term, NonNegativeInt] = Field({})
    at_most: dict[Term, NonNegativeInt] = Field({})
    weekday_minutes: Amount | None = None
    start: datetime.date | None = None
    seed: int | None = None
    seconds: Amount | None = None


O = TypeVar("O", bound=Options)  # noqa: E741


def parse(kind: type[O], fields: Mapping[str, Any]) -> O:
    """Validate a query. The field `profile` names a TOML file of saved options."""
    given = {name: _plain(value) for name, value in fields.items() if value is not None}
    path = given.pop("profile", None)
    if path is None:
        return validated(kind, given)
    table = read_toml(path)
    saved = validated(_Profile, table, dict.fromkeys(table, path))
    # Options beyond those of every list have their limits in `kind`.
    own = kind.model_fields.keys() - Options.model_fields.keys() - given.keys()
    taken = saved.model_dump(include=own, exclude_unset=True)
    return validated(kind, taken | given, dict.fromkeys(taken, path)).within(saved)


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


def validated(kind: type[O], fields: Mapping[str, Any], files: Mapping[str, str] = {}) -> O:
    """`files` has the file that a field was read from, if any."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        message = str(unknown("option", name, kind.model_fields))
    else:
        message = f"{name}={problem['input']!r:.80}: {problem['msg']}."
    raise PalateError(f"{files[name]}: {message}" if name in files else message)
