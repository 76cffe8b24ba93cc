"""The recipes that a model can recommend."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import polars as pl

from palate.data.places import places
from palate.errors import PalateError
from palate.food.health import Health
from palate.food.nutrients import NUTRIENTS
from palate.ranking.content import Content, Vocabulary
from palate.scoring.arrays import Ints

SUGGESTIONS = 5


@dataclass(frozen=True, eq=False)
class Catalogue:
    recipes: pl.DataFrame
    """Described and screened, with a count of `likes`."""
    vocabulary: Vocabulary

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
    def like_counts(self) -> Ints:
        return self.recipes["likes"].to_numpy()

    def title(self, recipe: int) -> str:
        name: str | None = self.recipes["name"][int(recipe)]
        return name or f"recipe {self.recipes['recipe_id'][int(recipe)]}"

    def rows_of(self, ids: pl.Series) -> Ints:
        """Each id's row, or -1."""
        return places(ids, self.recipes["recipe_id"])

    def find(self, references: Sequence[str]) -> Ints:
        """The row for each id or name."""
        rows = [self._by_id.get(reference) for reference in references] if references else []
        pairs = zip(references, rows, strict=True)
        return np.array([self._named(text) if row is None else row for text, row in pairs], int)

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return dict(zip(self.recipes["recipe_id"].to_list(), range(len(self)), strict=True))

    @cached_property
    def _plain_names(self) -> pl.Series:
        return _plain(self.recipes["name"])

    def _named(self, reference: str) -> int:
        """A whole name in any case or, failing that, words that only one name has."""
        names, wanted = self._plain_names, _plain(pl.Series([reference]))[0]
        rows = (names == wanted).arg_true() if wanted else pl.Series(dtype=pl.UInt32)
        if rows.is_empty() and any(map(str.isalpha, wanted)):
            rows = (" " + names + " ").str.contains(f" {wanted} ", literal=True).arg_true()
        if len(rows) == 1:
            return int(rows[0])
        if len(rows):
            raise PalateError(
                f"{len(rows)} recipes go by {reference!r}. Give one's id: {self._listed(rows)}."
            )
        related = names.filter(names.str.contains_any([word[:4] for word in wanted.split()]))
        near = get_close_matches(wanted, related.head(5000).to_list(), SUGGESTIONS, cutoff=0.7)
        advice = f" Did you mean {self._listed(names.is_in(near).arg_true())}?" if near else ""
        raise PalateError(f"No recipe has the id or name {reference!r}.{advice}")

    def _listed(self, rows: pl.Series) -> str:
        best = self.recipes["recipe_id", "name", "likes"][rows].sort("likes", descending=True)
        return ", ".join(f"{id_} ({name})" for id_, name, _ in best.head(SUGGESTIONS).rows())


def _plain(names: pl.Series) -> pl.Series:
    """Without case, accents or punctuation."""
    letters = (
        names.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\u0300-\u036f'’]", "")
    )
    return letters.str.replace_all(r"\W+", " ").str.strip_chars()
