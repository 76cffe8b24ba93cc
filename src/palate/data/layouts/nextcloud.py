"""Nextcloud Cookbook: a folder for each recipe, with schema.org in its recipe.json."""

import re
from dataclasses import replace

from palate.data.layouts import schema_org
from palate.data.layouts.entries import Entry, Node, heading, texts

FILE_NAME = "recipe.json"
IMPORTED_PAGE = "import.html"
"""The page that a recipe came from. It has none of the owner's later changes."""
_LINK = re.compile(r"#r/(\d+)")
_HEADING = "## "


def entry(recipe: Node, links: schema_org.Links) -> Entry:
    """Cookbook adds headings ("## Sauce") and links to other recipes ("#r/123")."""
    found = schema_org.entry(recipe, links)
    lines = [
        heading(line.removeprefix(_HEADING)) if line.startswith(_HEADING) else line
        for line in found.ingredients
    ]
    return replace(
        found,
        layout="Nextcloud Cookbook",
        ingredients=[line for line in lines if not _LINK.fullmatch(line)],
        known_as=texts(recipe.get("id")),
        references=_LINK.findall("\n".join([*lines, found.cells["instructions"]])),
    )
