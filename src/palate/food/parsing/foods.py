"""The foods of a laid-out line by their canonical names, with their claims and their form."""

import re
from functools import cache

from palate.food.amounts import FORMS
from palate.food.hierarchy import hierarchy
from palate.food.parsing.layout import NO_SPAN, Item, Layout
from palate.food.parsing.names import canonical_name
from palate.food.parsing.tags import Tagged
from palate.food.parsing.vocabulary import grammar_words
from palate.food.words import word_lists

_HERBS: dict[str, str] = word_lists("line_grammar.toml")["herbs"]
_FRUIT_PARTS: dict[str, str] = word_lists("line_grammar.toml")["fruit_parts"]
_CLAIM = re.compile(r"M+")
_CLAIM_AS_REMARK = re.compile(r"[(,]M+\)?")
_NOT_IN_NAMES = re.compile(r"\([^()]*\)|[MCn,()]")
_ONLY_PARTS = re.compile(r"[(,-]*(?:[vpd&+fr]{1,6})(?:[),(]|$)")


def form_of(line: Tagged, layout: Layout) -> str:
    """Of the first choice, so "fresh rosemary (or 2 tsp dried)" is fresh."""
    end = layout.items[0].end if layout.items else 0
    end += 2 * line.tags.startswith(("(d)", "(p)"), end)  # "Chickpeas (canned)".
    found = [FORMS[word] for word in filter(FORMS.__contains__, line.tokens.words[:end])]
    return min(found, key=lambda form: form == "fresh") if found else ""


def claims_of(line: Tagged, layout: Layout) -> tuple[str, ...]:
    """Those before the first food, and one that is all the remark: "pasta (gluten-free)"."""
    if "M" not in line.tags or not layout.items:
        return ()
    is_remark = _CLAIM_AS_REMARK.fullmatch(line.tags, layout.end)
    return _claims_in(line, 0, len(line.tags) if is_remark else layout.items[0].end)


def _claims_in(line: Tagged, start: int, end: int) -> tuple[str, ...]:
    spans = (found.span() for found in _CLAIM.finditer(line.tags, start, end))
    claims = (" ".join(line.tokens.words[slice(*span)]) for span in spans)
    return tuple(claim.replace(" free", "-free").replace("non ", "non-") for claim in claims)


def foods_of(
    line: Tagged, layout: Layout, claims: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The foods that are needed, and the alternatives to them."""
    foods: list[str] = []
    alternatives: list[str] = []
    items = layout.items
    if len(items) == 1 and not claims and (name := _canonical(line, items[0])) not in _citrus():
        return (name,) if name else (), ()  # As for most lines.
    is_choice = any("o" in each.joiner or "/" in each.joiner for each in items)
    for item in items:
        if not (name := _canonical(line, item)):
            continue
        own_claims = _claims_in(line, item.start, item.end) if foods else claims
        if foods and is_choice and item.joiner != "&":
            alternatives.append(" ".join((*own_claims, name)))
        elif parts := _fruit_parts(line, layout, name):
            foods += (f"{name} {part}" for part in parts)
        else:
            foods.append(" ".join((*own_claims, name)))
    others = (name for name in alternatives if name not in foods)
    return tuple(dict.fromkeys(foods)), tuple(dict.fromkeys(others))


def _canonical(line: Tagged, item: Item) -> str:
    tokens, own = line.tokens, line.tags[item.start : item.end]
    if _NOT_IN_NAMES.search(own):
        own = _NOT_IN_NAMES.sub(lambda found: "_" * len(found[0]), own)
        text = tokens.joined([at for at, tag in enumerate(own, item.start) if tag != "_"])
    else:  # With the mark after it, which may be a brand's ®.
        text = tokens.written(item.start, item.end) + tokens.parts[2 * item.end]
    if item.shared != NO_SPAN:
        text = f"{text} {tokens.written(*item.shared)}"
    name = canonical_name(text)
    is_herb = name in _HERBS and not grammar_words("leafy").isdisjoint(tokens.words)
    return _HERBS[name] if is_herb else name


@cache
def _citrus() -> frozenset[str]:
    links, names = hierarchy()
    return frozenset(name for name, food in names.items() if "citrus" in links[food].is_a)


def _fruit_parts(line: Tagged, layout: Layout, name: str) -> list[str]:
    """Of "juice of 2 limes" and "1 lemon, zested and juiced"."""
    if name not in _citrus():
        return []
    remark = _ONLY_PARTS.match(line.tags, layout.end)
    words = line.tokens.words
    around = words[slice(*layout.part)] or (words[slice(*remark.span())] if remark else ())
    return list(dict.fromkeys(_FRUIT_PARTS[word] for word in around if word in _FRUIT_PARTS))
