"""Mealie's recipe export."""

import re

from palate.data.layouts.entries import (
    Entry,
    Node,
    heading,
    ingredient_line,
    items,
    name_key,
    node,
    text,
    texts,
    titled,
)
from palate.data.tables.identifiers import slug
from palate.data.tables.portions import is_per_serving

_LINK = re.compile(r"\]\([^)\s]*/(?:r|recipe)/([\w-]+)/?\)")
"""In Markdown, to another recipe of the app or of some site."""


def recognises(recipe: Node) -> bool:
    return "slug" in recipe and "recipeingredient" in recipe and "type" not in recipe


def entry(recipe: Node) -> Entry:
    name, categories = text(recipe.get("name")), texts(recipe.get("recipecategory"))
    servings = text(recipe.get("recipeservings") or None)
    made = texts([recipe.get("recipeyieldquantity") or None, recipe.get("recipeyield")])
    recipe_yield = servings or " ".join(made)
    found = Entry(
        layout="Mealie",
        recipe_id=text(recipe["slug"]) or slug(name),
        ingredients=[],
        tags=categories + texts(recipe.get("tags")),
        cells={
            "name": name,
            "url": text(recipe.get("orgurl")),
            "course": text(categories),
            "minutes": text(recipe.get("totaltime")),
            "prep_minutes": text(recipe.get("preptime")),
            "cook_minutes": text(recipe.get("performtime"), recipe.get("cooktime")),
            "instructions": "\n".join(_steps(recipe)),
        },
        nutrition=node(recipe.get("nutrition")),
        recipe_yield=recipe_yield,
        per_serving=is_per_serving(recipe_yield, ""),
        rating=text(recipe.get("rating") or None),
        known_as=texts([recipe["slug"], recipe.get("id"), name_key(name)]),
    )
    _add_ingredients(found, recipe)
    written = "\n".join([*found.ingredients, found.cells["instructions"]])
    found.possible_references += _LINK.findall(written)
    return found


def _add_ingredients(found: Entry, recipe: Node) -> None:
    for written in items(recipe.get("recipeingredient")):
        parts = node(written)
        used = node(parts.get("referencedrecipe"))
        link = text(used.get("slug"), used.get("id"), parts.get("referencedrecipeid"))
        if used.get("recipeingredient"):
            _add_ingredients(found, used)
            steps = [found.cells["instructions"], heading(used.get("name")), *_steps(used)]
            found.cells["instructions"] = "\n".join(filter(None, steps))
        elif used or link:
            found.references.append(link)
        found.possible_references += map(name_key, texts(parts.get("food")))
        if title := heading(parts.get("title")):
            found.ingredients.append(title)
        found.ingredients.append(_line(parts) if parts else text(written))


def _steps(recipe: Node) -> list[str]:
    steps = []
    for step in items(recipe.get("recipeinstructions")):
        steps += texts(node(step).get("title")) + titled(node(step).get("summary"), step)
    return steps


def _line(parts: Node) -> str:
    food, unit, note = parts.get("food"), parts.get("unit"), parts.get("note")
    line = ingredient_line(parts.get("quantity"), unit, food, note) if food or unit else ""
    if line or parts.get("referencedrecipe"):
        return line
    return text(note, parts.get("display"), parts.get("originaltext"))
