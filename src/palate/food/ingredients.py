"""The one reading of an ingredient line, which the graph, allergens and shopping lists all use."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from palate.food.amounts import SPELLINGS, Amount
from palate.food.parsing.foods import claims_of, foods_of, form_of
from palate.food.parsing.layout import Layout, layout_of
from palate.food.parsing.quantities import amounts_of, stated
from palate.food.parsing.tags import Tagged, tagged
from palate.food.parsing.vocabulary import Role, grammar_words, line_vocabulary, rule_words
from palate.food.screening.lines import Reading, reading_of, reading_of_heading
from palate.food.screening.terms import doubted_words, terms_of
from palate.food.words import plain_words, tokens_of, word_lists

LONGEST_LINE = 1000
_LONGEST_HEADING = 8
_MARKUP = re.compile(r"</?(?:b|i|u|p|em|li|br|span|strong) ?/?>")
_LIST_NUMBER = re.compile(r"^\d{1,2}[.)] +(?=\d|[¼-¾])")
_UNSPACED_AMOUNT = re.compile(
    word_lists("line_grammar.toml")["patterns"]["unspaced_amount"], re.VERBOSE
)
_TITLES = frozenset(map(plain_words, grammar_words("titles")))
_NOTHING, _UNREAD = Reading(), Reading(recognised=False)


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
    reading: Reading = _NOTHING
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
    (2.0, 'can', 'chickpeas or white beans', 'drained')
    >>> parsed.foods, parsed.alternatives, str(parsed.amounts[0])
    (('chickpea',), ('white bean',), '2 lb canned')
    """
    return parts_of(line, is_screened=True)


def parts_of(line: str, *, is_screened: bool) -> Ingredient:
    """Without screening it is quicker, and no food is `recognised`."""
    text = _LIST_NUMBER.sub("", line[:LONGEST_LINE])
    if "<" in text:
        text = _MARKUP.sub(" ", text)
    if not text.isascii():
        text = _UNSPACED_AMOUNT.sub(
            lambda unit: f" {unit[0]} " if unit[0] in SPELLINGS else " ", text
        )
    found = tagged(tokens_of(text), line_vocabulary())
    is_cut = len(line) > LONGEST_LINE
    if not found.tags:
        return Ingredient(line, "heading", reading=Reading(recognised=not is_cut))
    if _is_heading(found) and not is_cut:
        return Ingredient(line, "heading", reading=reading_of_heading([*found.terms.values()]))
    layout = layout_of(found)
    doubted, reading = [], _UNREAD
    if is_screened:
        doubted = doubted_words(found, layout)
        reading = reading_of(terms_of(found, layout, doubted) + ((None,) if is_cut else ()))
    if _is_equipment(found, layout):
        return Ingredient(line, "equipment", reading=reading)
    tokens, quantities, form = found.tokens, stated(found, layout), form_of(found, layout)
    claims = claims_of(found, layout)
    foods, alternatives = foods_of(found, layout, claims)
    return Ingredient(
        line,
        "food",
        tokens.joined(layout.name),
        quantities[0].value if quantities else None,
        quantities[0].unit if quantities else None,
        amounts_of(quantities, found, layout, "" if form == "fresh" else form),
        foods,
        alternatives,
        claims,
        form,
        "".join(tokens.parts[2 * layout.end :]).strip(" ,;:-"),
        tuple(tokens.written(at, at + 1) for at in doubted),
        reading,
    )


def _is_heading(line: Tagged) -> bool:
    words, tags = line.tokens.words, line.tags
    if words[-1] != ":" and words[0] != "for":
        return words in _TITLES
    if "F" not in tags and "?" not in tags:
        return words[-1] == ":" or "n" not in tags
    body = words[:-1] if words[-1] == ":" else words
    is_plain = "n" not in tags and rule_words("headings", "ingredient_words").isdisjoint(body)
    return is_plain and len(words) <= _LONGEST_HEADING


def _is_equipment(line: Tagged, layout: Layout) -> bool:
    """As "2 pint jars" and "cherry wood chips" are, and "chicken skewers" is not."""
    if Role.EQUIPMENT not in line.terms.values():
        return False
    if any(tag in "FV?" for tag in line.tags[: layout.end]):
        last = layout.items[-1].end - 1 if layout.items else 0
        is_tool = line.tags[last] == "E" and len(layout.items) == 1
        return is_tool and line.tokens.words[last] not in grammar_words("served_in")
    return any(term is Role.EQUIPMENT for at, term in line.terms.items() if at < layout.end)


def read_line(line: str) -> Reading:
    """A line's allergens and foods.

    >>> read_line("1 egg, beaten with almond milk").outcome("milk")
    'free'
    >>> read_line("2 tbsp tomato frobnitz").outcome("milk")
    'not recognised'
    """
    return parse_ingredient(line).reading
