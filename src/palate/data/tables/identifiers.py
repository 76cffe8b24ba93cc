"""Ids for recipes that have none. They depend on no file name or order, so re-exports keep them."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LONGEST_NAME = 500  # Normalising is quadratic in a run of accents.


def slug(name: str) -> str:
    letters = unicodedata.normalize("NFKC", re.sub("['’]", "", name[:_LONGEST_NAME])).casefold()
    return re.sub(r"[\W_]+", "-", letters).strip("-")


def told_apart(ids: Sequence[str], contents: Sequence[object]) -> list[str]:
    """`ids`, with a digest of the content after any that different recipes share."""
    pairs = list(zip(ids, map(repr, contents), strict=True))
    recipes = Counter(shared for shared, _ in set(pairs))
    return [
        f"{shared}-{hashlib.sha256(content.encode()).hexdigest()[:8]}"
        if shared and recipes[shared] > 1
        else shared
        for shared, content in pairs
    ]
