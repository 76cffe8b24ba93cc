"""Recipes from documents, as sheets."""

from collections.abc import Mapping, Sequence

import polars as pl

from palate.data.layouts.entries import Entry, text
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
    contents = [(entry.cells["name"], entry.ingredients) for entry in entries]
    ids = told_apart([entry.recipe_id for entry in entries], contents)
    written = pl.DataFrame(map(_cells, ids, entries), infer_schema_length=None)
    recipes = Sheet(source, written.columns, written, pl.Series(places), many_authors=True)

    by_key = {key: entry for entry in entries for key in entry.known_as}
    lines, complete = zip(*(_inlined(entry, by_key) for entry in entries), strict=True)
    problem = "ingredient lists marked incomplete: a recipe that is used is not in the export"
    recipes.note(~pl.Series(complete), written["name"], problem)
    recipes.add(
        ingredients=without_headings(recipes, pl.Series(lines, dtype=pl.List(pl.String))),
        ingredients_complete=pl.Series(complete),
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


def _inlined(entry: Entry, by_key: Mapping[str, Entry]) -> tuple[list[str], bool]:
    """The lines of a recipe and of all that it uses, and whether all of those were found."""
    used, seen, complete = [entry], {entry}, True
    for recipe in used:
        for other in map(by_key.get, recipe.references):
            if other is None or not (other.ingredients or other.references):
                complete = False
            elif other not in seen:
                seen.add(other)
                used.append(other)
    return [line for recipe in used for line in recipe.ingredients if line], complete
