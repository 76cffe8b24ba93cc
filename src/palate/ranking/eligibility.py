"""Which recipes a query allows. A filter removes; it never only lowers a score."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from threading import Lock

import numpy as np
import polars as pl
from cachetools import LRUCache

from palate.data.dataset import EXAMPLES
from palate.data.features import LABELS
from palate.errors import PalateError, unknown
from palate.food import restrictions
from palate.food.allergens import TAGS
from palate.food.courses import COURSES, standard_course
from palate.food.health import SEASONING_MG
from palate.food.ingredients import parse_ingredient
from palate.food.nutrients import NUTRIENTS
from palate.food.parsing.names import is_common_ingredient
from palate.food.restrictions import Restriction, restrictions_in
from palate.food.words import plain_words
from palate.ranking.candidates import allowed_recipes
from palate.ranking.matching import has_line_with, has_phrase
from palate.ranking.query import MOST_AVOIDED, Options, SavedTerm
from palate.ranking.starters import cuisines_of
from palate.scoring.arrays import Flags
from palate.trained.catalogue import Catalogue

CACHED_FILTERS = 256
_ALLERGY_WORDS = (*TAGS, "nuts", "dairy", "shellfish", "seafood", "wheat", "peanuts", "lactose")
_NEGATION = re.compile(r"\s*(?:[-!]|(?:no|not|non|without|except)\b[\s_:-]*)", re.IGNORECASE)
_OR = re.compile(r"[;/&|+]|\b(?:and|or|nor|but)\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Filter:
    label: str
    passes: Flags
    strict: bool = False
    """It goes by the lexicon, so recipes that could not be read are withheld as well."""
    restriction: Restriction | None = None
    """What it avoids, if that is what it does."""
    note: str | None = None
    is_subject: bool = False
    """It says what the list is of, as a search's words do, so it is not in the way of anything."""

    @property
    def protects(self) -> bool:
        """Whether it is there for an allergy or a diet, or for what the user has turned down."""
        return self.label.startswith(("avoid", "diet", "unreadable", "missing", "exclude", "not "))


FilterFactory = Callable[["Filters", str], list[Filter]]
"""A method of `Filters`. A bound one in the cache would make a reference cycle, which would keep
each replaced catalogue in memory."""


def courses_in(terms: Sequence[str]) -> tuple[list[str], list[str]]:
    """The courses that are wanted, and those that are not.

    >>> courses_in(["Mains or soups", "no dessert or drinks", "-snack"])
    (['main', 'soup'], ['dessert', 'drink', 'snack'])
    """
    wanted: list[str] = []
    unwanted: list[str] = []
    for term in terms:
        into, count = wanted, len(wanted) + len(unwanted)
        for part in _OR.split(term):
            negation = _NEGATION.match(part)
            into = unwanted if negation else into
            if course := standard_course(part[negation.end() if negation else 0 :]):
                into.append(course)
        if len(wanted) + len(unwanted) == count:
            raise unknown("course", _NEGATION.sub("", term, count=1), COURSES)
    return wanted, unwanted


def note_on_skipped(option: str, references: Sequence[str]) -> str | None:
    if not references:
        return None
    examples = ", ".join(f"{reference!r:.60}" for reference in references[:EXAMPLES])
    return f"Skipped in {option}, as naming no one recipe: {len(references):,} ({examples})."


