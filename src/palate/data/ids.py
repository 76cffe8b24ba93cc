"""Ids as row numbers, and ids for recipes that have none."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from palate.scoring.arrays import Ints

_LONGEST_NAME = 500  # Normalising is quadratic in a run of accents.


def indices_of(ids: pl.Series, among: pl.Series) -> Ints:
    """The index of each id in `among`, or -1."""
    if ids.is_empty():  # Spares hashing all of `among`.
        return np.zeros(0, np.int32)
    numbers = pl.int_range(len(among), dtype=pl.Int32, eager=True)
    return ids.replace_strict(among, numbers, default=-1, return_dtype=pl.Int32).to_numpy()


def slug(name: str) -> str:
    letters = unicodedata.normalize("NFKC", re.sub("['’]", "", name[:_LONGEST_NAME])).casefold()
    return re.sub(r"[\W_]+", "-", letters).strip("-")


def disambiguated(ids: Sequence[str], contents: Sequence[object]) -> list[str]:
    """`ids`, with a content hash appended to any id that different recipes share.

    The hash depends on neither file name nor order, so a later export gets the same ids.
    """
    pairs = list(zip(ids, map(repr, contents), strict=True))
    recipes = Counter(shared for shared, _ in set(pairs))
    return [
        f"{shared}-{hashlib.sha256(content.encode()).hexdigest()[:8]}"
        if shared and recipes[shared] > 1
        else shared
        for shared, content in pairs
    ]
