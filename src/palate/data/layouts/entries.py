"""One recipe of a collection, and helpers for the loose JSON that it is read from."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from palate.data.ids import slug
from palate.data.tables.columns import column_key
from palate.data.tables.formats import as_text
from palate.data.tables.sheet import Sheet
from palate.food.allergens import Reading, read_line
from palate.food.words import singular

_HUGE_ENTITY = re.compile(r"&#\d{20,};?")
"""An entity too large to be a character. html.unescape fails on thousands of digits."""
_STEP_NUMBER = re.compile(r"(?i)(step)?[\s\d.:]*")

Node = Mapping[str, Any]
"""A JSON object with keys normalised by `column_key`, so that snake_case and camelCase match."""

_LABEL = ":$"
_UNIT_CODES = {
    **{"GRM": "g", "MGM": "mg", "KGM": "kg", "MLT": "ml", "LTR": "l", "E14": "kcal", "KJO": "kJ"},
    **{"SEC": "seconds", "MIN": "minutes", "HUR": "hours", "DAY": "days", "WEE": "weeks"},
}
"""Those of UN/CEFACT, which schema.org uses."""


@dataclass(eq=False)
class Entry:
    layout: str
    recipe_id: str
    ingredients: list[str]
    tags: list[str]
    cells: dict[str, str]
    """Other columns, under our names, as written."""
    nutrition: Node
    recipe_yield: str = ""
    per_serving: bool = False
    rating: str = ""
    """Its rating in the app that exported it."""
    author: str = ""
    """The app's user who added it."""
    known_as: list[str] = field(default_factory=list)
    """What other recipes call this one when they use it as an ingredient."""
    references: list[str] = field(default_factory=list)
    """The recipes that it uses. Its list is incomplete unless each of them is found."""
    possible_references: list[str] = field(default_factory=list)
    """Names that stand for a recipe if one is known by them, and otherwise for a food."""
    complete: bool = True
    """False if it points to steps or ingredients that its file lacks."""


def node(value: object) -> Node:
    """The object, or the first of a list of them; anything else is empty."""
    first = next(items(value), None)
    return {column_key(key): each for key, each in first.items()} if isinstance(first, dict) else {}


def items(value: object) -> Iterator[Any]:
    """One value, or all the values of a list, however nested."""
    if isinstance(value, list):
        for each in value:
            yield from items(each)
    elif value is not None:
        yield value


def texts(value: object) -> list[str]:
    """Each value as a line of plain text. An object stands for its value, text or name."""
    lines = []
    for each in items(value):
        if isinstance(each, dict):
            lines += texts(
                _quantity(each) or each.get("@value") or each.get("text") or each.get("name")
            )
        elif line := " ".join(plain(as_text(each) or "").split()):
            lines.append(line)
    return lines


def _quantity(value: dict[str, Any]) -> str:
    """schema.org's QuantitativeValue as it would be written, such as "4-6 servings"."""
    if "QuantitativeValue" not in str(value.get("@type")) and ("name" in value or "text" in value):
        return ""
    number = text(value.get("value")) or "-".join(
        texts([value.get("minValue"), value.get("maxValue")])
    )
    unit = text(value.get("unitText"), _UNIT_CODES.get(str(value.get("unitCode"))))
    return number and f"{number} {unit}".strip()


def text(*values: object) -> str:
    """The first text among `values`, or an empty one."""
    return next(iter(texts(list(values))), "")


def plain(markup: str) -> str:
    """Text without HTML tags and entities, which sites leave in JSON and often escape twice."""
    unescaped = _unescaped(_unescaped(markup)).encode(errors="replace").decode()
    if "<" not in unescaped or ">" not in unescaped:
        return unescaped
    from html_text import extract_text

    return str(extract_text(unescaped.replace("\n", "<br>")))


def ingredient_line(quantity: object, unit: object, food: object, note: object) -> str:
    """A line as a cook would write it, from the parts that an app stores."""
    amount = text(quantity)
    if re.fullmatch(r"\d+\.\d+", amount):
        amount = f"{round(float(amount), 3):g}"
    measured = [amount if amount != "0" else "", text(unit)]
    described = ", ".join(texts([food, note]))
    return " ".join(filter(None, [*measured, described])) if described else ""


class Heading(str):
    """The title of a group of ingredients, as a line. It may be a food's only mention."""


def heading(title: object) -> Heading:
    written = text(title).rstrip(": ")
    return Heading(written and f"{written}:")


def titled(title: object, step: object) -> list[str]:
    """A step, after its title unless that is a number or only repeats the step's start."""
    name, body = text(title), texts(step)
    is_redundant = _STEP_NUMBER.fullmatch(name) or text(body).startswith(name.rstrip(".… "))
    return body if is_redundant else [name, *body]


def name_key(name: str) -> str:
    """A key for matching names, equal for the food "meatball" and the recipe "Meatballs"."""
    return "-".join(map(singular, slug(name).split("-")))


def _unescaped(markup: str) -> str:
    return html.unescape(_HUGE_ENTITY.sub("", markup))


def without_headings(sheet: Sheet, lines: pl.Series) -> pl.Series:
    """Lists of ingredients without lines such as "For the sauce:".

    "Pecan topping:" stays, since it may be the only mention of that food.
    """
    labels = lines.explode().to_frame("line").filter(pl.col("line").str.contains(_LABEL))["line"]
    headings = [line for line in labels.unique() if read_line(line) == Reading()]
    heading = pl.element().is_in(pl.Series(headings, dtype=pl.String).implode())
    first = lines.list.filter(heading).list.first()
    sheet.note(first.is_not_null(), first, "ingredient lists read without headings")
    return lines.list.filter(~heading)
