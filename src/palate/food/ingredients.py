"""The one reading of an ingredient line, which the graph, allergens and shopping lists all use."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from palate.food.amounts import FORMS, SPELLINGS, Amount
from palate.food.hierarchy import hierarchy, kinds
from palate.food.parsing.layout import Item, Layout, layout_of
from palate.food.parsing.names import canonical_name
from palate.food.parsing.quantities import amounts_of, stated
from palate.food.parsing.tags import Tagged, tagged
from palate.food.parsing.vocabulary import Role, line_vocabulary, rule_words
from palate.food.screening.lines import Reading, reading_of, reading_of_heading
from palate.food.screening.terms import doubted_words, terms_of
from palate.food.words import tokens_of, word_lists

LONGEST_LINE = 1000
_LONGEST_HEADING = 8
_MARKUP = re.compile(r"</?(?:b|i|u|p|em|li|br|span|strong) ?/?>")
_UNSPACED_AMOUNT = re.compile(
    word_lists("line_grammar.toml")["patterns"]["unspaced_amount"], re.VERBOSE
)
_HERBS: dict[str, str] = word_lists("line_grammar.toml")["herbs"]
_LEAFY = frozenset({"bunch", "handful", "sprig", "chopped", "torn", "stalk"})
_CLAIM = re.compile(r"M+")
_FRUIT_PARTS = {
    "juice": "juice",
    "juiced": "juice",
    "zest": "zest",
    "zested": "zest",
    "rind": "zest",
    "peel": "zest",
}


@dataclass(frozen=True, slots=True)
class Ingredient:
    """The parts of an ingredient line."""

    line: str
    kind: Literal["food", "heading", "equipment"] = "food"
    name: str = ""
    """The food as written, with its alternatives, and without amount, size or preparation."""
    quantity: float | None = None
    """The first number, or the upper end of a range."""
    unit: str | None = None
    """Its unit, such as tsp, tbsp, cup, oz, lb, g, ml, can or clove. None for a plain count."""
    amounts: tuple[Amount, ...] = ()
    """What the line comes to in g, ml or pieces, and then any restatement in another of them."""
    foods: tuple[str, ...] = ()
    """Canonical names: each food of a list, but only the first of a choice."""
    alternatives: tuple[str, ...] = ()
    """The other choices in `name`, likewise."""
    claims: tuple[str, ...] = ()
    """Such as "gluten-free" or "vegan". They are in the canonical names too."""
    form: str = ""
    """Canned, cooked, dried, frozen or fresh, if the line says."""
    remarks: str = ""
    """All that follows the name."""
    unread: tuple[str, ...] = ()
    """The words that may name a food which palate does not know."""
    reading: Reading = Reading()
    """Its allergens."""

    @property
    def recognised(self) -> bool:
        """Whether allergen screening can read the whole line."""
        return self.reading.recognised


@lru_cache(maxsize=1 << 15)
def parse_ingredient(line: str) -> Ingredient:
    """Part a line into its amounts, foods and remarks. No text raises an error.

    >>> parsed = parse_ingredient("Two 15-ounce cans chickpeas or white beans, drained")
    >>> parsed.quantity, parsed.unit, parsed.name, parsed.remarks
    (2, 'can', 'chickpeas or white beans', 'drained')
    >>> parsed.foods, parsed.alternatives, str(parsed.amounts[0])
    (('chickpea',), ('white bean',), '2 lb canned')
    """
    text = line[:LONGEST_LINE]
    if "<" in text:
        text = _MARKUP.sub(" ", text)
    if not text.isascii():
        text = _UNSPACED_AMOUNT.sub(
            lambda unit: f" {unit[0]} " if unit[0] in SPELLINGS else " ", text
        )
    found = tagged(tokens_of(text), line_vocabulary())
    if not found.tags:
        return Ingredient(line, "heading", reading=Reading(recognised=len(line) <= LONGEST_LINE))
    if _is_heading(found):
        return Ingredient(line, "heading", reading=reading_of_heading([*found.terms.values()]))
    layout = layout_of(found)
    doubted = doubted_words(found, layout)
    reading = reading_of(terms_of(found, layout, doubted) + (None,) * (len(line) > LONGEST_LINE))
    if _is_equipment(found, layout):
        return Ingredient(line, "equipment", reading=reading)
    tokens, quantities, form = found.tokens, stated(found, layout), _form(found, layout)
    claims = _claims(found, layout) if "M" in found.tags else ()
    foods, alternatives = _canonical_names(found, layout, claims)
    return Ingredient(
        line,
        "food",
        _written(found, layout.name),
        quantities[0].value if quantities else None,
        quantities[0].unit if quantities else None,
        tuple(amounts_of(quantities, found, layout, "" if form == "fresh" else form)),
        foods,
        alternatives,
        claims,
        form,
        "".join(tokens.parts[2 * layout.end :]).strip(" ,;:-"),
        tuple(tokens.written(at, at + 1) for at in doubted),
        reading,
    )


def _is_heading(line: Tagged) -> bool:
    words = line.tokens.words
    if (words[-1] != ":" and words[0] != "for") or "n" in line.tags:
        return False
    body = words[:-1] if words[-1] == ":" else words
    is_plain = rule_words("headings", "ingredient_words").isdisjoint(body)
    has_no_food = not re.search("[F?]", line.tags)
    return has_no_food or (is_plain and len(words) <= _LONGEST_HEADING)


def _is_equipment(line: Tagged, layout: Layout) -> bool:
    named = line.tags[: layout.end]
    if "F" in named or "?" in named or "V" in named:
        return False
    return any(term is Role.EQUIPMENT for at, term in line.terms.items() if at < layout.end)


def _written(line: Tagged, name: list[int]) -> str:
    if not name:
        return ""
    parts = line.tokens.parts
    if name[-1] - name[0] == len(name) - 1:
        return line.tokens.written(name[0], name[-1] + 1)
    text, previous = "", -2
    for at in name:
        gap = parts[2 * at] if at == previous + 1 else " " * (line.tags[at] != ",")
        text, previous = text + gap + parts[2 * at + 1], at
    return text.strip()


def _form(line: Tagged, layout: Layout) -> str:
    """Of the first choice, so "fresh rosemary (or 2 tsp dried)" is fresh."""
    end = layout.items[0].end if layout.items else 0
    found = [FORMS[word] for word in line.tokens.words[:end] if word in FORMS]
    return next((form for form in found if form != "fresh"), found[0] if found else "")


def _claims(line: Tagged, layout: Layout) -> tuple[str, ...]:
    """Those before the first food, and one that ends the line: "pasta (gluten-free)"."""
    tags, first = line.tags, layout.items[0] if layout.items else Item("", 0, 0, False)
    spans = [
        found.span()
        for found in _CLAIM.finditer(tags)
        if found.start() < first.end or re.fullmatch(r"[(,]M+\)?", tags[layout.end :])
    ]
    claims = (" ".join(line.tokens.words[start:end]) for start, end in spans)
    return tuple(claim.replace(" free", "-free").replace("non ", "non-") for claim in claims)


def _canonical_names(
    line: Tagged, layout: Layout, claims: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The foods that are needed, and the alternatives."""
    foods: list[str] = []
    alternatives: list[str] = []
    is_choice = any("o" in item.joiner or "/" in item.joiner for item in layout.items)
    for place, item in enumerate(layout.items):
        name = _canonical(line, item)
        if name in _HERBS and not _LEAFY.isdisjoint(line.tokens.words):
            name = _HERBS[name]
        if not name:
            continue
        if place and is_choice and item.joiner != "&" and foods:
            alternatives.append(name)
        elif "citrus" in kinds(hierarchy().names.get(name, "water")) and (
            parts := _parts(line, layout)
        ):
            foods += (f"{name} {part}" for part in parts)
        else:
            foods.append(" ".join((*claims, name)) if claims and not place else name)
    return tuple(dict.fromkeys(foods)), tuple(
        each for each in dict.fromkeys(alternatives) if each not in foods
    )


