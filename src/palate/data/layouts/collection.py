"""Recipes from documents, as sheets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from palate.data.layouts.entries import Entry, Heading, heading, text
from palate.data.layouts.headings import without_headings
from palate.data.tables.columns import Vocabulary
from palate.data.tables.identifiers import told_apart
from palate.data.tables.lexicon import units_of
from palate.data.tables.sheet import Sheet

OWNER = "owner"
"""The user that an app's own ratings belong to."""


def collection_sheets(
    source: str, entries: Sequence[Entry], places: Sequence[str]
) -> dict[str, Sheet]:
    """The recipes and, under `OWNER`, any ratings. `places` has the file of each entry."""
    contents = [
        (entry.cells["name"], [line for line in entry.ingredients if type(line) is not Heading])
        for entry in entries
    ]
    ids = told_apart([entry.recipe_id for entry in entries], contents)
    by_key = defaultdict(list)
    for entry in entries:
        for key in entry.known_as:
            by_key[key].append(entry)
    entries = [_with_used_recipes(entry, by_key) for entry in entries]
    written = pl.DataFrame(map(_cells, ids, entries), infer_schema_length=None)
    recipes = Sheet(source, written.columns, written, pl.Series(places), many_authors=True)

    lines = pl.Series([entry.ingredients for entry in entries], dtype=pl.List(pl.String))
    complete = pl.Series([entry.complete for entry in entries])
    problem = (
        "ingredient lists marked incomplete: a recipe or step that is used is not in the export"
    )
    recipes.note(~complete, written["name"], problem)
    recipes.add(
        ingredients=without_headings(recipes, lines),
        ingredients_complete=complete,
        tags=pl.Series([list(dict.fromkeys(e.tags)) for e in entries], dtype=pl.List(pl.String)),
    )

    ratings = pl.Series([entry.rating for entry in entries])
    if (ratings == "").all():
        return {"recipes": recipes}
    log = pl.DataFrame({"user_id": OWNER, "recipe_id": ids, "rating": ratings})
    owner = Sheet(source, log.columns, log, pl.Series(places))
    owner.keep(ratings != "")
    return {"recipes": recipes, OWNER: owner}


def _cells(recipe_id: str, entry: Entry) -> dict[str, str | bool | None]:
    nutrients: dict[str, str] = {}
    for key, value in entry.nutrition.items():
        header = Vocabulary().header("recipes", key)
        if header and units_of(header.name) and (amount := text(value)):
            bare = header.unit and not any(map(str.isalpha, amount))
            nutrients.setdefault(header.name, f"{amount} {header.unit}" if bare else amount)
    return {
        **nutrients,
        **entry.cells,
        "recipe_id": recipe_id,
        "servings": entry.recipe_yield,
        # Where the basis is as claimed, the size of the dish is still to be checked.
        "per_serving": False if nutrients and not entry.per_serving else None,
    }


def _with_used_recipes(entry: Entry, by_key: Mapping[str, list[Entry]]) -> Entry:
    """A recipe with the lines and steps of all that it uses. Either may name an allergen."""
    used, seen, complete = [entry], {entry}, True
    for recipe in used:
        complete &= recipe.complete and all(key in by_key for key in recipe.references)
        keys = (*recipe.references, *recipe.possible_references)
        for other in (other for key in keys for other in by_key.get(key, ())):
            if other not in seen:
                complete &= bool(other.ingredients or other.references)
                seen.add(other)
                used.append(other)
    steps = [entry.cells["instructions"]]
    for other in used[1:]:
        steps += [heading(other.cells["name"]), other.cells["instructions"]]
    return replace(
        entry,
        ingredients=[line for recipe in used for line in recipe.ingredients if line],
        cells=entry.cells | {"instructions": "\n".join(filter(None, steps))},
        complete=complete,
    )
