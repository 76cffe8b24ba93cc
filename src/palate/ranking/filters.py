"""Which recipes a query allows. A filter removes; it never only lowers a score."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from threading import Lock

import numpy as np
import polars as pl
from cachetools import LRUCache

from palate.data.entities import LABELS
from palate.errors import PalateError, unknown
from palate.food import restrictions
from palate.food.allergens import TAGS
from palate.food.courses import COURSES, standard_course
from palate.food.ingredients import ingredient_names, is_common_ingredient
from palate.food.nutrients import NUTRIENTS
from palate.food.words import singular
from palate.ranking.catalogue import Catalogue
from palate.ranking.query import Options, SavedTerm
from palate.scoring.arrays import Flags

REMEMBERED_FILTERS = 256
_ALLERGY_WORDS = (*TAGS, "nuts", "dairy", "shellfish", "seafood", "wheat", "peanuts", "lactose")


@dataclass(frozen=True, eq=False)
class Filter:
    label: str
    passes: Flags
    strict: bool = False
    """Allergen rules apply, so recipes that could not be read are withheld as well."""
    caveat: str | None = None


Maker = Callable[["Filters", str], Filter]
"""Unbound, as a cycle through the cache would keep each replaced catalogue in memory."""


class Filters:
    """Makes a catalogue's filters, and remembers those that take a pass over its lists."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._recipes = catalogue.recipes
        self._made: LRUCache[tuple[Maker, str], Filter] = LRUCache(REMEMBERED_FILTERS)
        self._lock = Lock()

    def are_made(self, options: Options) -> bool:
        """Whether these options need no pass over the catalogue's lists."""
        return all(wanted in self._made for wanted in self._terms(options))

    def of(self, options: Options) -> list[Filter]:
        filters = [self._remembered(make, term) for make, term in self._terms(options)]
        if any(each.strict for each in filters):
            filters.append(Filter("unreadable ingredients", self._catalogue.readable))
        return [*filters, *self._limits(options), *self._chosen(options)]

    def _remembered(self, make: Maker, term: str) -> Filter:
        with self._lock:
            made = self._made.get((make, term))
        if made is None:
            made = make(self, term)
            with self._lock:
                self._made[make, term] = made
        return made

    def _terms(self, options: Options) -> list[tuple[Maker, str]]:
        by_term: dict[Maker, tuple[str, ...]] = {
            Filters._diet: options.diet,
            Filters._having: options.with_,
            Filters._tagged: options.tag,
            Filters._course: (options.course,) if options.course else (),
        }
        avoided: list[tuple[Maker, str]] = [
            (Filters._avoiding if isinstance(term, SavedTerm) else Filters._avoiding_typed, term)
            for term in options.avoid
        ]
        return avoided + [(make, term) for make, terms in by_term.items() for term in terms]

    def _avoiding_typed(self, term: str) -> Filter:
        made = self._remembered(Filters._avoiding, term)
        if restrictions.to_avoid(term) is None:
            self._check_spelling(term, ~made.passes)
        return made

    def _avoiding(self, term: str) -> Filter:
        restriction = restrictions.to_avoid(term)
        if restriction is None:
            caveat = f"{term!r} is matched only as written, not in foods that are made with it."
            return Filter(f"avoid {term}", ~self._lines_with(term), caveat=caveat)
        found = self._with_any(restriction.foods, "foods", "possible_foods")
        if not restriction.strict:  # A line that the lexicon cannot read may still name it.
            found |= self._lines_with(term)
        return Filter(f"avoid {term}", ~found, restriction.strict)

    def _diet(self, term: str) -> Filter:
        diet = restrictions.diet_name(term)
        found = self._with_any(restrictions.DIETS[diet], "foods", "possible_foods")
        return Filter(f"diet {diet}", ~found, strict=True)

    def _having(self, term: str) -> Filter:
        if known := restrictions.resolve(term):
            return Filter(f"with {term}", self._with_any(known.foods, "foods"))
        found = self._lines_with(term)
        self._check_spelling(term, found)
        return Filter(f"with {term}", found)

    def _tagged(self, term: str) -> Filter:
        relations = tuple(f"{relation}:" for relation in ("tag", *LABELS))
        found = self._with_any(frozenset(start + term.lower() for start in relations), "terms")
        if not found.any():
            terms = self._recipes["terms"].explode().drop_nulls().unique()
            tags = {each.partition(":")[2] for each in terms if each.startswith(relations)}
            raise unknown("tag", term, tags) if tags else PalateError("These recipes have no tags.")
        return Filter(f"tag {term}", found)

    def _course(self, term: str) -> Filter:
        course = standard_course(term)
        if course is None:
            raise unknown("course", term, COURSES)
        return Filter(f"course {course}", self._recipes["course"].eq_missing(course).to_numpy())

    def _limits(self, options: Options) -> Iterator[Filter]:
        """An unknown amount is NaN, which passes no limit."""
        if options.max_minutes is not None:
            quick = self._recipes["minutes"].to_numpy() <= options.max_minutes
            yield Filter(f"max minutes {options.max_minutes:g}", quick)
        sides = (("max", options.max, operator.le), ("min", options.min, operator.ge))
        for side, limits, within in sides:
            for nutrient, limit in limits.items():
                if nutrient not in NUTRIENTS:
                    raise unknown("nutrient", nutrient, NUTRIENTS)
                health = self._catalogue.health
                passes = within(health.amounts[:, NUTRIENTS.index(nutrient)], limit)
                yield Filter(f"{side} {nutrient}={limit:g}", passes & health.per_serving)

    def _chosen(self, options: Options) -> Iterator[Filter]:
        if options.exclude:
            passes = np.ones(len(self._catalogue), bool)
            passes[self._catalogue.find(options.exclude)] = False
            yield Filter("exclude", passes)
        if options.among is not None:
            ids = pl.Series(options.among, dtype=pl.String)
            yield Filter("among", self._recipes["recipe_id"].is_in(ids.implode()).to_numpy())

    def _with_any(self, wanted: frozenset[str], *columns: str) -> Flags:
        has = pl.col(*columns).list.eval(pl.element().is_in(list(wanted))).list.any()
        return self._recipes.select(pl.any_horizontal(has)).to_series().to_numpy(writable=True)

    def _lines_with(self, term: str) -> Flags:
        """Recipes with the term as whole words in a line, or as an ingredient's name."""
        words = (pl.escape_regex(singular(word)) + "(e?s)?" for word in term.lower().split())
        edge = r"\b" if term.isascii() else ""
        pattern = f"(?i){edge}{'[ -]'.join(words)}{edge}"
        in_lines = self._recipes["ingredients"].list.join("\n").str.contains(pattern)
        by_name = self._with_any(frozenset(ingredient_names(term)), "ingredient_names")
        return in_lines.fill_null(False).to_numpy() | by_name

    def _check_spelling(self, term: str, found: Flags) -> None:
        """For a term that the lexicon lacks. A typo must not pass, even if a recipe shares it."""
        if get_close_matches(term.lower(), _ALLERGY_WORDS, cutoff=0.8):
            raise unknown("allergen or ingredient", term, _ALLERGY_WORDS)
        if not found.any() and not is_common_ingredient(term):
            names = self._recipes["ingredient_names"].explode().drop_nulls().unique()
            raise unknown("allergen or ingredient", term, {*restrictions.known_terms(), *names})