def _canonical(line: Tagged, item: Item) -> str:
    tokens, tags = line.tokens, line.tags
    own = tags[item.start : item.end]
    if own.isalpha() and "M" not in own and "C" not in own and "n" not in own:
        text = "".join(tokens.parts[2 * item.start + 1 : 2 * item.end + 1])
    else:
        depth, kept = 0, []
        for at in range(item.start, item.end):
            depth += (tags[at] == "(") - (tags[at] == ")")
            if depth <= 0 and tags[at] not in "MCn,)":
                kept.append(at)
        text = _written(line, kept)
    return canonical_name(f"{text} {tokens.written(*item.shared)}" if item.shared[1] else text)


def _parts(line: Tagged, layout: Layout) -> list[str]:
    """Of "juice of 2 limes" and "1 lemon, zested and juiced"."""
    words = line.tokens.words
    around = words[slice(*layout.part)] or words[layout.end : layout.end + 5]
    return list(dict.fromkeys(_FRUIT_PARTS[word] for word in around if word in _FRUIT_PARTS))


def read_line(line: str) -> Reading:
    """A line's allergens and foods.

    >>> read_line("1 egg, beaten with almond milk").outcome("milk")
    'free'
    >>> read_line("2 tbsp tomato frobnitz").outcome("milk")
    'not recognised'
    """
    return parse_ingredient(line).reading
