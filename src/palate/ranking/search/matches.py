"""The recipes that match a search, how well each does, and their order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palate.food.courses import dish_family, dish_of, infer_course
from palate.food.health import CRITERIA, HEALTHY_POINTS, Health
from palate.food.hierarchy import hierarchy
from palate.food.restrictions import foods_named
from palate.food.words import Words, listed
from palate.ranking.candidates import Request, Retriever
from palate.ranking.eligibility import Filter
from palate.ranking.query import Options, SavedTerm, SearchQuery
from palate.ranking.search.index import TextIndex, food_phrases, food_terms, pantry_staples
from palate.ranking.search.lexicon import (
    FOOD_FAMILIES,
    LISTS,
    classes,
    dishes,
    is_named_for_food,
    related,
    synonyms,
)
from palate.ranking.search.understanding import Concept, Need, Understanding
from palate.ranking.users import Users
from palate.scoring.arrays import Csr, Flags, Floats, Ints
from palate.scoring.topk import Candidates

# What a concept scores, by where a recipe has it.
IN_NAME, AS_DISH, AS_RELATED, IN_LABEL, AS_INGREDIENT = 4, 3, 2.5, 3, 2
COMPLETION_SHARE = 0.75
SAME_DISH, SAME_FAMILY, WHOLE_NAME, USES_LEFTOVERS, NO_DISH = 1, 2.5, 1, 3, -1
"""For being the kind of dish that was asked for, for having no other words, and for a condiment."""
USUAL_COURSE, MAIN_BONUS = 0.5, 0.25
"""The second is for a query that names no food or dish, such as "vegan" or "Greek"."""
PANTRY_USED, PANTRY_MISSING = 4, -0.5
LOW_CALORIES = 400
MOST_NAMED = 5
MOST_SCORED = 1500
"""Beyond so many equally good matches, the index of tastes is quicker than scoring each."""

_AT = {criterion.name: at for at, criterion in enumerate(CRITERIA)}
_QUALITIES: dict[str, Callable[[Health], Flags]] = {
    "healthy": lambda health: health.points >= HEALTHY_POINTS,
    "low fat": lambda health: health.values[:, _AT["fat"]] <= 30,
    "low sugar": lambda health: health.met[:, _AT["sugars"]],
    "low salt": lambda health: health.met[:, _AT["sodium"]],
    "low carb": lambda health: health.values[:, _AT["carbohydrate"]] <= 20,
    "high protein": lambda health: health.values[:, _AT["protein"]] >= 25,
    "high fibre": lambda health: health.met[:, _AT["fibre"]],
}
"""Figures are percent of energy."""


@dataclass(frozen=True, eq=False)
class Matches:
    index: TextIndex
    asked: Understanding

    def options(self, query: SearchQuery) -> SearchQuery:
        """The query with the diets, foods and limits of its text. Neither loosens the other."""
        asked, calories = self.asked, self._calories
        typed = Options.model_construct(
            avoid=tuple(map(SavedTerm, asked.avoid)),
            diet=tuple(asked.diets),
            max={} if calories is None else {"calories": calories},
            max_minutes=self._minutes,
        )
        return query.within(typed)

    @cached_property
    def filters(self) -> list[Filter]:
        """For the words, and for what `options` cannot express."""
        health = self.index.catalogue.health
        filters = [Filter("search", self._found, is_subject=True)]
        filters += (Filter(f"not {each}", self._without(each)) for each in self.asked.unwanted)
        qualities = (name for name in self._qualities if name in _QUALITIES)
        return [*filters, *(Filter(name, _QUALITIES[name](health)) for name in qualities)]

    @property
    def understood(self) -> tuple[str, ...]:
        asked, courses = self.asked, [each for each in self.asked.courses if "no-" not in each]
        used = [each for each, _ in self._scored]
        found = [
            str(c) for c in dict.fromkeys(asked.concepts) if c in used or c.need is Need.PREFERRED
        ]
        return (
            *([f"using {', '.join(found)}"] if asked.is_pantry and found else found),
            *asked.diets,
            *(f"no {each}" for each in asked.avoid),
            *(f"not {each}" for each in asked.unwanted),
            *([" or ".join(courses)] if courses else []),
            *(each.replace("-", " ") for each in asked.courses if each not in courses),
            *(name for name in self._qualities if name in _QUALITIES),
            *([] if self._minutes is None else [f"at most {self._minutes:g} minutes"]),
            *([] if self._calories is None else [f"at most {self._calories:g} kcal"]),
        )

    def notes(self) -> Iterator[str]:
        if self.understood:
            yield f"Understood as: {'; '.join(self.understood)}."
        used = [each for each, _ in self._scored]
        if used and (dropped := [str(each) for each in self._required if each not in used]):
            yield f"No recipe has all of that, so this leaves out: {', '.join(dropped)}."
        for each in self.asked.unwanted:
            if not self._without(each).any():
                yield f"{str(each)!r} is no known food. It may be an allergen, so nothing is safe."
        if self.asked.minutes is not None and self._minutes is None:
            yield "These recipes state no times, so time plays no part."
        if self.asked.qualities and not self._qualities:
            yield "These recipes have no nutrients, so health plays no part."

    def page(
        self, eligible: Flags, retriever: Retriever, user: Users, query: SearchQuery
    ) -> Candidates:
        """By relevance, then by the user's taste or else by popularity, then the shorter name."""
        scores, rows = self._relevance, np.flatnonzero(eligible)
        if len(rows) > query.end:
            last = np.partition(scores[rows], -query.end)[-query.end]
            better, tied = rows[scores[rows] > last], rows[scores[rows] == last]
            if len(tied) > MOST_SCORED and user.personal[0]:
                nothing = Csr(np.zeros(2, int), np.zeros(0, int))
                request = Request(user, query.end, 0, nothing, eligible & (scores == last))
                tied = retriever.best(request, query.end).filled
            rows = np.concatenate([better, tied])
        likes = self.index.catalogue.like_counts
        tastes = retriever.scored(user, rows[None]).scores[0] if user.personal[0] else likes[rows]
        order = np.lexsort(
            (rows, self.index.name_lengths[rows], -tastes.astype(float), -scores[rows])
        )
        listed_rows = rows[order[query.offset : query.end]]
        return Candidates(listed_rows[None], scores[None, listed_rows])

    def reason(self, recipe: int) -> str:
        if self.asked.is_pantry and self._scored:
            return self._pantry_reason(recipe)
        least = min(
            (scores[recipe] / len(each.words) for each, scores in self._scored), default=None
        )
        if least is None:
            return "Passes the filters"
        if least <= AS_INGREDIENT:
            return "Matches by ingredients"
        return (
            "Matches by name"
            if least >= IN_NAME * COMPLETION_SHARE and (least >= IN_NAME or self._is_typing)
            else "Matches by kind"
        )

    def _pantry_reason(self, recipe: int) -> str:
        used = [each for each, scores in self._scored if scores[recipe]]
        terms = {term for each in used for term in _food_terms(each)}
        names = self.index.catalogue.recipes["ingredient_names"].slice(recipe, 1).explode()
        missing = [
            name
            for name in names
            if name not in pantry_staples() and terms.isdisjoint(food_terms(name))
        ]
        more = f" and {len(missing) - MOST_NAMED} more" * (len(missing) > MOST_NAMED)
        needs = (
            f"also needs {', '.join(missing[:MOST_NAMED])}{more}"
            if missing
            else "needs only staples besides"
        )
        return f"Uses {', '.join(map(str, used))}; {needs}"

    @property
    def _required(self) -> list[Concept]:
        return [each for each in self.asked.concepts if each.need is Need.REQUIRED]

    @cached_property
    def _head(self) -> str | None:
        """The kind of dish that is asked for: "cake", of "chocolate cake with nuts"."""
        wanted = (str(each) for each, _ in self._scored if not each.is_ingredient)
        return None if self.asked.is_pantry else dish_of(" ".join(wanted))

    def _of_family(self, dish: str) -> Flags:
        family, groups = dish_family(dish), map(listed, LISTS["families"].values())
        families = next((group for group in groups if family in group), [family])
        return self.index.dishes.flags(f"family:{each}" for each in families)

    @property
    def _is_typing(self) -> bool:
        return any(each.completions for each in self.asked.concepts)

    @cached_property
    def _minutes(self) -> float | None:
        return self.asked.minutes if self.index.catalogue.recipes["minutes"].count() else None

    @property
    def _calories(self) -> float | None:
        is_low = "low calorie" in self._qualities and self.asked.calories is None
        return LOW_CALORIES if is_low else self.asked.calories

    @property
    def _qualities(self) -> list[str]:
        return self.asked.qualities if self.index.catalogue.health.anything_known else []

    def _without(self, concept: Concept) -> Flags:
        """Nothing passes for a word that means nothing, as it may be a misspelt allergen."""
        has = self._scores(concept) > 0
        is_known = has.any() or concept.words in dishes() or concept.words in synonyms()
        return ~has & is_known

    @cached_property
    def _scored(self) -> list[tuple[Concept, Floats]]:
        """Each concept's scores. While no recipe has them all, the least likely one is dropped."""
        concepts = list(dict.fromkeys(self._required))
        if self.asked.is_pantry:
            return [
                (each, self.index.foods.flags(_food_terms(each)) * np.float32(AS_INGREDIENT))
                for each in concepts
            ]
        scored = [(each, self._scores(each)) for each in concepts]
        while (
            len(scored) > max(1, len(concepts) / 2)
            and not np.all([s > 0 for _, s in scored], axis=0).any()
        ):
            del scored[min(range(len(scored)), key=lambda at: _importance(*scored[at]))]
        return scored

    @cached_property
    def _found(self) -> Flags:
        if not self._scored:  # Filters alone are a search, and filler alone is none.
            return np.full(len(self.index.catalogue), bool(self.understood))
        counts = np.sum([scores > 0 for _, scores in self._scored], axis=0)
        if self.asked.is_pantry:  # Half of what there is, or else as much as any recipe uses.
            return np.asarray(counts >= np.clip(counts.max(), 1, (len(self._scored) + 1) // 2))
        found: Flags = counts == len(self._scored)
        if (dish := self._head) and dish in dishes().values() and not is_named_for_food(dish):
            # "Bread dip" is no bread, and "cake mix cookies" no cake. "Curry chicken" is a curry.
            index, course = self.index, infer_course(dish, (), ())
            is_loose = index.dishes.flags(f"family:{each}" for each in FOOD_FAMILIES)
            is_loose |= index.catalogue.numbered("dish") == 0
            is_kind = self._of_family(dish) | (is_loose & index.dishes.flags([f"course:{course}"]))
            return found & is_kind if (found & is_kind).any() else found
        return found

    @cached_property
    def _relevance(self) -> Floats:
        index, asked = self.index, self.asked
        total = np.zeros(len(index.catalogue), np.float32)
        for concept, scores in self._scored:
            total += (PANTRY_USED - PANTRY_MISSING) * (scores > 0) if asked.is_pantry else scores
            if asked.is_leftover:
                total[index.cooked.rows_with_all(concept.words[-1:])] += USES_LEFTOVERS
        total[index.dishes.rows_of("course:condiment")] += NO_DISH * (
            PANTRY_USED if asked.is_pantry else 1
        )
        if asked.is_pantry:
            return total + np.float32(PANTRY_MISSING) * index.bought_counts.astype(np.float32)
        for concept in (each for each in asked.concepts if each.need is not Need.REQUIRED):
            total += concept.need.value * self._scores(concept)
        if not any(
            each.words in food_phrases() or each.words in dishes() for each, _ in self._scored
        ):
            total[index.dishes.rows_of("course:main")] += MAIN_BONUS
        if dish := self._head:
            total[index.dishes.rows_of(f"course:{infer_course(dish, (), ())}")] += USUAL_COURSE
            total += SAME_FAMILY * self._of_family(dish)
            total[index.dishes.rows_of(f"dish:{dish}")] += SAME_DISH * (
                dish not in LISTS["families"]
            )
        if words := tuple(word for each, _ in self._scored for word in each.words):
            named = index.names.rows_with_all(words)
            total[named[index.name_lengths[named] == len(words)]] += WHOLE_NAME
        return total

    def _scores(self, concept: Concept) -> Floats:
        """For each recipe, by the best place in which it has the concept, times its words."""
        scores = np.zeros(len(self.index.catalogue), np.float32)
        for rows, score in self._places(concept):
            scores[rows] = np.maximum(scores[rows], score * len(concept.words))
        if len(concept.words) > 1 and concept.words in dishes() and concept.words[-1:] in dishes():
            # "Chicken soup" is also any soup with chicken.
            parts = [
                self._scores(Concept(words)) for words in (concept.words[:-1], concept.words[-1:])
            ]
            scores = np.maximum(scores, (parts[0] + parts[1]) * (np.minimum(*parts) > 0))
        return scores

    def _places(self, concept: Concept) -> Iterator[tuple[Ints, float]]:
        index, words = self.index, concept.words
        for phrase in (words, *synonyms().get(words, ())):
            yield index.names.rows_with_all(_telling(phrase)), IN_NAME
            yield index.labels.rows_with_all(phrase), IN_LABEL
        for phrase in (*related().get(words, ()), *_other_names(words)):
            yield index.names.rows_with_all(_telling(phrase)), AS_RELATED
            yield index.labels.rows_with_all(phrase), AS_RELATED
        for name in classes().get(words, ()):
            yield index.names.rows_with_all(tuple(name.split())), AS_DISH
        dish = dishes().get(words)
        # The lexicon counts cod as "fish", but a search for cod wants no haddock.
        if dish and (
            words not in food_phrases()
            or dishes().get(tuple(dish.split())) == dish == str(concept)
            or not is_named_for_food(dish)
        ):
            yield index.dishes.rows_of(f"dish:{dish}"), AS_DISH
        if str(concept) in LISTS["families"] or dish == str(concept) == dish_family(str(concept)):
            for family in listed(LISTS["families"].get(str(concept), str(concept))):
                yield index.dishes.rows_of(f"family:{family}"), AS_DISH
        if concept.is_ingredient or not dish or _is_one_food(dish):
            yield from ((index.foods.rows_of(term), AS_INGREDIENT) for term in _food_terms(concept))
        for word in concept.completions:
            yield index.names.rows_of(word), IN_NAME * COMPLETION_SHARE
            yield index.labels.rows_of(word), IN_LABEL * COMPLETION_SHARE
            yield index.foods.rows_of(word), AS_INGREDIENT * COMPLETION_SHARE


def _telling(phrase: Words) -> Words:
    """A name may say "&" or "n"."""
    return tuple(word for word in phrase if word != "and") or phrase


def _is_one_food(dish: str) -> bool:
    """Nearly every recipe has vegetables, so "grilled vegetables" cannot mean any that does."""
    return is_named_for_food(dish) and dish != "vegetables"


def _other_names(words: Words) -> list[Words]:
    """The food's usual name, such as "chickpea" for "garbanzo"."""
    food = food_phrases().get(words)
    return [tuple(food.replace("_", " ").split())] if food else []


def _food_terms(concept: Concept) -> set[str]:
    if concept.words in classes():
        return set(classes()[concept.words])
    phrases = [" ".join(each) for each in (concept.words, *synonyms().get(concept.words, ()))]
    named = {hierarchy().names.get(phrase, phrase) for phrase in phrases}
    return {*phrases, *named, *(food for phrase in phrases for food in foods_named(phrase))}


def _importance(concept: Concept, scores: Floats) -> tuple[bool, int, int]:
    """Lowest for a word that nothing has, and then for a plain word, a food and a dish."""
    count, dish = int(np.count_nonzero(scores)), dishes().get(concept.words)
    is_food = concept.words in food_phrases()
    return count > 0, 2 if dish and not is_named_for_food(dish) else int(is_food), count
