"""The recipes that a model can recommend."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import polars as pl

from palate.data.places import places
from palate.errors import PalateError
from palate.food.allergens import NO_INGREDIENTS
from palate.food.health import Health
from palate.food.nutrients import NUTRIENTS
from palate.ranking.content import Content, Vocabulary
from palate.scoring.arrays import Flags, Ints

SUGGESTIONS = 5


@dataclass(frozen=True, eq=False)
class Catalogue:
    recipes: pl.DataFrame
    """Described and screened, with a count of `likes`."""
    vocabulary: Vocabulary

    def __reduce__(self) -> tuple[type["Catalogue"], tuple[pl.DataFrame, Vocabulary]]:
        return Catalogue, (self.recipes, self.vocabulary)  # Without what it has cached.

    def __len__(self) -> int:
        return len(self.recipes)

    @cached_property
    def health(self) -> Health:
        per_serving = self.recipes["per_serving"].fill_null(True).to_numpy()
        return Health(self.recipes.select(NUTRIENTS).to_numpy(), per_serving)

    @cached_property
    def content(self) -> Content:
        return self.vocabulary.encode(self.recipes["terms"])

    @cached_property
    def ids(self) -> list[str]:
        return self.recipes["recipe_id"].to_list()

    @cached_property
    def readable(self) -> Flags:
        """False for a recipe whose foods the lexicon cannot all tell."""
        return self.recipes["unreadable"].is_null().to_numpy()

    @cached_property
    def listed_in_full(self) -> Flags:
        """False for a recipe whose ingredient list is missing, or known to lack lines."""
        is_listed = self.recipes["unreadable"].ne_missing(NO_INGREDIENTS)
        return (is_listed & self.recipes["ingredients_complete"].fill_null(True)).to_numpy()

    @cached_property
    def like_counts(self) -> Ints:
        return self.recipes["likes"].to_numpy()

    def title(self, recipe: int) -> str:
        return self._names[recipe] or f"recipe {self.ids[recipe]}"

    def __contains__(self, recipe_id: str) -> bool:
        return recipe_id in self._by_id

    def rows_of(self, ids: pl.Series) -> Ints:
        """Each id's row, or -1."""
        return places(ids, self.recipes["recipe_id"])

    def find(self, references: Sequence[str]) -> Ints:
        """The row for each id or name."""
        rows = [self._by_id.get(reference) for reference in references]
        pairs = zip(references, rows, strict=True)
        return np.array([self._named(text) if row is None else row for text, row in pairs], int)

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self)), strict=True))

    @cached_property
    def _names(self) -> list[str | None]:
        return self.recipes["name"].to_list()

    @cached_property
    def plain_names(self) -> pl.Series:
        return plain(self.recipes["name"])

    def _named(self, reference: str) -> int:
        """A whole name in any case or, failing that, words that only one name has."""
        names, wanted = self.plain_names, plain(pl.Series([reference]))[0]
        rows = (names == wanted).arg_true() if wanted else pl.Series(dtype=pl.UInt32)
        if rows.is_empty() and any(map(str.isalpha, wanted)):
            rows = (" " + names + " ").str.contains(f" {wanted} ", literal=True).arg_true()
        if len(rows) == 1:
            return int(rows[0])
        if len(rows):
            raise PalateError(
                f"{len(rows)} recipes go by {reference!r}. Give one's id: {self._listed(rows)}."
            )
        starts = [word[:4] for word in wanted.split()]
        related = names.filter(names.str.contains_any(starts)) if starts else names.clear()
        near = get_close_matches(wanted, related.head(5000).to_list(), SUGGESTIONS, cutoff=0.7)
        advice = f" Did you mean {self._listed(names.is_in(near).arg_true())}?" if near else ""
        raise PalateError(f"No recipe has the id or name {reference!r}.{advice}")

    def _listed(self, rows: pl.Series) -> str:
        best = self.recipes["recipe_id", "name", "likes"][rows].sort("likes", descending=True)
        return ", ".join(f"{id_} ({name})" for id_, name, _ in best.head(SUGGESTIONS).rows())


def plain(names: pl.Series) -> pl.Series:
    """Without case, accents or punctuation."""
    letters = (
        names.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\u0300-\u036f'’]", "")
    )
    return letters.str.replace_all(r"\W+", " ").str.strip_chars()
