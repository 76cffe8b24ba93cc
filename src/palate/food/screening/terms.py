"""From a parsed line to the terms that screening reads, and the words that it must doubt."""

import re
from collections.abc import Iterator
from functools import lru_cache

from palate.food.hierarchy import hierarchy, kinds
from palate.food.parsing.layout import CACHED_TAGS, MEASURE, NO_SPAN, Item, Layout, Span
from palate.food.parsing.tags import Tagged
from palate.food.parsing.vocabulary import Role, Term, names_of_kinds, rule_words

_IN_MEASURES = frozenset({Role.FILLER, Role.AMOUNT, Role.AND, Role.OR, Role.BREAK, Role.ENGLISH})
_IDLE = frozenset({*_IN_MEASURES, Role.REMARKS, Role.PURPOSE, Role.NOT}) - {Role.OR}
_BEFORE_FOOD = re.compile("[Ndespc]*[FVE]")
_SHARES_FOOD = re.compile("[Nde]*(?:,[NdeF]+)*,?[o&/][Ndesp]*F")
_OTHER_SIZE = re.compile(r"(?<=on)s(?=\)|$)")
"""In "1 flax egg (or 1 large)", the size stands for the everyday food."""
_FOODLESS_ITEM = re.compile(
    r"(?:[&+w,or][~s]*(?:n[nucCsla]*|a[sdp]*[nucC]+)f?|[&+][a~])([Ndespv]+)(?![NdespvcC_f]*[FVE?l])"
)
"""Something with an amount of its own, and no food in it: "and 2 heaped spoons of Boost"."""


def doubted_words(line: Tagged, layout: Layout) -> list[int]:
    """The unknown words, and the ordinary ones that stand where the name of a food would."""
    tags, doubted = line.tags, set[int]()
    if None in line.terms.values():
        doubted.update(at for at, term in line.terms.items() if term is None)
    if "N" in tags:
        nouns = (at for at, tag in enumerate(tags) if tag == "N")
        doubted.update(at for at in nouns if _may_be_food(line, layout, at))
    for item in _foodless_items(tags, layout.measure[1]):
        doubted.update(_names_in(line, item))
    return sorted(doubted)


@lru_cache(CACHED_TAGS)
def _foodless_items(tags: str, start: int) -> list[re.Match[str]]:
    found = _FOODLESS_ITEM.finditer(tags, start)
    return [item for item in found if not _SHARES_FOOD.match(tags, item.start(1))]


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
    terms = line.terms | dict.fromkeys(doubted) if doubted else line.terms
    apart = _set_apart(line, layout) if line.guessed or len(layout.items) > 1 else {}
    measures = _in_measures(line.tags, layout.part, layout.measure)
    found: list[Term | None] = [Role.PURPOSE] if layout.part[0] else []
    remarks, previous = layout.end if layout.items else len(line.tags), None
    for at, term in terms.items():
        if at >= remarks:
            found.append(Role.REMARKS)
            remarks = len(line.tags)
        if at in measures and (term in _IN_MEASURES or at < layout.part[1]):
            term = Role.AMOUNT
        if at in apart and term is not None:
            found += (Role.ENGLISH, *apart[at], Role.ENGLISH)
        elif term is not previous or term not in _IN_MEASURES:
            found.append(term)
        previous = term
    if _OTHER_SIZE.search(line.tags):
        found += (Role.OR, Role.GRADE)
    return tuple(found) if "M" in line.tags else _trimmed(found)


def _trimmed(terms: list[Term | None]) -> tuple[Term | None, ...]:
    """Without the ends that only a claim could give a meaning, so that more lines are alike."""
    while terms and terms[-1] in _IDLE:
        terms.pop()
    start = 0
    while start < len(terms) and terms[start] in (Role.AMOUNT, Role.FILLER):
        start += 1
    return tuple(terms[start:])


@lru_cache(CACHED_TAGS)
def _in_measures(tags: str, part: Span, measure: Span) -> frozenset[int]:
    """The tokens of every amount, so that the "/" of "1 cup/120 g" is not read as "or".

    The "seeds" of "seeds of 1 vanilla bean" count with them.
    """
    spans = (measure, *(later.span() for later in MEASURE.finditer(tags, measure[1])))
    counting = (at for span in spans for at in range(*span) if tags[at] != "f")
    return frozenset((*counting, *(at for at in range(*part) if tags[at] == "V")))


def _set_apart(line: Tagged, layout: Layout) -> dict[int, tuple[Term | None, ...]]:
    """Terms that replace a token's, in a clause of their own so that they explain nothing away."""
    terms = line.terms
    apart: dict[int, tuple[Term | None, ...]] = {at: (terms[at],) for at in line.guessed}
    for item in layout.items[:-1]:
        at = max((start for start in range(item.start, item.end) if start in terms), default=None)
        if at is None:
            continue
        if not item.has_food and _is_parallel(line, item, layout):  # "Single or oat cream".
            apart[at] = (terms[at], *(terms[each] for each in range(*item.shared) if each in terms))
        elif at == item.end - 1 and (food := _completed_food(line, item)):
            is_certain = not kinds(food).isdisjoint(rule_words("choices", "varieties"))
            apart[at] = (food,) if is_certain else (terms[at], Role.OR, food)
    return apart


def _is_parallel(line: Tagged, item: Item, layout: Layout) -> bool:
    """Whether the shared ending leaves out a food of the last choice, and ends no choice before."""
    *between, last = layout.items[layout.items.index(item) + 1 :]
    words = line.tokens.words
    if "o" not in last.joiner or any(
        words[each.end - 1] == words[last.end - 1] for each in between
    ):
        return False
    return "F" in line.tags[last.start : item.shared[0]]


def _completed_food(line: Tagged, item: Item) -> str | None:
    """The lexicon's food for a word and its shared ending, as in "romano or green beans"."""
    if not item.has_food or item.shared == NO_SPAN:
        return None
    words = line.tokens.words
    return hierarchy().names.get(" ".join((words[item.end - 1], *words[slice(*item.shared)])))
