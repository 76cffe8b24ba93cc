"""What one ingredient line contains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from palate.food.hierarchy import TAGS, contents, hierarchy, kinds
from palate.food.parsing.vocabulary import Modifier, Role, Term, rule_words
from palate.food.screening.mentions import Mention, cancelled_by, mentions

Outcome = Literal["contains", "may contain", "free", "not recognised"]

_MARKS = (Role.AND, Role.BREAK, Role.REMARKS)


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


@lru_cache(maxsize=1 << 16)  # Lines that differ only in their amounts and fillers are read once.
def reading_of(terms: tuple[Term | None, ...]) -> Reading:
    """For a line's terms, with its alternatives, options and brackets."""
    foods = _with_afterthought(mentions(terms), terms)
    reading = _combined(tuple(foods))
    is_known = None not in terms and not any(each.bare and not each.in_remark for each in foods)
    has_subject = Role.EQUIPMENT in terms or any(not each.bare for each in foods)
    return reading if is_known and has_subject else replace(reading, recognised=False)


def reading_of_heading(terms: Sequence[Term | None]) -> Reading:
    """A heading's foods count as "may contain": in "Pecan topping:", pecans but not "topping".

    As in a recipe's name, unknown words are passed over.
    """
    is_for = terms[0] is Role.PURPOSE
    possible = (_meant_for(each, is_made=is_for) for each in mentions(terms))
    return Reading(possible_foods=frozenset[str]().union(*possible))


def _meant_for(mention: Mention, *, is_made: bool) -> frozenset[str]:
    """What a heading or a purpose may bring in. With `is_made`, the recipe makes any dish."""
    food = mention.food
    is_dish = not kinds(food).isdisjoint(rule_words("prose", "dishes"))
    is_the_part = food in rule_words("headings", "parts") or (is_dish and is_made)
    if mention.explained or is_the_part or hierarchy().links[food].vague:
        return frozenset()
    certain, possible = contents(food, mention.cancelled)
    # A dish or condiment is made by the other lines, so skip what a bought one may contain.
    return certain if is_dish or "condiment" in kinds(food) else certain | possible


def _with_afterthought(foods: list[Mention], terms: Sequence[Term | None]) -> list[Mention]:
    """Apply the modifier of "pasta (gluten-free)", but not of "pasta (gluten-free if needed)"."""
    if len(foods) != 1:
        return foods
    after = [term for term in terms[terms.index(foods[0].food) + 1 :] if term not in _MARKS]
    is_last = any(isinstance(term, Modifier) for term in terms[-2:])
    if not (is_last and after and all(isinstance(term, Modifier) for term in after)):
        return foods
    modifiers = [term for term in terms if isinstance(term, Modifier)]
    return [foods[0]._replace(cancelled=cancelled_by(modifiers, foods[0].food))]


@lru_cache(maxsize=1 << 16)  # Lines with the same foods share one set of them.
def _combined(foods: tuple[Mention, ...]) -> Reading:
    certain: set[str] = set()
    possible: set[str] = set()
    stand_ins: set[str] = set()
    last = foods[0].food if foods else ""
    for mention in foods:
        food = mention.food
        last = last if mention.bare else food
        if mention.explained or mention.cancelled or (mention.purpose and mention.in_remark):
            stand_ins |= {food} | kinds(food).difference(TAGS)
        if mention.purpose and mention.in_remark:
            possible |= _meant_for(mention, is_made=False)
        elif mention.bare:
            possible |= _referred_to(mention, last) & _referred_to(mention, foods[0].food)
        elif not mention.explained:
            parts = contents(food, mention.cancelled)
            certain |= parts.certain
            possible.update(*contents(mention.short_for or food, mention.cancelled))
    return Reading(frozenset(certain), frozenset(possible - certain), frozenset(stand_ins))


def _referred_to(vague: Mention, last: str) -> frozenset[str]:
    """A vague word in a remark may be of an earlier food: "garlic (or paste)"."""
    if not vague.in_remark or not kinds(last).isdisjoint(hierarchy().links[vague.food].unless):
        return frozenset()
    return contents(vague.food, vague.cancelled).possible
