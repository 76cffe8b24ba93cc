"""schema.org Recipe, from JSON-LD or microdata."""

import re
from collections.abc import Iterator
from typing import Any

from palate.data.ids import slug
from palate.data.layouts.entries import (
    Entry,
    Node,
    heading,
    ingredient_line,
    items,
    node,
    plain,
    text,
    texts,
    titled,
)
from palate.data.tables.columns import column_key
from palate.data.tables.numbers import is_per_serving, servings_in

_STEPS = ("recipeinstructions", "step", "steps")
_INNER_STEPS = (
    *_STEPS,
    "itemlistelement",
    "item",
    "list",
    "set",
    "haspart",
    "supply",
    "recipeingredient",
)
"""The properties under which a step or a section nests further steps or ingredients."""
_LINK_KEYS = {"@id", "@type", "position"}
_ADDRESS = re.compile(r"(#|_:|https?://)\S*")
_UNIT_CODES = {
    **{"GRM": "g", "KGM": "kg", "MLT": "ml", "LTR": "l", "ONZ": "oz", "LBR": "lb"},
    **{"G21": "cup", "G24": "tbsp", "G25": "tsp"},
}
"""UN/CEFACT's, which schema.org uses."""


class IdIndex:
    """A document's objects by @id. Any property may refer to one by id, not embed it."""

    def __init__(self, document: object) -> None:
        self._objects: dict[str, dict[str, Any]] = {}
        for each in _objects_in(document):
            if "@id" in each and not _is_link(each):
                self._objects[str(each["@id"])] = self._objects.get(str(each["@id"]), {}) | each

    def followed(self, value: object) -> object:
        """The object that the value names, or else the value."""
        return self._objects.get(str(node(value)["id"]), value) if _is_link(value) else value

    def filled_in(self, value: object, seen: set[str], missing: list[str]) -> object:
        """Steps or ingredients, with each link replaced by its object.

        Links that lead nowhere are added to `missing`. An object that is `seen` is not filled
        in again, so that links can neither loop nor multiply.
        """
        if isinstance(value, list):
            return [self.filled_in(each, seen, missing) for each in value]
        if isinstance(value, str) and _ADDRESS.fullmatch(value) and value in self._objects:
            value = {"@id": value}
        if not isinstance(value, dict):
            return value
        if _is_link(value) or _is_stub(value, self._objects):
            address = str(value["@id"])
            if address not in self._objects:
                missing.append(address)
            if address in seen or address not in self._objects:
                return None
            seen.add(address)
            value = self._objects[address]
        return {
            key: self.filled_in(part, seen, missing) if _holds_steps(key) else part
            for key, part in value.items()
        }


def recognises(recipe: Node) -> bool:
    return any(re.search(r"(?i)(^|[/:])recipe$", kind) for kind in texts(recipe.get("type")))


def entry(written: Node, links: IdIndex) -> Entry:
    recipe = {key: links.followed(value) for key, value in written.items()}
    missing: list[str] = []
    lines = written.get("recipeingredient") or written.get("ingredients")
    ingredients = _ingredients(links.filled_in(lines, set(), missing))
    parts = [
        part for part in items(written.get("haspart")) if recognises(node(links.followed(part)))
    ]
    given = [*map(written.get, _STEPS), parts]
    methods = (_steps(links.filled_in(method, set(), missing)) for method in given)
    steps = dict.fromkeys("\n".join(method) for method in methods if method)
    name = text(recipe.get("name"), recipe.get("headline"))
    page = _address(recipe.get("url"), recipe.get("mainentityofpage"), recipe.get("id"))
    url = page.partition("#")[0]
    categories = _terms(recipe.get("recipecategory"))
    recipe_yield = _yield_among(texts(recipe.get("recipeyield") or recipe.get("yield")))
    nutrition = node(recipe.get("nutrition"))
    return Entry(
        layout="schema.org",
        recipe_id=url or slug(name),
        ingredients=ingredients,
        tags=categories + _terms(recipe.get("keywords")),
        cells={
            "name": name,
            "url": url,
            "image_url": _address(recipe.get("image")),
            "course": text(categories),
            "cuisine": text(_terms(recipe.get("recipecuisine"))),
            "method": text(recipe.get("cookingmethod")),
            "minutes": _duration(recipe.get("totaltime")),
            "prep_minutes": _duration(recipe.get("preptime")),
            "cook_minutes": _duration(recipe.get("cooktime")),
            "instructions": "\n".join(steps),
        },
        nutrition=nutrition,
        recipe_yield=recipe_yield,
        per_serving=is_per_serving(recipe_yield, text(nutrition.get("servingsize"))),
        complete=not missing,
    )


