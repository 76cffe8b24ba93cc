"""From a parsed line to the terms that screening reads, and the words that it must doubt."""

import re

from palate.food.hierarchy import hierarchy, kinds
from palate.food.parsing.layout import MEASURE, NO_SPAN, Item, Layout
from palate.food.parsing.tags import Tagged
from palate.food.parsing.vocabulary import Role, Term, rule_words

_IN_MEASURES = frozenset({Role.FILLER, Role.AMOUNT, Role.AND, Role.OR, Role.BREAK, Role.ENGLISH})
_BEFORE_FOOD = re.compile("[Ndespc]*[FVE]")


def doubted_words(line: Tagged, layout: Layout) -> list[int]:
    """The unknown words, and the ordinary nouns that stand where the name of a product would."""
    if "N" not in line.tags and None not in line.terms.values():
        return []
    return [
        at
        for at, term in line.terms.items()
        if term is None or (line.tags[at] == "N" and _may_be_food(line, layout, at))
    ]


def _may_be_food(line: Tagged, layout: Layout, at: int) -> bool:
    """Sweets, cakes and sauces are often named with everyday words: "millionaire shortbread"."""
    tags, products = line.tags, rule_words("english", "products")
    foods = (term for term in line.terms.values() if isinstance(term, str))
    has_product = any(not products.isdisjoint(kinds(food)) for food in foods)
    if at in layout.name:
        shares = any(
            item.start <= at < item.end and item.shared != NO_SPAN for item in layout.items
        )
        return has_product or not (shares or _BEFORE_FOOD.match(tags, at))
    is_proper = line.tokens.parts[2 * at + 1][0].isupper() and at > 0 and tags[at - 1] != ";"
    return is_proper and (has_product or tags[at - 1] in "o&w+/")


def terms_of(line: Tagged, layout: Layout, doubted: list[int]) -> tuple[Term | None, ...]:
    """With one `Role.AMOUNT` for a whole measure, so that the "/" of "1 cup/120 g" is no "or"."""
    terms: dict[int, Term | None] = line.terms | dict.fromkeys(doubted)
    for item in layout.items[:-1]:
        if food := _completed_food(line, item):
            terms[item.end - 1] = food
    for at in range(*layout.part):
        if line.tags[at] == "V":  # "Seeds of 1 vanilla bean".
            terms[at] = Role.FILLER
    later = MEASURE.finditer(line.tags, layout.measure[1])
    for span in (layout.measure, *(each.span() for each in later)):
        for at in range(*span):
            if terms.get(at) in _IN_MEASURES:
                terms[at] = Role.AMOUNT

    found: list[Term | None] = [Role.PURPOSE] if layout.label else []
    remarks, previous = layout.end if layout.items else len(line.tags), None
    for at, term in terms.items():
        if at >= remarks:
            found.append(Role.REMARKS)
            remarks = len(line.tags)
        if term is not previous or term not in _IN_MEASURES:
            found.append(term)
        previous = term
    return tuple(found)


def _completed_food(line: Tagged, item: Item) -> str | None:
    """The lexicon's food for a word and its shared ending, as in "romano or green beans"."""
    if not item.has_food or item.shared == NO_SPAN or item.end - 1 not in line.terms:
        return None
    words = line.tokens.words
    return hierarchy().names.get(" ".join((words[item.end - 1], *words[slice(*item.shared)])))
