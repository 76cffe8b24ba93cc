"""All that training leaves behind, and how it is laid out in a model folder."""

import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from palate.food.allergens import rules_version
from palate.ranking import folder
from palate.ranking.catalogue import Catalogue
from palate.ranking.content import Vocabulary
from palate.ranking.tastes import Histories, HistoryMap, Tastes
from palate.scoring.arrays import Floats, Rows, Vectors

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Record:
    """How a model was made."""

    model: str
    settings: dict[str, Any]
    """With all that validation chose filled in."""
    seed: int
    validation: dict[str, float | None]
    """NDCG@50 on the validation rows: the model's, its members' and popularity's."""
    palate_version: str


@dataclass(frozen=True, eq=False)
class TrainedModel:
    record: Record
    catalogue: Catalogue
    tastes: Tastes
    recipe_vectors: Floats
    bias: Floats
    content_map: Floats
    """(terms + 1, dimensions + 1): from TF-IDF and a 1 to a recipe's vector and bias."""

    @property
    def vectors(self) -> Vectors:
        return Vectors(self.tastes.vectors, self.recipe_vectors, self.bias)

    def with_recipes(self, recipes: pl.DataFrame) -> Self:
        """Add described and screened recipes. One whose id is known keeps its vector and likes."""
        rows = self.catalogue.rows_of(recipes["recipe_id"])
        known, count = rows >= 0, len(self.catalogue)
        content = self.catalogue.vocabulary.encode(recipes["terms"].filter(~known))
        mapped = content.times(self.content_map[:-1]) + self.content_map[-1]

        likes = np.where(known, self.catalogue.like_counts[rows], 0)
        both = pl.concat(
            [self.catalogue.recipes, recipes.with_columns(likes=likes)], how="diagonal"
        )
        if known.any():
            order = np.concatenate([np.arange(count), count + np.flatnonzero(~known)])
            order[rows[known]] = count + np.flatnonzero(known)
            both = both[order]
        return replace(
            self,
            catalogue=Catalogue(both, self.catalogue.vocabulary),
            recipe_vectors=np.vstack([self.recipe_vectors, mapped[:, :-1]]),
            bias=np.concatenate([self.bias, mapped[:, -1]]),
        )

    def save(self, path: Path) -> None:
        tastes, vocabulary = self.tastes, self.catalogue.vocabulary
        parts = {
            "record.json": asdict(self.record),
            "screening.json": {"rules": rules_version()},
            "recipes.parquet": self.catalogue.recipes,
            "terms.parquet": pl.DataFrame(
                {"term": vocabulary.terms, "rarity": vocabulary.rarities}
            ),
            "users.parquet": tastes.ids.to_frame("user_id"),
            "user_vectors.npy": tastes.vectors,
            "recipe_vectors.npy": self.recipe_vectors,
            "recipe_bias.npy": self.bias,
            "history_offsets.npy": tastes.histories.rows.offsets,
            "history_recipes.npy": tastes.histories.rows.items,
            "history_opinions.npy": tastes.histories.opinions,
            "history_map.npy": np.vstack([tastes.history_map.matrix, tastes.history_map.centre]),
            "content_map.npy": self.content_map,
        }
        if tastes.dates is not None:
            parts["history_dates.npy"] = tastes.dates
        folder.write(path, parts)

    @classmethod
    def load(cls, path: Path) -> Self:
        version, parts = folder.read(path)
        try:
            terms, history_map = parts["terms.parquet"], parts["history_map.npy"]
            rows = Rows(parts["history_offsets.npy"], parts["history_recipes.npy"])
            vocabulary = Vocabulary(terms["term"], terms["rarity"].to_numpy())
            recipes = parts["recipes.parquet"]
            if parts.get("screening.json") != {"rules": rules_version()}:
                recipes = _screened_again(recipes, path, version)
            return cls(
                Record(**parts["record.json"]),
                Catalogue(recipes, vocabulary),
                Tastes(
                    parts["users.parquet"]["user_id"],
                    parts["user_vectors.npy"],
                    Histories(rows, parts["history_opinions.npy"]),
                    HistoryMap(history_map[-1], history_map[:-1]),
                    parts.get("history_dates.npy"),
                ),
                parts["recipe_vectors.npy"],
                parts["recipe_bias.npy"],
                parts["content_map.npy"],
            )
        except KeyError as error:
            raise folder.damaged(path, f"{folder.POINTER} does not list {error}") from None


def _screened_again(recipes: pl.DataFrame, path: Path, version: str) -> pl.DataFrame:
    """The recipes of a model that other rules screened, with today's verdicts."""
    from palate.data.screenings import verdicts, with_verdicts

    def screen() -> pl.DataFrame:
        log.warning("Screening the recipes of %s again, as the allergen rules have changed.", path)
        return verdicts(recipes)

    return with_verdicts(
        recipes, folder.derived(path, version, f"screening-{rules_version()}", screen)
    )
