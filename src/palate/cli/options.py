"""Flags for the options of lists and plans, generated from the queries' fields."""

import inspect
from collections.abc import Callable, Container
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from cyclopts import Group, Parameter
from pydantic.fields import FieldInfo

import palate
from palate.cli.flags import DatabaseFlags, ReadingFlags, Several, pairs
from palate.errors import PalateError
from palate.ranking.query import Options, PersonalOptions, PlanOptions
from palate.ranking.recommender import Recommender

T = TypeVar("T")


def flags_for(kind: type[Options], *, skip: Container[str] = ()) -> Callable[[type[T]], type[T]]:
    """Gives a dataclass a flag for each field that `kind` adds to its base class."""

    def decorate(flags: type[T]) -> type[T]:
        generated = {}
        for name in inspect.get_annotations(kind):
            if name not in skip and name not in flags.__annotations__:
                generated[name], default = _flag(kind.model_fields[name])
                setattr(flags, name, default)
        flags.__annotations__ = generated | flags.__annotations__
        return flags

    return decorate


def _flag(option: FieldInfo) -> tuple[Any, bool | None]:
    """A flag's type and default. The default means "not given", so that a profile can fill it."""
    kinds = _types_in(option.annotation)
    text, default = option.description, option.default
    if dict in kinds:
        text = f"{text} Give NAME=N."
    elif default:
        text = f"{text} The default is {', '.join(default) if tuple in kinds else default}."
    described = Parameter(help=text)
    if bool in kinds:
        return Annotated[bool, described], False
    if dict in kinds or tuple in kinds:
        return Annotated[Several | None, described], None
    scalar = next((kind for kind in (int, float) if kind in kinds), str)
    return Annotated[scalar | None, described], None


def _types_in(annotation: Any) -> list[Any]:
    """Such as [dict, str, float] for `dict[str, float]`."""
    inner = [kind for argument in get_args(annotation) for kind in _types_in(argument)]
    return [get_origin(annotation) or annotation, *inner]


def given_options(flags: object) -> dict[str, Any]:
    """The flags that were given, of those that are a query's options, as keyword arguments."""
    options = {}
    for name, value in vars(flags).items():
        if name in PlanOptions.model_fields and value is not None and value is not False:
            is_table = get_origin(PlanOptions.model_fields[name].annotation) is dict
            options[name] = pairs(f"--{name.replace('_', '-')}", value) if is_table else value
    return options


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
@flags_for(PersonalOptions)
class TasteFlags:
    pass


@Parameter(name="*", group=Group("Shaping the plan", sort_key=0))
@dataclass(frozen=True, kw_only=True)
@flags_for(PlanOptions)
class PlanFlags:
    pass


@Parameter(name="*", group=Group("Choosing recipes", sort_key=1))
@dataclass(frozen=True, kw_only=True)
@flags_for(Options, skip={"k", "offset"})
class ListFlags:
    """
    Attributes:
        profile: A TOML file of these options, so that an allergy is typed once.
        among: Only the recipes whose ids are in this table.
        add_recipes: Recipes that the model has never seen, to be ranked from their content.
    """

    profile: Path | None = None
    among: Path | None = None
    add_recipes: Path | None = None
    stored: DatabaseFlags = DatabaseFlags()
    reading: ReadingFlags = ReadingFlags()

    def load(self, folder: Path) -> Recommender:
        model = self.stored.load(folder)
        if self.add_recipes is None:
            return model
        added = self.reading.read(self.add_recipes)
        if not any(column.count() for column in added.recipes.drop("recipe_id")):
            raise PalateError(
                f"--add-recipes {self.add_recipes} has only ids. Give names or ingredients too."
            )
        return model.with_recipes(added)

    def options(self) -> dict[str, Any]:
        """As keyword arguments of the Python API. None is "not given"."""
        among = self.among and _recipe_ids(self.among, pairs("--column", self.reading.column))
        return given_options(self) | {"profile": self.profile, "among": among}


def _recipe_ids(path: Path, columns: dict[str, str]) -> list[str]:
    """Whatever else the table holds, it is not read as a log."""
    unread = dict.fromkeys(("user_id", "rating", "date", "event", "split"), "")
    return palate.read(path, columns=columns | unread).recipes["recipe_id"].to_list()
