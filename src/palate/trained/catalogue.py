"""The recipes that a model can recommend, and what is shown of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from palate.data.estimation import check_labels, estimated_flags
from palate.data.ids import indices_of
from palate.data.schema import ESTIMATED, RECIPES
from palate.errors import PalateError
from palate.food.allergens import NO_INGREDIENTS, TagFinding
from palate.food.health import CRITERIA, RED_LIGHTS, Health, Verdict
from palate.food.nutrients import NUTRIENTS
from palate.food.nutrition.estimates import Source, main_sources
from palate.scoring.arrays import Flags, Floats, Ints
from palate.trained.content import Content, Tfidf

SUGGESTIONS = 5
_SALT = r"(?i)\b(salt|season (with|well|to taste))\b"

_COPIED = (
    *("recipe_id", "name", "course", "cuisine", "minutes", "servings", "url", "image_url"),
    *("instructions", "likes", "unreadable"),
)


@dataclass(frozen=True, eq=False)
class Catalogue:
    recipes: pl.DataFrame
    """Described and screened, with a count of `likes`. `added` flags any that training lacked."""
    tfidf: Tfidf
    version: str | None = None
    """That of the model folder which it was loaded from."""

    def __reduce__(self) -> tuple[type["Catalogue"], tuple[pl.DataFrame, Tfidf]]:
        return Catalogue, (self.recipes, self.tfidf)  # Without what it has cached.

    def __len__(self) -> int:
        return len(self.recipes)

    @cached_property
    def health(self) -> Health:
        per_serving = self.recipes["per_serving"].fill_null(True).to_numpy()
        is_drink = self.recipes["course"].eq_missing("drink").to_numpy()
        amounts = self.recipes.select(NUTRIENTS).to_numpy()
        return Health(amounts, per_serving, is_drink, estimated_flags(self.recipes))

    @cached_property
    def content(self) -> Content:
        return self.tfidf.encode(self.recipes["terms"])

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
    def lacks_salt_in_estimate(self) -> Flags:
        """Whether sodium is estimated, and the cook adds salt that no line measures."""
        salt = pl.element().str.contains(_SALT)
        is_measured = salt & pl.element().str.contains(r"\p{N}")
        lines = pl.col("ingredients").list
        in_steps = pl.col("instructions").str.contains(_SALT) & ~lines.eval(salt).list.any()
        is_salted = lines.eval(salt & ~is_measured).list.any() | in_steps
        lacks = is_salted & pl.col(ESTIMATED).list.contains("sodium_mg")
        return self.recipes.select(lacks.fill_null(False)).to_series().to_numpy()

    def has_doubted_label(self, rows: Ints) -> Flags:
        """Whether each recipe's stated energy is far from its estimate. It is worked out once."""
        if new := [row for row in rows.tolist() if row not in self._doubts]:
            far = check_labels(self.recipes.select(RECIPES.names())[new]).far
            self._doubts.update(zip(new, far.tolist(), strict=True))
        return np.array([self._doubts[row] for row in rows.tolist()], bool)

    @cached_property
    def like_counts(self) -> Ints:
        return self.recipes["likes"].to_numpy()

    @cached_property
    def smoothed_likes(self) -> Floats:
        """To weigh recipes by, even where nothing is liked yet."""
        return self.like_counts + 0.1

    @cached_property
    def has_additions(self) -> bool:
        """Whether any recipe was added after training."""
        return "added" in self.recipes and self.recipes["added"].any()

    def numbered(self, column: str) -> Ints:
        """A number for each recipe's `dish`, `family` or `course`; 0 for none."""
        if column not in self._numbers:
            self._numbers[column] = self.recipes[column].rank("dense").fill_null(0).to_numpy()
        return self._numbers[column]

    def title(self, recipe: int) -> str:
        return self._names[recipe] or f"recipe {self.ids[recipe]}"

    def __contains__(self, recipe_id: str) -> bool:
        return recipe_id in self._by_id

    def rows_of(self, ids: pl.Series) -> Ints:
        """Each id's row, or -1."""
        return indices_of(ids, self.recipes["recipe_id"])

    def find(self, references: Sequence[str]) -> Ints:
        """The row for each id or name."""
        rows = [self._by_id.get(reference) for reference in references]
        pairs = zip(references, rows, strict=True)
        return np.array([self._named(text) if row is None else row for text, row in pairs], int)

    def find_known(self, references: Sequence[str]) -> tuple[Ints, list[str]]:
        """The rows of the ids and names that each fit one recipe, and the other references."""
        rows = {reference: self._by_id.get(reference) for reference in references}
        if others := [reference for reference, row in rows.items() if row is None]:
            # One pass rules out those that are in no name, as an app may send thousands.
            wanted = plain(pl.Series(others))
            found = self.plain_names.str.extract_many(wanted.unique().implode(), overlapping=True)
            occurring = set(found.explode().unique())
            for reference, words in zip(others, wanted, strict=True):
                if words in occurring and len(named := self._rows_named(words)) == 1:
                    rows[reference] = named[0]
        known = np.array([row for row in rows.values() if row is not None], int)
        return known, [reference for reference, row in rows.items() if row is None]

    @cached_property
    def cards(self) -> pl.DataFrame:
        """For every recipe, the columns of a `Recommendation` that depend on it alone."""
        return _cards(self)

    def card(self, recipe: int) -> list[Any]:
        """A row of `cards`. It is cached, as taking a row out of polars costs more than ranking."""
        if recipe not in self._card_rows:
            self._card_rows[recipe] = self.cards.row(recipe)
        return [cell.copy() if type(cell) is list else cell for cell in self._card_rows[recipe]]

    def details(self, recipe: int) -> "Details":
        return _details(self, recipe)

    @cached_property
    def _card_rows(self) -> dict[int, tuple[Any, ...]]:
        return {}

    @cached_property
    def _doubts(self) -> dict[int, bool]:
        return {}

    @cached_property
    def _numbers(self) -> dict[str, Ints]:
        return {}

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self)), strict=True))

    @cached_property
    def _names(self) -> list[str | None]:
        return self.recipes["name"].to_list()

    @cached_property
    def plain_names(self) -> pl.Series:
        return plain(self.recipes["name"])

    def _rows_named(self, wanted: str) -> pl.Series:
        """The recipes with this plain name or, failing that, with these words in their name."""
        names = self.plain_names
        rows = (names == wanted).arg_true() if wanted else pl.Series(dtype=pl.UInt32)
        if rows.is_empty() and any(map(str.isalpha, wanted)):
            rows = (" " + names + " ").str.contains(f" {wanted} ", literal=True).arg_true()
        return rows

    def _named(self, reference: str) -> int:
        names, wanted = self.plain_names, plain(pl.Series([reference]))[0]
        rows = self._rows_named(wanted)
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