def _objects_in(value: object) -> Iterator[dict[str, Any]]:
    for each in items(value):
        if isinstance(each, dict):
            yield each
            yield from _objects_in(list(each.values()))


def _is_link(value: object) -> bool:
    return isinstance(value, dict) and "@id" in value and value.keys() <= _LINK_KEYS


def _is_stub(step: dict[str, Any], objects: dict[str, dict[str, Any]]) -> bool:
    """Whether a step lacks the text that another object with the same @id has."""
    return "text" not in step and "text" in objects.get(str(step.get("@id")), {})


def _holds_steps(key: str) -> bool:
    """Whether a key may hold nested steps. Digits count: PHP writes sparse lists as objects."""
    return key.isdigit() or column_key(key) in _INNER_STEPS


def _address(*values: object) -> str:
    for value in items(list(values)):
        linked = node(value)
        address = linked.get("url") or linked.get("contenturl") or linked.get("id") or value
        if isinstance(address, str) and address.startswith(("http://", "https://")):
            return "".join(filter(str.isprintable, address)).strip()
    return ""


def _terms(value: object) -> list[str]:
    return [term for each in texts(value) for term in re.split(r"\s*[,;]+\s*", each) if term]


def _duration(value: object) -> str:
    longest = text(node(value).get("maxvalue"))
    return longest if longest.startswith("P") else text(value)


def _ingredients(value: object) -> list[str]:
    if isinstance(value, str):
        return texts(plain(value).splitlines())
    lines: list[str] = []
    for each in items(value):
        parts = node(each)
        if "itemlistelement" in parts or "item" in parts:
            if "itemlistelement" in parts and (title := heading(parts.get("name"))):
                lines.append(title)
            lines += _ingredients(parts.get("itemlistelement") or parts.get("item"))
        elif "name" in parts:
            lines.append(_ingredient_object(parts))
        elif parts and not text(each):
            # PHP writes a list with a gap as {"0": ..., "2": ...}.
            lines += _ingredients([part for key, part in parts.items() if key != "type"])
        elif isinstance(each, str):
            lines += texts(plain(" ".join(each.split())).splitlines())
        else:
            lines += texts(each)
    return lines


def _ingredient_object(parts: Node) -> str:
    """A PropertyValue or a HowToSupply."""
    needed = parts.get("requiredquantity")
    measure = node(needed) or parts
    amount = measure.get("value") or measure.get("amount") or needed
    unit = measure.get("unittext") or _UNIT_CODES.get(text(measure.get("unitcode")))
    return ingredient_line(amount, unit, parts["name"], parts.get("description"))


def _yield_among(yields: list[str]) -> str:
    """The one that says most. Plug-ins add a bare number, which may count loaves or cups."""
    counted = [each for each in yields if not each.isdigit() and servings_in(each)]
    return max(counted or yields, key=len, default="")


def _steps(value: object) -> list[str]:
    steps = []
    for each in items(value):
        if isinstance(each, dict):
            step = node(each)
            body = dict.fromkeys(texts([step.get(key) for key in ("text", "value", "description")]))
            steps += titled(step.get("name"), list(body))
            steps += _steps([part for key, part in step.items() if _holds_steps(key)])
        else:
            steps += [plain(each).strip()] if isinstance(each, str) else texts(each)
    return steps
