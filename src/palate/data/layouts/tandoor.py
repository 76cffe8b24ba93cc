"""Tandoor's default export: a zip of zips, each with a recipe.json.

The export leaves out the links between recipes. A recipe that is used as a step arrives as a step
with nothing in it, and one that is used as an ingredient as a food with that recipe's name.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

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

_MAKE = re.compile(r"(?i)(?:make|prepare|cook) (?:the |some )?([^.,]{1,80})")


def recognises(recipe: Node) -> bool:
    return isinstance(recipe.get("steps"), list) and "workingtime" in recipe


def entry(recipe: Node) -> Entry:
    name = text(recipe.get("name"))
    steps = [node(step) for step in items(recipe["steps"])]
    listed = [node(each) for step in steps for each in items(step.get("ingredients"))]
    foods = [node(parts.get("food")) for parts in listed]
    used = [*map(_used_by, steps), *(food.get("recipe") or None for food in foods)]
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
        known_as=[name_key(name)] if name else [],
        references=[name_key(text(each)) for each in used if each is not None],
        possible_references=[name_key(each) for each in _names_in(steps, listed)],
    )


def _used_by(step: Node) -> object:
    """The recipe that a step stands for, or None. An empty step's name is all that is left."""
    if linked := step.get("steprecipedata") or step.get("steprecipe"):
        return linked
    is_empty = not (step.get("ingredients") or text(step.get("instruction")))
    return text(step.get("name")) if is_empty else None


def _names_in(steps: list[Node], listed: list[Node]) -> Iterator[str]:
    """Each text that may be another recipe's name."""
    yield from texts([parts.get("food") or parts.get("note") for parts in listed])
    for step in steps:
        yield from texts(step.get("name"))
        if not step.get("ingredients") and (order := _MAKE.match(text(step.get("instruction")))):
            yield from accumulate(order[1].split(), "{} {}".format)


def _line(parts: Node) -> str:
    if parts.get("isheader"):
        return heading(", ".join(texts([parts.get("food"), parts.get("note")])))
    amount, unit = (
        (None, None) if parts.get("noamount") else (parts.get("amount"), parts.get("unit"))
    )
    line = ingredient_line(amount, unit, parts.get("food"), parts.get("note"))
    return line or text(parts.get("originaltext"))
