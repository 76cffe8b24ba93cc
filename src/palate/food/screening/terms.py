"""From a parsed line to the terms that screening reads, and the words that it must doubt."""

import re
from collections.abc import Iterator

from palate.food.hierarchy import hierarchy, kinds
from palate.food.parsing.layout import MEASURE, NO_SPAN, Item, Layout
from palate.food.parsing.tags import Tagged
from palate.food.parsing.vocabulary import Role, Term, names_of_kinds, rule_words

_IN_MEASURES = frozenset({Role.FILLER, Role.AMOUNT, Role.AND, Role.OR, Role.BREAK, Role.ENGLISH})
_BEFORE_FOOD = re.compile("[Ndespc]*[FVE]")
_SHARES_FOOD = re.compile("[Nde]*(?:,[NdeF]+)*,?[o&/][Ndesp]*F")
_FOODLESS_ITEM = re.compile(
    r"(?:[&+w,or][~s]*(?:n[nucCsla]*|a[sdp]*[nucC]+)f?|[&+][a~])([Ndespv]+)(?![NdespvcC_f]*[FVE?l])"
)
"""Something with an amount of its own, and no food in it: "and 2 heaped spoons of Boost"."""


def doubted_words(line: Tagged, layout: Layout) -> list[int]:
    """The unknown words, and the ordinary ones that stand where the name of a food would."""
    tags = line.tags
    doubted = {at for at, term in line.terms.items() if term is None}
    if "N" in tags:
        nouns = (at for at, tag in enumerate(tags) if tag == "N")
        doubted.update(at for at in nouns if _may_be_food(line, layout, at))
    for found in _FOODLESS_ITEM.finditer(tags, layout.measure[1]):
        if not _SHARES_FOOD.match(tags, found.start(1)):
            doubted.update(_names_in(line, found))
    return sorted(doubted)


def _may_be_food(line: Tagged, layout: Layout, at: int) -> bool:
    """Sweets, cakes and sauces are often named with everyday words: "millionaire shortbread"."""
    tags, products = line.tags, rule_words("english", "products")
    foods = (term for term in line.terms.values() if isinstance(term, str))
    has_product = any(not products.isdisjoint(kinds(food)) for food in foods)
    if at in layout.name:
        return has_product or not (_BEFORE_FOOD.match(tags, at) or _SHARES_FOOD.match(tags, at))
    return _is_proper(line, at) and (has_product or tags[at - 1] in "o&w+/")


def _names_in(line: Tagged, item: re.Match[str]) -> Iterator[int]:
    """The words that may name a foodless item. After "or" or "for", it is mostly no new food."""
    opener, words = item[0][0], line.tokens.words
    for at in range(*item.span(1)):
        is_kind = any(words[at:end] in names_of_kinds() for end in range(at + 1, item.end() + 1))
        if opener in "or,":
            if line.tags[at] == "N" and _is_proper(line, at):
                yield at
        elif (
            is_kind
            or (line.tags[at] in "Nde" and _is_proper(line, at))
            or (line.tags[at] == "N" and at == item.end() - 1 and _is_counted(item[0]))
        ):
            yield at


def _is_counted(item: str) -> bool:
    return "n" in item or "f" in item


def _is_proper(line: Tagged, at: int) -> bool:
    """Whether a word has a capital for a reason of its own."""
    written = line.tokens.parts[2 * at + 1]
    return written.istitle() and at > 0 and line.tags[at - 1] != ";"


def terms_of(line: Tagged, layout: Layout, doubted: list[int]) -> tuple[Term | None, ...]:
    """The line's terms in order, with a single one for each run of fillers."""
    terms = _with_measures(line, layout) | dict.fromkeys(doubted)
    # These stand in a clause of their own, so that they explain away no other food.
    apart: dict[int, tuple[Term | None, ...]] = {at: (terms[at],) for at in line.guessed}
    for item in layout.items[:-1]:
        at = item.end - 1
        if not item.has_food and at in terms:  # "Single or oat cream" offers cream.
            ending = (terms[each] for each in range(*item.shared) if each in terms)
            apart |= {at: (terms[at], *ending)} if _is_parallel(line, item, layout) else {}
        elif food := _completed_food(line, item):
            is_certain = not kinds(food).isdisjoint(rule_words("choices", "varieties"))
            apart[at] = (food,) if is_certain else (terms[at], Role.OR, food)

    found: list[Term | None] = [Role.PURPOSE] if layout.label else []
    remarks, previous = layout.end if layout.items else len(line.tags), None
    for at, term in terms.items():
        if at >= remarks:
            found.append(Role.REMARKS)
            remarks = len(line.tags)
        if at in apart:
            found += (Role.ENGLISH, *apart[at], Role.ENGLISH)
        elif term is not previous or term not in _IN_MEASURES:
            found.append(term)
        previous = term
    return tuple(found)


def _with_measures(line: Tagged, layout: Layout) -> dict[int, Term | None]:
    """Each measure is all `Role.AMOUNT`, so that the "/" of "1 cup/120 g" is not read as "or"."""
    terms, tags = dict(line.terms), line.tags
    for at in range(*layout.part):
        if tags[at] == "V":  # "Seeds of 1 vanilla bean".
            terms[at] = Role.FILLER
    later = MEASURE.finditer(tags, layout.measure[1])
    for span in (layout.measure, *(each.span() for each in later)):
        for at in range(*span):
            if terms.get(at) in _IN_MEASURES and tags[at] != "f":
                terms[at] = Role.AMOUNT
    return terms


def _is_parallel(line: Tagged, item: Item, layout: Layout) -> bool:
    """Whether the shared ending leaves out a food of the last choice."""
    is_last_but_one = item is layout.items[-2] and "o" in layout.items[-1].joiner
    return is_last_but_one and "F" in line.tags[layout.items[-1].start : item.shared[0]]


def _completed_food(line: Tagged, item: Item) -> str | None:
    """The lexicon's food for a word and its shared ending, as in "romano or green beans"."""
    if not item.has_food or item.shared == NO_SPAN or item.end - 1 not in line.terms:
        return None
    words = line.tokens.words
    return hierarchy().names.get(" ".join((words[item.end - 1], *words[slice(*item.shared)])))