class Filters:
    """Makes a catalogue's filters, and caches those that take a pass over its text or lists."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._recipes = catalogue.recipes
        self._cache: LRUCache[tuple[FilterFactory, str], list[Filter]] = LRUCache(CACHED_FILTERS)
        self._lock = Lock()

    def are_cached(self, options: Options) -> bool:
        """Whether `of` would be quick for these options."""
        return all(wanted in self._cache for wanted in self._terms(options))

    def of(self, options: Options) -> list[Filter]:
        typed = (term for term in options.avoid if not isinstance(term, SavedTerm))
        if sum(len(restrictions_in(term)) for term in typed) > MOST_AVOIDED:
            raise PalateError(f"Give at most {MOST_AVOIDED} foods to avoid.")
        made = (self._cached(make, term) for make, term in self._terms(options))
        filters = [each for several in made for each in several]
        if any(each.strict for each in filters):
            filters.append(Filter("unreadable ingredients", self._catalogue.readable))
        elif options.avoid:
            filters.append(Filter("missing ingredients", self._catalogue.listed_in_full))
        return [*filters, *self._courses(options), *self._limits(options), *self._chosen(options)]

    def _cached(self, make: FilterFactory, term: str) -> list[Filter]:
        with self._lock:
            made = self._cache.get((make, term))
        if made is None:
            made = make(self, term)
            with self._lock:
                self._cache[make, term] = made
        return made

    def _terms(self, options: Options) -> list[tuple[FilterFactory, str]]:
        by_term: dict[FilterFactory, tuple[str, ...]] = {
            Filters._diet: options.diet,
            Filters._having: options.with_,
            Filters._tagged: options.tag,
        }
        avoided: list[tuple[FilterFactory, str]] = [
            (
                Filters._avoiding_saved if isinstance(term, SavedTerm) else Filters._avoiding_typed,
                term,
            )
            for term in options.avoid
        ]
        return avoided + [(make, term) for make, terms in by_term.items() for term in terms]

    def _avoiding_typed(self, term: str) -> list[Filter]:
        return [self._avoiding(each, checked=True) for each in restrictions_in(term)]

    def _avoiding_saved(self, term: str) -> list[Filter]:
        """A single food was checked when it was saved, and no recipe need have it any more."""
        try:
            several = restrictions_in(term)
            return [self._avoiding(each, checked=len(several) > 1) for each in several]
        except PalateError as error:
            advice = f"The saved restriction {term!r} cannot be applied, and must be replaced."
            raise PalateError(f"{advice} {error}") from None

    def _avoiding(self, restriction: Restriction, *, checked: bool) -> Filter:
        found = self._with_any(restriction.foods, "foods", "possible_foods")
        if restriction.words:
            written = self._naming(restriction)
            if checked and not (restriction.is_known and restriction.foods):
                self._check_spelling(restriction.name, written)
            found |= written
        return Filter(f"avoid {restriction.name}", ~found, bool(restriction.foods), restriction)

    def _diet(self, term: str) -> list[Filter]:
        diet = restrictions.diet_name(term)
        found = self._with_any(restrictions.DIETS[diet], "foods", "possible_foods")
        return [Filter(f"diet {diet}", ~found, strict=True)]

    def _having(self, term: str) -> list[Filter]:
        if foods := restrictions.foods_named(term):
            return [Filter(f"with {term}", self._with_any(foods, "foods"))]
        found = self._with_name(term)
        if words := plain_words(term):
            found |= self._where(has_phrase(pl.col("ingredients").list.join("\n"), words))
        self._check_spelling(term, found)
        return [Filter(f"with {term}", found)]

    def _tagged(self, term: str) -> list[Filter]:
        relations = tuple(f"{relation}:" for relation in ("tag", *LABELS))
        found = self._with_any(frozenset(start + term.lower() for start in relations), "terms")
        found |= cuisines_of(self._recipes).list.contains(term.lower()).fill_null(False).to_numpy()
        if not found.any():
            terms = self._recipes["terms"].explode().drop_nulls().unique()
            tags = {each.partition(":")[2] for each in terms if each.startswith(relations)}
            raise unknown("tag", term, tags) if tags else PalateError("These recipes have no tags.")
        return [Filter(f"tag {term}", found)]

    def _courses(self, options: Options) -> Iterator[Filter]:
        """A recipe of no known course is none of those wanted, and none of those unwanted."""
        wanted, unwanted = courses_in(options.course)
        if wanted:
            passes = np.logical_or.reduce([self._is_course(course) for course in wanted])
            yield Filter(f"course {' or '.join(wanted)}", passes)
        for course in unwanted:
            yield Filter(f"course no-{course}", ~self._is_course(course))

    def _is_course(self, course: str) -> Flags:
        return self._cached(Filters._course, course)[0].passes

    def _course(self, course: str) -> list[Filter]:
        return [Filter(course, self._recipes["course"].eq_missing(course).to_numpy())]

    def _limits(self, options: Options) -> Iterator[Filter]:
        """An unknown amount is NaN, which passes no limit."""
        if options.max_minutes is not None:
            quick = self._recipes["minutes"].to_numpy() <= options.max_minutes
            yield Filter(f"max minutes {options.max_minutes:g}", quick)
        for side, limits in (("max", options.max), ("min", options.min)):
            for nutrient, limit in limits.items():
                if nutrient not in NUTRIENTS:
                    raise unknown("nutrient", nutrient, NUTRIENTS)
                health = self._catalogue.health
                least, most = health.bounds(nutrient)
                if nutrient == "sodium_mg":
                    most += SEASONING_MG * self._catalogue.lacks_salt_in_estimate
                passes = most <= limit if side == "max" else least >= limit
                yield Filter(f"{side} {nutrient}={limit:g}", passes & health.per_serving)

    def _chosen(self, options: Options) -> Iterator[Filter]:
        if options.exclude:
            excluded, skipped = self._catalogue.find_known(options.exclude)
            passes = allowed_recipes(len(self._catalogue), None, excluded)
            yield Filter("exclude", passes, note=note_on_skipped("exclude", skipped))
        if options.among is not None:
            ids = pl.Series(options.among, dtype=pl.String)
            yield Filter(
                "among", self._recipes["recipe_id"].is_in(ids.implode()).to_numpy(), is_subject=True
            )

    def _with_any(self, wanted: frozenset[str], *columns: str) -> Flags:
        names = pl.Series(list(wanted), dtype=pl.String).implode()
        has = pl.col(*columns).list.eval(pl.element().is_in(names)).list.any()
        return self._where(pl.any_horizontal(has))

    def _with_name(self, term: str) -> Flags:
        """Recipes with an ingredient that goes by this name, or by another name for the same."""
        return self._with_any(frozenset(parse_ingredient(term).foods), "ingredient_names")

    def _naming(self, restriction: Restriction) -> Flags:
        """Recipes with its words. Screening has read names and instructions for its foods."""
        lines, words = pl.col("ingredients"), restriction.words
        if restriction.is_known and restriction.foods:
            return self._in_any_version(has_line_with(lines, words))
        texts = (lines.list.join("\n"), pl.col("name"), pl.col("instructions"))
        found = self._in_any_version(pl.any_horizontal(has_phrase(text, words) for text in texts))
        if restriction.is_known:
            found |= self._in_any_version(has_line_with(lines, words))
            found |= self._with_name(restriction.name)
        return found

    def _in_any_version(self, condition: pl.Expr) -> Flags:
        found, others = self._where(condition), self._recipes["other_version"]
        if others.count():
            found |= others.struct.unnest().select(condition).to_series().to_numpy()
        return found

    def _where(self, condition: pl.Expr) -> Flags:
        return self._recipes.select(condition).to_series().to_numpy(writable=True)

    def _check_spelling(self, term: str, found: Flags) -> None:
        """For a term that the lexicon lacks. A typo must not pass, even if a recipe shares it."""
        if get_close_matches(term.lower(), _ALLERGY_WORDS, cutoff=0.8):
            raise unknown("allergen or ingredient", term, _ALLERGY_WORDS)
        if not found.any() and not is_common_ingredient(term):
            names = self._recipes["ingredient_names"].explode().drop_nulls().unique()
            raise unknown("allergen or ingredient", term, {*restrictions.known_terms(), *names})


@dataclass(frozen=True, eq=False)
class Eligibility:
    """A query's filters, taken together."""

    catalogue: Catalogue
    options: Options
    filters: Sequence[Filter]

    @cached_property
    def flags(self) -> Flags | None:
        """For each recipe, whether it passes them all. None if there is no filter."""
        if not self.filters:
            return None
        flags: Flags = np.logical_and.reduce([each.passes for each in self.filters])
        return flags

    @cached_property
    def restrictions(self) -> list[Restriction]:
        """Each food that the filters avoid."""
        return list(dict.fromkeys(each.restriction for each in self.filters if each.restriction))

    @property
    def avoided(self) -> tuple[str, ...]:
        return (*(each.name for each in self.restrictions), *self.options.diet)
