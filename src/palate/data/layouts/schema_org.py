"""schema.org Recipe, from JSON-LD or microdata."""

import re

from palate.data.layouts.entries import (
    Entry,
    Node,
    ingredient_line,
    items,
    node,
    plain,
    text,
    texts,
)
from palate.data.tables.identifiers import slug
from palate.data.tables.portions import is_per_serving


def recognises(recipe: Node) -> bool:
    return any(re.search(r"(?i)(^|[/:])recipe$", kind) for kind in texts(recipe.get("type")))


def entry(recipe: Node) -> Entry:
    name = text(recipe.get("name"), recipe.get("headline"))
    page = _address(recipe.get("url"), recipe.get("mainentityofpage"), recipe.get("id"))
    url = page.partition("#")[0]
    categories = _terms(recipe.get("recipecategory"))
    # Of ["12", "12 muffins"], the longer says what is counted.
    recipe_yield = max(texts(recipe.get("recipeyield") or recipe.get("yield")), key=len, default="")
    nutrition = node(recipe.get("nutrition"))
    return Entry(
        layout="schema.org",
        recipe_id=url or slug(name),
        ingredients=_ingredients(recipe.get("recipeingredient") or recipe.get("ingredients")),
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
            "instructions": "\n".join(_steps(recipe.get("recipeinstructions"))),
        },
        nutrition=nutrition,
        recipe_yield=recipe_yield,
        per_serving=is_per_serving(recipe_yield, text(nutrition.get("servingsize"))),
    )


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
    return text(node(value).get("maxvalue"), value)


def _ingredients(value: object) -> list[str]:
    if isinstance(value, str):
        return texts(plain(value).splitlines())
    lines = []
    for each in items(value):
        parts = node(each)
        if "itemlistelement" in parts or "item" in parts:
            lines += _ingredients(parts.get("itemlistelement") or parts.get("item"))
        elif "name" in parts:
            amount = parts.get("value") or parts.get("amount")
            lines.append(ingredient_line(amount, parts.get("unittext"), parts["name"], None))
        elif parts and not text(each):
            # PHP writes a list with a gap as {"0": ..., "2": ...}.
            lines += _ingredients([part for key, part in parts.items() if key != "type"])
        elif isinstance(each, str):
            lines += texts(plain(" ".join(each.split())).splitlines())
        else:
            lines += texts(each)
    return lines


def _steps(value: object) -> list[str]:
    steps = []
    for each in items(value):
        steps += [plain(each).strip()] if isinstance(each, str) else texts(each)
        steps += _steps(node(each).get("itemlistelement"))
    return steps