def _cards(catalogue: Catalogue) -> pl.DataFrame:
    health, criteria = catalogue.health, [criterion.name for criterion in CRITERIA]
    return catalogue.recipes.select(
        "recipe_id",
        "name",
        "course",
        "minutes",
        "image_url",
        health=pl.Series(health.points, nan_to_null=True).cast(pl.Int8),
        health_known=pl.Series(health.known.sum(axis=1), dtype=pl.Int8),
        met=_names(health.met, criteria),
        missed=_names(health.known & ~health.met, criteria),
        red_lights=_names(health.red, list(RED_LIGHTS)),
        contains="contains",
        may_contain="may_contain",
        ingredients_read=pl.col("unreadable").is_null(),
        estimated=pl.col(ESTIMATED).fill_null([]),
    )


def _names(flags: Flags, names: list[str]) -> pl.Series:
    """For each row, the names of its flagged columns."""
    bits = [1 << at for at in range(len(names))]
    subsets = [
        [name for name, bit in zip(names, bits, strict=True) if subset & bit]
        for subset in range(1 << len(names))
    ]
    return pl.Series(subsets, dtype=pl.List(pl.String)).gather(flags @ bits)


@dataclass(frozen=True)
class Conflict:
    """A restriction that a recipe breaks, or may break."""

    restriction: str
    is_diet: bool
    certain: bool
    source: str
    """The line or the step that is the cause."""


@dataclass(frozen=True)
class Details:
    recipe_id: str
    name: str | None
    course: str | None
    cuisine: str | None
    minutes: float | None
    servings: float | None
    url: str | None
    image_url: str | None
    ingredients: list[str]
    instructions: str | None
    likes: int
    nutrients: dict[str, float | None]
    estimated: list[str]
    """Those of `nutrients` that are estimated from the ingredient lines."""
    per_serving: bool
    """False if the nutrients are for a whole dish, or for no stated amount of it."""
    energy_estimated: bool
    """True if the criteria use energy worked out from protein, carbohydrate and fat."""
    criteria: tuple[Verdict, ...]
    red_lights: list[str]
    allergens: list[TagFinding]
    unreadable: str | None
    """Why the recipe is withheld under an allergen or a diet, if it is."""
    sources: dict[str, list[Source]]
    """The lines estimated to give most of its `sodium_mg`, `sugar_g` and `saturated_fat_g`."""
    conflicts: tuple[Conflict, ...] = ()
    """With the saved restrictions of the user that it was asked for."""


def _details(catalogue: Catalogue, recipe: int) -> Details:
    row, health = catalogue.recipes.row(recipe, named=True), catalogue.health
    return Details(
        **{name: row[name] for name in _COPIED},
        ingredients=row["ingredients"] or [],
        nutrients={name: row[name] for name in NUTRIENTS},
        estimated=row[ESTIMATED] or [],
        per_serving=row["per_serving"] is not False,
        energy_estimated=bool(health.energy_estimated[recipe]),
        criteria=health.verdicts(recipe),
        red_lights=[name for name, red in zip(RED_LIGHTS, health.red[recipe], strict=True) if red],
        allergens=[TagFinding(**finding) for finding in row["allergens"]],
        sources=main_sources(row["ingredients"] or []) if catalogue.listed_in_full[recipe] else {},
    )
