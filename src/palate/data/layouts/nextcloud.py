"""Nextcloud Cookbook: a folder for each recipe, with schema.org in its recipe.json."""

import re
from dataclasses import replace

from palate.data.layouts import schema_org
from palate.data.layouts.entries import Entry, Node, texts

FILE_NAME = "recipe.json"
_LINK = re.compile(r"#r/(\d+)")


def entry(recipe: Node) -> Entry:
    """Cookbook adds headings ("## Sauce") and links to other recipes ("#r/123")."""
    found = schema_org.entry(recipe)
    lines = [line for line in found.ingredients if not line.startswith("## ")]
    return replace(
        found,
        layout="Nextcloud Cookbook",
        ingredients=[line for line in lines if not _LINK.fullmatch(line)],
        known_as=texts(recipe.get("id")),
        references=[link for line in lines for link in _LINK.findall(line)],
    )
