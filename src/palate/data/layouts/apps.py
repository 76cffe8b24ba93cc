"""Exports of the recipe apps Mealie, Tandoor and Nextcloud Cookbook."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from palate.data.ids import slug
from palate.data.layouts import schema_org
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
from palate.data.tables.numbers import is_per_serving
from palate.food.allergens import TAGS, read_line

MEALIE, TANDOOR = "Mealie", "Tandoor"

_MEALIE_LINK = re.compile(r"\]\([^)\s]*/(?:r|recipe)/([\w-]+)/?\)")
"""A Markdown link to another recipe, in the app or on any site."""

_MAKE = re.compile(r"(?i)(?:make|prepare|cook) (?:the |some )?([^.,]{1,80})")

NEXTCLOUD_FILE = "recipe.json"
NEXTCLOUD_SOURCE_PAGE = "import.html"
"""The page that a recipe came from. It has none of the owner's later changes."""
_NEXTCLOUD_LINK = re.compile(r"#r/(\d+)")
_NEXTCLOUD_HEADING = "## "


def is_mealie(recipe: Node) -> bool:
    return "slug" in recipe and "recipeingredient" in recipe and "type" not in recipe


def mealie_entry(recipe: Node) -> Entry:
    name, categories = text(recipe.get("name")), texts(recipe.get("recipecategory"))
    servings = text(recipe.get("recipeservings") or None)
    made = texts([recipe.get("recipeyieldquantity") or None, recipe.get("recipeyield")])
    recipe_yield = servings or " ".join(made)
    found = Entry(
        layout=MEALIE,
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
            "instructions": "\n".join(_mealie_steps(recipe)),
        },
        nutrition=node(recipe.get("nutrition")),
        recipe_yield=recipe_yield,
        per_serving=is_per_serving(recipe_yield, ""),
        rating=text(recipe.get("rating") or None),
        author=text(recipe.get("userid")),
        known_as=texts([recipe["slug"], recipe.get("id"), name_key(name)]),
    )
    _add_mealie_ingredients(found, recipe)
    written = "\n".join([*found.ingredients, found.cells["instructions"]])
    found.possible_references += _MEALIE_LINK.findall(written)
    return found


def _add_mealie_ingredients(found: Entry, recipe: Node) -> None:
    for written in items(recipe.get("recipeingredient")):
        parts = node(written)
        used = node(parts.get("referencedrecipe"))
        link = text(used.get("slug"), used.get("id"), parts.get("referencedrecipeid"))
        if used.get("recipeingredient"):
            _add_mealie_ingredients(found, used)
            steps = [found.cells["instructions"], heading(used.get("name")), *_mealie_steps(used)]
            found.cells["instructions"] = "\n".join(filter(None, steps))
        elif used or link:
            found.references.append(link)
        found.possible_references += map(name_key, texts(parts.get("food")))
        if title := heading(parts.get("title")):
            found.ingredients.append(title)
        found.ingredients.append(_mealie_line(parts) if parts else text(written))


def _mealie_steps(recipe: Node) -> list[str]:
    steps = []
    for step in items(recipe.get("recipeinstructions")):
        steps += texts(node(step).get("title")) + titled(node(step).get("summary"), step)
    return steps


def _mealie_line(parts: Node) -> str:
    food, unit, note = parts.get("food"), parts.get("unit"), parts.get("note")
    quantity, original = parts.get("quantity"), text(parts.get("originaltext"))
    line = ingredient_line(quantity, unit, food, note) if food or unit else ""
    if line:
        # Mealie's parser can match "peanut butter" to the food "butter".
        is_lost = original and read_line(original).foods.intersection(TAGS) - read_line(line).foods
        return f"{line} (was: {original})" if is_lost else line
    if parts.get("referencedrecipe"):
        return ""
    # With amounts switched off, each line is a note with a quantity of 0 or 1.
    if quantity not in (None, 0, 1) and text(note)[:1].isalpha():
        return ingredient_line(quantity, None, note, None)
    return text(note, parts.get("display"), original)


def is_tandoor(recipe: Node) -> bool:
    return isinstance(recipe.get("steps"), list) and "workingtime" in recipe


def tandoor_entry(recipe: Node) -> Entry:
    """Tandoor's export leaves out the links between recipes.

    A recipe that is used as a step arrives as a step with nothing in it, and one that is used as
    an ingredient as a food with that recipe's name.
    """
    name = text(recipe.get("name"))
    steps = [node(step) for step in items(recipe["steps"])]
    listed = [node(each) for step in steps for each in items(step.get("ingredients"))]
    foods = [node(parts.get("food")) for parts in listed]
    used = [*map(_used_by, steps), *(food.get("recipe") or None for food in foods)]
    instructions = [titled(step.get("name"), step.get("instruction")) for step in steps]
    return Entry(
        layout=TANDOOR,
        recipe_id=slug(name),
        ingredients=list(map(_tandoor_line, listed)),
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
    """The sub-recipe that a step stands for, or None. An empty step is taken to name one."""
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


def _tandoor_line(parts: Node) -> str:
    if parts.get("isheader"):
        return heading(", ".join(texts([parts.get("food"), parts.get("note")])))
    amount, unit = (
        (None, None) if parts.get("noamount") else (parts.get("amount"), parts.get("unit"))
    )
    line = ingredient_line(amount, unit, parts.get("food"), parts.get("note"))
    return line or text(parts.get("originaltext"))


def nextcloud_entry(recipe: Node, links: schema_org.IdIndex) -> Entry:
    """Parse schema.org, with headings ("## Sauce") and links to other recipes ("#r/123")."""
    found = schema_org.entry(recipe, links)
    lines = [
        heading(line.removeprefix(_NEXTCLOUD_HEADING))
        if line.startswith(_NEXTCLOUD_HEADING)
        else line
        for line in found.ingredients
    ]
    return replace(
        found,
        layout="Nextcloud Cookbook",
        ingredients=[line for line in lines if not _NEXTCLOUD_LINK.fullmatch(line)],
        known_as=texts(recipe.get("id")),
        references=_NEXTCLOUD_LINK.findall("\n".join([*lines, found.cells["instructions"]])),
    )
