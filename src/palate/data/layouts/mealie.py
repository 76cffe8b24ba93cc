"""Mealie's recipe export."""

from palate.data.layouts.entries import (
    Entry,
    Node,
    heading,
    ingredient_line,
    items,
    node,
    text,
    texts,
    titled,
)
from palate.data.tables.identifiers import slug
from palate.data.tables.portions import is_per_serving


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
        known_as=texts([recipe["slug"], recipe.get("id")]),
    )
    _add_ingredients(found, recipe)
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
        if title := heading(parts.get("title")):
            found.ingredients.append(title)
        found.ingredients.append(_line(parts) if parts else text(written))


def _steps(recipe: Node) -> list[str]:
    steps = items(recipe.get("recipeinstructions"))
    return [line for step in steps for line in titled(node(step).get("title"), step)]


def _line(parts: Node) -> str:
    food, unit, note = parts.get("food"), parts.get("unit"), parts.get("note")
    line = ingredient_line(parts.get("quantity"), unit, food, note) if food or unit else ""
    if line or parts.get("referencedrecipe"):
        return line
    return text(note, parts.get("display"), parts.get("originaltext"))
