"""Tandoor's default export: a zip of zips, each with a recipe.json."""

from palate.data.layouts.entries import Entry, Node, ingredient_line, items, node, text, texts
from palate.data.tables.identifiers import slug


def recognises(recipe: Node) -> bool:
    return isinstance(recipe.get("steps"), list) and "workingtime" in recipe


def entry(recipe: Node) -> Entry:
    name = text(recipe.get("name"))
    steps = [node(step) for step in items(recipe["steps"])]
    listed = [node(each) for step in steps for each in items(step.get("ingredients"))]
    foods = [parts for parts in listed if not parts.get("isheader")]
    used = [step.get("steprecipedata") or step.get("steprecipe") for step in steps]
    used += [node(parts.get("food")).get("recipe") for parts in foods]
    return Entry(
        layout="Tandoor",
        recipe_id=slug(name),
        ingredients=list(map(_line, foods)),
        tags=texts(recipe.get("keywords")),
        cells={
            "name": name,
            "url": text(recipe.get("sourceurl")),
            "prep_minutes": text(recipe["workingtime"]),
            "cook_minutes": text(recipe.get("waitingtime")),
            "instructions": "\n".join(texts([step.get("instruction") for step in steps])),
        },
        nutrition=node(recipe.get("nutrition")),
        recipe_yield=" ".join(texts([recipe.get("servings"), recipe.get("servingstext")])),
        # The export does not say what amount its nutrients are for.
        per_serving=False,
        rating=text(recipe.get("rating") or None),
        known_as=[name],
        references=[text(each) for each in used if each],
    )


def _line(parts: Node) -> str:
    amount, unit = (
        (None, None) if parts.get("noamount") else (parts.get("amount"), parts.get("unit"))
    )
    line = ingredient_line(amount, unit, parts.get("food"), parts.get("note"))
    return line or text(parts.get("originaltext"))
