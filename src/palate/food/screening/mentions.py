"""Grouping a line's terms into clauses, to find which modifiers apply to which food."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from palate.food.hierarchy import TAGS, hierarchy, kinds
from palate.food.parsing.vocabulary import Modifier, Role, Term
from palate.food.words import listed, word_lists

_JOINERS = (Role.AND, Role.OR, Role.ALSO, Role.NOT, Role.PURPOSE, Role.BREAK, Role.ENGLISH, None)
_EVERYDAY = (Role.GRADE, Role.ORDINARY, Role.USUAL)
_SHORT_NAMES: dict[str, dict[str, str]] = word_lists("allergen_words.toml")["short_names"]


class Mention(NamedTuple):
    food: str
    cancelled: frozenset[str] = frozenset()
    """The tags that its modifiers rule out."""
    explained: bool = False
    """True if the food beside it overrides it, as "almond" does "milk" in "almond milk"."""
    bare: bool = False
    """True for a vague word, such as "sauce", with no specific food in its clause."""
    purpose: bool = False
    """True if the line's food is only meant for it: the "cake" of "butter, for the cake"."""
    in_remark: bool = False
    short_for: str = ""
    """What it may stand for: "soy sauce" for "a splash of soy"."""


@dataclass(slots=True)
class _Clause:
    """Words that describe one thing."""

    opener: Term | None
    foods: list[str] = field(default_factory=list)
    touching: list[bool] = field(default_factory=list)
    """For each food, whether it directly follows the one before."""
    modifiers: dict[Modifier, int] = field(default_factory=dict)
    """For each modifier, the index in `foods` of the first food that it applies to."""
    ordinary: Role | None = None
    """The strongest `_EVERYDAY` role of its words. A denied claim, "not vegan", is `Role.USUAL`."""
    empty: bool = True
    """True if the clause has no filler or `_EVERYDAY` word, such as "fresh" or "regular"."""
    starts_with_food: bool = False
    in_remark: bool = False


def mentions(terms: Iterable[Term | None]) -> list[Mention]:
    """The foods among the terms of a line or sentence. An unknown word, None, ends a clause."""
    clauses = _clauses(terms)
    hedged = _offers_the_ordinary(clauses)
    found: list[Mention] = []
    has_choice = False  # In "swap the oats for granola", "for" gives no purpose.
    for clause in clauses:
        has_choice |= clause.opener in (Role.OR, Role.ALSO) and clause.in_remark
        if clause.foods:
            found += _in(
                clause, hedged, clause.opener is Role.PURPOSE and not has_choice, bool(found)
            )
    if _SHORT_NAMES.keys().isdisjoint(each.food for each in found):
        return found
    return _with_short_names(found, clauses)


def _with_short_names(found: list[Mention], clauses: list[_Clause]) -> list[Mention]:
    named = frozenset[str]().union(*(kinds(each.food) for each in found))
    alone = {clause.foods[0] for clause in clauses if len(clause.foods) == 1}
    longer = {
        word: entry["food"]
        for word, entry in _SHORT_NAMES.items()
        if word in alone and named.isdisjoint(listed(entry["unless"]))
    }
    return [each._replace(short_for=longer.get(each.food, "")) for each in found]


def _offers_the_ordinary(clauses: list[_Clause]) -> bool:
    """As "whole or almond milk" and "vegan butter (regular is fine)" do, beside a substitute."""
    first = next((clause for clause in clauses if clause.foods), clauses[0])
    if first.opener is Role.OR and first.starts_with_food:  # "2 large or flax eggs".
        return True
    offered = {clause.ordinary for clause in clauses if clause.ordinary and not clause.foods}
    if not offered:
        return False
    openers = {clause.opener for clause in clauses}
    has_claim = any(clause.modifiers for clause in clauses)
    if Role.OR in openers or (Role.USUAL in offered and has_claim):
        return True
    return Role.ALSO in openers and (has_claim or offered != {Role.GRADE})


def cancelled_by(modifiers: Iterable[Modifier], food: str) -> frozenset[str]:
    """The tags that modifiers rule out of a food."""
    trusted = (each.cancels for each in modifiers if each.spares.isdisjoint(kinds(food)))
    return frozenset[str]().union(*trusted)


def _clauses(terms: Iterable[Term | None]) -> list[_Clause]:
    clause = _Clause(Role.BREAK)
    clauses = [clause]
    previous: Term | None = None
    in_remark = False
    for term in terms:
        if term is Role.REMARKS:
            in_remark = True
            continue
        if term is Role.FILLER:
            clause.empty = False
        elif isinstance(term, str):
            clause.starts_with_food |= clause.empty and not (clause.foods or clause.modifiers)
            clause.foods.append(term)
            clause.touching.append(isinstance(previous, str))
        elif isinstance(term, Modifier):
            if previous is Role.NOT:
                clause.ordinary = Role.USUAL
            elif not _shares_its_food(clauses):
                clause.modifiers.setdefault(term, len(clause.foods))
        elif term is not None and term in _EVERYDAY:
            clause.ordinary, clause.empty = max(term, clause.ordinary or term), False
        elif _ends_clause(term, clauses):
            clause = _Clause(term, in_remark=in_remark)
            clauses.append(clause)
        previous = term
    return clauses


def _ends_clause(term: Role | None, clauses: list[_Clause]) -> bool:
    if clauses[-1].foods:
        return term in _JOINERS or term is Role.AMOUNT
    # "Vegan, gluten-free bread" is one description.
    return term in _JOINERS and not (term is Role.AND and len(clauses) == 1)


def _shares_its_food(clauses: list[_Clause]) -> bool:
    """Whether the last clause names the food of both choices: "fresh or gluten-free pasta"."""
    if clauses[-1].opener is not Role.OR or clauses[-2].foods:
        return False
    return not (clauses[-2].empty and len(clauses) > 2 and clauses[-3].foods)  # "Oil (or ...)".


def _in(clause: _Clause, hedged: bool, purpose: bool, follows_food: bool) -> Iterator[Mention]:
    links = hierarchy().links
    bare = all(links[food].vague for food in clause.foods)
    # "For the sauce" names a use, and "(not sauce)" no food.
    if bare and (clause.opener is Role.PURPOSE or (clause.opener is Role.NOT and clause.in_remark)):
        return
    # "Cod loin or fillet" and "cod (or haddock) fillet".
    is_aside = clause.in_remark or (
        bare and follows_food and clause.opener in (Role.OR, Role.BREAK)
    )
    for at, food in enumerate(clause.foods):
        explained = not bare and len(clause.foods) > 1 and _is_explained(clause, at, hedged)
        modifiers = [each for each, first in clause.modifiers.items() if first <= at and not hedged]
        cancelled = cancelled_by(modifiers, food)
        yield Mention(food, cancelled, explained, bare, purpose, is_aside)


def _is_explained(clause: _Clause, at: int, hedged: bool) -> bool:
    food = clause.foods[at]
    links = hierarchy().links[food]
    neighbours = set(clause.foods[at - 1 : at])
    if not (links.is_a or links.has or food in TAGS):
        neighbours.update(clause.foods[at + 1 : at + 2])  # As in "leg of lamb".
    elif hedged or not clause.touching[at]:
        return False
    return any(not kinds(other).isdisjoint(links.unless) for other in neighbours - {food})
