"""What one ingredient line contains."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from palate.food.screening.hierarchy import TAGS, contents, hierarchy, kinds
from palate.food.screening.measures import line_terms, line_words
from palate.food.screening.mentions import Mention, cancelled_by, mentions
from palate.food.screening.vocabulary import Modifier, Role, Term, rule_words
from palate.food.words import Words

Outcome = Literal["contains", "may contain", "free", "not recognised"]

_LONGEST_LINE = 1000
_LONGEST_HEADING = 8


@dataclass(frozen=True)
class Reading:
    """The foods found in one line. They count even if the rest of the line is not recognised."""

    foods: frozenset[str] = frozenset()
    """Every food and tag that it certainly has, ancestors included."""
    possible_foods: frozenset[str] = frozenset()
    """Those that it only may have."""
    stand_ins: frozenset[str] = frozenset()
    """Names that the steps may use for a substitute in this line: "butter" for vegan butter."""
    recognised: bool = True

    def outcome(self, tag: str) -> Outcome:
        """Whether the line contains a tag or a food."""
        if tag in self.foods:
            return "contains"
        if tag in self.possible_foods:
            return "may contain"
        return "free" if self.recognised else "not recognised"


def read_line(line: str) -> Reading:
    """Read a whole line, with its alternatives, options and brackets.

    >>> read_line("1 egg, beaten with almond milk").outcome("milk")
    'free'
    >>> read_line("2 tbsp tomato frobnitz").outcome("milk")
    'not recognised'
    """
    return Reading(recognised=False) if len(line) > _LONGEST_LINE else _read_text(line)


@lru_cache(maxsize=1 << 17)
def _read_text(line: str) -> Reading:
    return _read_words(line_words(line))


@lru_cache(maxsize=1 << 16)  # Lines that differ only in their numbers are parsed once.
def _read_words(words: Words) -> Reading:
    if not words:
        return Reading()
    terms = line_terms(words)
    if _is_heading(words, terms):
        return _read_heading(words, terms)
    if ":" in words:
        terms.insert(0, Role.PURPOSE)  # "Sauce: 1 cup cream".
    foods = _with_afterthought(mentions(terms), terms)
    reading = _combined(tuple(foods))
    known = None not in terms and not any(mention.bare for mention in foods)
    if known and (foods or Role.EQUIPMENT in terms or _is_label(words, terms)):
        return reading
    return replace(reading, recognised=False)


def _is_heading(words: Words, terms: list[Term | None]) -> bool:
    if words[-1] != ":" or len(words) > _LONGEST_HEADING or Role.AMOUNT in terms:
        return False
    return rule_words("headings", "ingredient_words").isdisjoint(words[:-1])


def _read_heading(words: Words, terms: list[Term | None]) -> Reading:
    """A heading's foods count as "may contain": in "Pecan topping:", pecans but not "topping".

    As in a recipe's name, unknown words are passed over.
    """
    possible: set[str] = set()
    for food, cancelled, explained, _ in mentions(terms):
        is_dish = not kinds(food).isdisjoint(rule_words("prose", "dishes"))
        is_the_part = food in rule_words("headings", "parts") or (is_dish and words[0] == "for")
        if not (explained or is_the_part or hierarchy().links[food].vague):
            parts = contents(food, cancelled)
            possible |= parts.certain
            # A dish or condiment is made by the lines below, so skip what a bought one may contain.
            if not (is_dish or "condiment" in kinds(food)):
                possible |= parts.possible
    return Reading(possible_foods=frozenset(possible))


def _is_label(words: Words, terms: list[Term | None]) -> bool:
    """Whether a line that names no food is a heading of a less regular form."""
    return words[-1] == ":" or (words[0] == "for" and Role.AMOUNT not in terms)


def _with_afterthought(foods: list[Mention], terms: list[Term | None]) -> list[Mention]:
    """Apply the modifier of "pasta (gluten-free)", but not of "pasta (gluten-free if needed)"."""
    last = terms[-2] if terms[-1] is Role.BREAK and len(terms) > 1 else terms[-1]
    if not isinstance(last, Modifier) or len(foods) != 1:
        return foods
    after = terms[terms.index(foods[0].food) + 1 :]
    if not all(isinstance(term, Modifier) or term in (Role.AND, Role.BREAK) for term in after):
        return foods
    modifiers = [term for term in terms if isinstance(term, Modifier)]
    return [foods[0]._replace(cancelled=cancelled_by(modifiers, foods[0].food))]


@lru_cache(maxsize=1 << 16)  # Lines with the same foods share one set of them.
def _combined(foods: tuple[Mention, ...]) -> Reading:
    certain: set[str] = set()
    possible: set[str] = set()
    stand_ins: set[str] = set()
    for food, cancelled, explained, bare in foods:
        if explained or cancelled:
            stand_ins |= {food} | kinds(food).difference(TAGS)
        if not (explained or bare):
            parts = contents(food, cancelled)
            certain |= parts.certain
            possible |= parts.possible
    return Reading(frozenset(certain), frozenset(possible - certain), frozenset(stand_ins))
