"""All that training leaves behind: how it is laid out in a model folder, and exported."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from palate.data.features import screening_columns, with_screening
from palate.data.schema import ESTIMATED, RECIPES
from palate.errors import PalateError
from palate.food.allergens import rules_version
from palate.food.glossary import NO_GLOSSARY, Glossary
from palate.scoring.arrays import Csr, Floats, Ints, Vectors
from palate.trained import folder
from palate.trained.catalogue import Catalogue
from palate.trained.content import Tfidf
from palate.trained.users import FoldIn, Histories, UserFactors
from palate.writing import replacing

log = logging.getLogger(__name__)
_GLOSSARY, _ESTIMATES = "glossary.json", "estimates.json"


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
    users: UserFactors
    recipe_vectors: Floats
    bias: Floats
    content_map: Floats
    """(terms + 1, dimensions + 1): from TF-IDF and a 1 to a recipe's vector and bias."""
    glossary: Glossary = NO_GLOSSARY
    """It applies to added recipes too, and whenever the recipes are screened again."""
    estimates: bool = False
    """Whether recipes from the database get their missing nutrients estimated."""
    events: Mapping[str, str] = field(default_factory=dict)
    """What each event meant in training."""

    @property
    def vectors(self) -> Vectors:
        return Vectors(self.users.vectors, self.recipe_vectors, self.bias)

    def folded_in(self, histories: Histories) -> Floats:
        """A vector for each of these histories."""
        return self.users.fold_in.vectors(
            histories, self.recipe_vectors, self.catalogue.like_counts
        )

    def item_terms(self, recipes: Ints) -> Floats:
        """What a like of each of these recipes adds to the mean that is folded in."""
        likes = self.catalogue.like_counts[recipes]
        return self.users.fold_in.item_terms(self.recipe_vectors[recipes], likes)

    def with_glossary(self, glossary: Glossary) -> Self:
        """With its recipes screened under this glossary."""
        if glossary.meanings == self.glossary.meanings:
            return self
        recipes = self.catalogue.recipes
        recipes = with_screening(recipes, screening_columns(recipes, glossary))
        return replace(self, catalogue=replace(self.catalogue, recipes=recipes), glossary=glossary)

    def with_recipes(self, recipes: pl.DataFrame) -> Self:
        """Add described recipes. One whose id is known keeps its vector and likes."""
        rows = self.catalogue.rows_of(recipes["recipe_id"])
        known, count = rows >= 0, len(self.catalogue)
        content = self.catalogue.tfidf.encode(recipes["terms"].filter(~known))
        mapped = content.times(self.content_map[:-1]) + self.content_map[-1]

        likes = np.where(known, self.catalogue.like_counts[rows], 0)
        both = pl.concat(
            [self.catalogue.recipes, recipes.with_columns(likes=likes, added=~known)],
            how="diagonal",
        )
        if known.any():
            order = np.concatenate([np.arange(count), count + np.flatnonzero(~known)])
            order[rows[known]] = count + np.flatnonzero(known)
            both = both[order]
        return replace(
            self,
            catalogue=replace(self.catalogue, recipes=both),
            recipe_vectors=np.vstack([self.recipe_vectors, mapped[:, :-1]]),
            bias=np.concatenate([self.bias, mapped[:, -1]]),
        )

    def export(
        self, user_ids: pl.Series, user_vectors: Floats, retired: Collection[str], folder: Path
    ) -> None:
        """Write these users' vectors, and those of all but the retired recipes, as Parquet."""
        users, vectors = replace(self.vectors, users=user_vectors).with_bias_folded_in()
        findings = self.catalogue.recipes.select("likes", "allergens", "unreadable")
        recipes = self.catalogue.cards.hstack(findings).with_columns(vector=pl.Series(vectors))
        tables = {
            folder / "users.parquet": pl.DataFrame({"user_id": user_ids, "vector": users}),
            folder / "recipes.parquet": recipes.filter(~pl.col("recipe_id").is_in(list(retired))),
        }
        for path in tables:
            if path.exists() and not _is_export(path):
                raise PalateError(f"{path} exists and is not an export. Give another folder.")
        for path, table in tables.items():
            with replacing(path) as draft:
                table.write_parquet(draft)

    def save(self, path: Path) -> None:
        folder.write(path, self.parts())

    def parts(self) -> dict[str, Any]:
        """By the names of their files."""
        users, tfidf = self.users, self.catalogue.tfidf
        parts = {
            "record.json": asdict(self.record),
            "screening.json": {"rules": rules_version()},
            "recipes.parquet": self.catalogue.recipes,
            "terms.parquet": pl.DataFrame({"term": tfidf.terms, "rarity": tfidf.idf}),
            "users.parquet": users.ids.to_frame("user_id"),
            "user_vectors.npy": users.vectors,
            "recipe_vectors.npy": self.recipe_vectors,
            "recipe_bias.npy": self.bias,
            "history_offsets.npy": users.histories.rows.offsets,
            "history_recipes.npy": users.histories.rows.items,
            "history_opinions.npy": users.histories.opinions,
            "history_map.npy": np.vstack([users.fold_in.matrix, users.fold_in.centre]),
            "content_map.npy": self.content_map,
        }
        if self.glossary.meanings:
            parts[_GLOSSARY] = dict(self.glossary.meanings)
        if self.estimates:
            parts[_ESTIMATES] = {"nutrients": True}
        if users.dates is not None:
            parts["history_dates.npy"] = users.dates
        if users.histories.weights is not None:
            parts["history_weights.npy"] = users.histories.weights
        if self.events:
            parts["events.json"] = dict(self.events)
        return parts

    @classmethod
    def load(cls, path: Path, back: int = 0) -> Self:
        """The current version, or the one so many before it."""
        version, parts = folder.read(path, back)
        try:
            terms, fold_in = parts["terms.parquet"], parts["history_map.npy"]
            rows = Csr(parts["history_offsets.npy"], parts["history_recipes.npy"])
            tfidf = Tfidf(terms["term"], terms["rarity"].to_numpy())
            recipes, glossary = parts["recipes.parquet"], Glossary(parts.get(_GLOSSARY, {}))
            if ESTIMATED not in recipes:  # Format 1 has no estimates.
                recipes = recipes.with_columns(pl.lit(None, RECIPES[ESTIMATED]).alias(ESTIMATED))
            if parts.get("screening.json") != {"rules": rules_version()}:
                recipes = _screened_again(recipes, glossary, path, version)
            return cls(
                Record(**parts["record.json"]),
                Catalogue(recipes, tfidf, version),
                UserFactors(
                    parts["users.parquet"]["user_id"],
                    parts["user_vectors.npy"],
                    Histories(
                        rows, parts["history_opinions.npy"], parts.get("history_weights.npy")
                    ),
                    FoldIn(fold_in[-1], fold_in[:-1]),
                    parts.get("history_dates.npy"),
                ),
                parts["recipe_vectors.npy"],
                parts["recipe_bias.npy"],
                parts["content_map.npy"],
                glossary,
                _ESTIMATES in parts,
                parts.get("events.json", {}),
            )
        except KeyError as error:
            raise folder.damaged(path, f"{folder.POINTER} does not list {error}") from None


def glossary_in(path: Path) -> Glossary:
    """That of the model in a folder. Training may replace a damaged model, so that has none."""
    try:
        return Glossary(folder.read_one(path, _GLOSSARY) or {})
    except PalateError as error:
        log.warning("Any glossary that the earlier model had is not kept. %s", error)
        return NO_GLOSSARY


def _screened_again(
    recipes: pl.DataFrame, glossary: Glossary, path: Path, version: str
) -> pl.DataFrame:
    """Screen again the recipes of a model that was saved under other allergen rules."""

    def screen() -> pl.DataFrame:
        log.warning("Screening the recipes of %s again, as the allergen rules have changed.", path)
        return screening_columns(recipes, glossary)

    return with_screening(
        recipes, folder.derived(path, version, f"screening-{rules_version()}", screen)
    )


def _is_export(path: Path) -> bool:
    try:
        return "vector" in pl.scan_parquet(path, glob=False).collect_schema()
    except (OSError, pl.exceptions.PolarsError):
        return False
