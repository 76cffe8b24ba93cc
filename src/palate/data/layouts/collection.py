"""A collection of JSON files and saved pages: finding its recipes, and making sheets of them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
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
HOUSEHOLD = "household"
"""The same, for Mealie's means where the export shows that several people use it."""
_AROUND_JSON = re.compile(
    r"(?:[\s;,}]|<!--|-->|(?://|/\*)? ?(?:<!\[CDATA\[|\]\]>)(?: ?\*/)?|//.*)*"
)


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
            values = _json_values(script.text or "")
            blocks += values
            broken = broken if values else error
    yield blocks
    yield extract(page, syntaxes=["microdata"], uniform=True, errors="ignore").get("microdata")
    if broken:
        raise broken


def _json_values(script: str) -> list[object]:
    """The values of a block that is written like "{...};", or none if it holds anything else."""
    values, at = [], 0
    with suppress(ValueError):
        while (gap := _AROUND_JSON.match(script, at)) and gap.end() < len(script):
            value, at = json.JSONDecoder(strict=False).raw_decode(script, gap.end())
            values.append(value)
        return values
    return []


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

    _note_tandoor_gaps(recipes, entries, written["name"])
    ratings = pl.Series([entry.rating for entry in entries])
    if (ratings == "").all():
        return {"recipes": recipes}
    means = [entry for entry in entries if entry.layout == apps.MEALIE]
    user = HOUSEHOLD if _has_several_users(means) else OWNER
    log = pl.DataFrame({"user_id": user, "recipe_id": ids, "rating": ratings})
    owner = Sheet(source, log.columns, log, pl.Series(places))
    is_mean = pl.Series([entry.layout == apps.MEALIE for entry in entries]) & (ratings != "")
    problem = f"ratings given to the user {user}: Mealie exports only the mean of all its users"
    owner.note(is_mean, ratings, problem)
    owner.keep(ratings != "")
    return {"recipes": recipes, OWNER: owner}


def _has_several_users(entries: Sequence[Entry]) -> bool:
    """One person's ratings are whole numbers."""
    authors = {entry.author for entry in entries if entry.author}
    return len(authors) > 1 or any("." in entry.rating for entry in entries)


def _note_tandoor_gaps(sheet: Sheet, entries: Sequence[Entry], names: pl.Series) -> None:
    gaps = {
        "recipes without a rating: Tandoor exports none, so put a table of ratings beside it": [
            not entry.rating for entry in entries
        ],
        "recipes without nutrients: Tandoor exports few": [
            not entry.nutrition for entry in entries
        ],
    }
    is_tandoor = pl.Series([entry.layout == apps.TANDOOR for entry in entries])
    for problem, lacks in gaps.items():
        sheet.note(is_tandoor & pl.Series(lacks), names, problem)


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
