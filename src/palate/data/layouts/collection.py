"""A collection of JSON files and saved pages: finding its recipes, and making sheets of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from palate.data.ids import disambiguated
from palate.data.layouts import apps, schema_org
from palate.data.layouts.entries import Entry, Heading, heading, items, node, text, without_headings
from palate.data.tables.columns import ColumnAliases, units_of
from palate.data.tables.files import File, damaged
from palate.data.tables.sheet import Sheet

DOCUMENT_SUFFIXES = (".json", ".jsonld", ".html", ".htm")

OWNER = "owner"
"""The user that an app's own ratings belong to."""


def documents_among(files: Sequence[File]) -> list[File]:
    """The files that may hold recipes."""
    twins = {
        file.path.with_name(apps.NEXTCLOUD_SOURCE_PAGE)
        for file in files
        if file.path.name == apps.NEXTCLOUD_FILE
    }
    return [file for file in files if file.suffix in DOCUMENT_SUFFIXES and file.path not in twins]


def entries_in(file: File) -> list[Entry]:
    """The recipes in a file, without a page's teasers for others, which have no ingredients."""
    bare: list[Entry] = []
    try:
        for document in _documents(file):
            found = list(_entries(file, document, schema_org.IdIndex(document)))
            if full := [entry for entry in found if entry.ingredients]:
                return full if file.suffix.startswith(".htm") else found
            bare = bare or found
    except RecursionError as error:
        raise damaged(file, "it is nested too deeply") from error
    except ValueError as error:  # A page's JSON-LD is broken, or its last character is cut.
        raise damaged(file, error) from error
    return bare


def _documents(file: File) -> Iterator[object]:
    """A file's JSON, or a page's JSON-LD and then, as a fallback, its microdata."""
    if file.suffix.startswith(".json"):
        yield file.json()
        return
    from extruct import JsonLdExtractor, extract
    from extruct.utils import parse_html

    # lxml refuses an empty document.
    page = parse_html(f"{file.text()}<p>".encode(), encoding="utf-8")
    blocks, broken = [], None
    for script in page.iter("script"):
        try:
            blocks += JsonLdExtractor().extract_items(script)
        except ValueError as error:
            broken = error
    yield blocks
    yield extract(page, syntaxes=["microdata"], uniform=True, errors="ignore").get("microdata")
    if broken:
        raise broken


def _entries(file: File, value: object, links: schema_org.IdIndex) -> Iterator[Entry]:
    for each in items(value):
        recipe = node(each)
        if apps.is_mealie(recipe):
            yield apps.mealie_entry(recipe)
        elif apps.is_tandoor(recipe):
            yield apps.tandoor_entry(recipe)
        elif schema_org.recognises(recipe):
            read = (
                apps.nextcloud_entry if file.path.name == apps.NEXTCLOUD_FILE else schema_org.entry
            )
            yield read(recipe, links)
        elif recipe:
            yield from _entries(file, list(each.values()), links)


def collection_sheets(
    source: str, entries: Sequence[Entry], places: Sequence[str]
) -> dict[str, Sheet]:
    """The recipes and, under `OWNER`, any ratings. `places` has the file of each entry."""
    contents = [
        (entry.cells["name"], [line for line in entry.ingredients if type(line) is not Heading])
        for entry in entries
    ]
    ids = disambiguated([entry.recipe_id for entry in entries], contents)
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
        header = ColumnAliases().header("recipes", key)
        if header and units_of(header.name) and (amount := text(value)):
            bare = header.unit and not any(map(str.isalpha, amount))
            nutrients.setdefault(header.name, f"{amount} {header.unit}" if bare else amount)
    return {
        **nutrients,
        **entry.cells,
        "recipe_id": recipe_id,
        "servings": entry.recipe_yield,
        # None, not True: the recipes table still checks for a whole dish's calories.
        "per_serving": False if nutrients and not entry.per_serving else None,
    }


def _with_used_recipes(entry: Entry, by_key: Mapping[str, list[Entry]]) -> Entry:
    """Inline the ingredients and steps of all sub-recipes, since either may name an allergen."""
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
