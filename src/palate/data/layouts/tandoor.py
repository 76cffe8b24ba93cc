"""Tandoor's default export: a zip of zips, each with a recipe.json.

The export leaves out the links between recipes. A recipe that is used as a step arrives as a step
with nothing in it, and one that is used as an ingredient as a food with that recipe's name.
"""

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
from palate.food.words import singular


def recognises(recipe: Node) -> bool:
    return isinstance(recipe.get("steps"), list) and "workingtime" in recipe


def entry(recipe: Node) -> Entry:
    name = text(recipe.get("name"))
    steps = [node(step) for step in items(recipe["steps"])]
    listed = [node(each) for step in steps for each in items(step.get("ingredients"))]
    foods = [node(parts.get("food")) for parts in listed]
    used = [*map(_used_by, steps), *(food.get("recipe") or None for food in foods)]
    names = [each.get("name") for each in (*steps, *foods) if not each.get("ingredients")]
    instructions = [titled(step.get("name"), step.get("instruction")) for step in steps]
    return Entry(
        layout="Tandoor",
        recipe_id=slug(name),
        ingredients=list(map(_line, listed)),
        tags=texts(recipe.get("keywords")),
        cells={
            "name": name,
            "url": text(recipe.get("sourceurl")),
            "prep_minutes": text(recipe["workingtime"]),
            "cook_minutes": text(recipe.get("waitingtime")),
            "instructions": "\n".join(items(instructions)),
        },
        nutrition=node(recipe.get("nutrition")),
        recipe_yield=" ".join(texts([recipe.get("servings"), recipe.get("servingstext")])),
        # The export does not say what amount its nutrients are for.
        per_serving=False,
        rating=text(recipe.get("rating") or None),
        known_as=[_key(name)] if name else [],
        references=[_key(text(each)) for each in used if each is not None],
        possible_references=[_key(each) for each in texts(names)],
    )


def _used_by(step: Node) -> object:
    """The recipe that a step stands for, or None. An empty step's name is all that is left."""
    if linked := step.get("steprecipedata") or step.get("steprecipe"):
        return linked
    is_empty = not (step.get("ingredients") or text(step.get("instruction")))
    return text(step.get("name")) if is_empty else None


def _key(name: str) -> str:
    """The same for the food "meatball" and the recipe "Meatballs"."""
    return "-".join(map(singular, slug(name).split("-")))


def _line(parts: Node) -> str:
    if parts.get("isheader"):
        return heading(", ".join(texts([parts.get("food"), parts.get("note")])))
    amount, unit = (
        (None, None) if parts.get("noamount") else (parts.get("amount"), parts.get("unit"))
    )
    line = ingredient_line(amount, unit, parts.get("food"), parts.get("note"))
    return line or text(parts.get("originaltext"))
