"""Finding the recipes in a JSON file or a saved page."""

from collections.abc import Iterator, Sequence

from palate.data.layouts import mealie, nextcloud, schema_org, tandoor
from palate.data.layouts.entries import Entry, items, node
from palate.data.tables.sources import File, damaged

DOCUMENT_SUFFIXES = (".json", ".jsonld", ".html", ".htm")


def documents_among(files: Sequence[File]) -> list[File]:
    """The files that may hold recipes."""
    twins = {
        file.path.with_name(nextcloud.IMPORTED_PAGE)
        for file in files
        if file.path.name == nextcloud.FILE_NAME
    }
    return [file for file in files if file.suffix in DOCUMENT_SUFFIXES and file.path not in twins]


def entries_in(file: File) -> list[Entry]:
    """A page's teasers for other recipes, which have no ingredients, do not count."""
    bare: list[Entry] = []
    try:
        for document in _documents(file):
            found = list(_entries(file, document, schema_org.Links(document)))
            if full := [entry for entry in found if entry.ingredients]:
                return full if file.suffix.startswith(".htm") else found
            bare = bare or found
    except RecursionError as error:
        raise damaged(file, "it is nested too deeply") from error
    except ValueError as error:  # A page's JSON-LD is broken, or its last character is cut.
        raise damaged(file, error) from error
    return bare


def _documents(file: File) -> Iterator[object]:
    """Pages often state one recipe twice, so microdata is a second choice."""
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


def _entries(file: File, value: object, links: schema_org.Links) -> Iterator[Entry]:
    for each in items(value):
        recipe = node(each)
        if mealie.recognises(recipe):
            yield mealie.entry(recipe)
        elif tandoor.recognises(recipe):
            yield tandoor.entry(recipe)
        elif schema_org.recognises(recipe):
            layout = nextcloud if file.path.name == nextcloud.FILE_NAME else schema_org
            yield layout.entry(recipe, links)
        elif recipe:
            yield from _entries(file, list(each.values()), links)
