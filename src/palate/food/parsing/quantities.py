"""The numbers and units of a tagged line, as they are written and as what they come to."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from palate.food.amounts import MEASURES, SPELLINGS, Amount, unit_words
from palate.food.parsing.layout import MEASURE, Layout, Span
from palate.food.parsing.tags import Tagged
from palate.food.words import FIGURE, NUMBER, plain_words, word_lists

_NUMBERS: dict[str, float] = word_lists("line_grammar.toml")["numbers"]
_MULTIPLIERS: dict[str, float] = word_lists("line_grammar.toml")["multipliers"]
_UNITS = {
    plain_words(spelling)[0]: unit for spelling, unit in SPELLINGS.items() if " " not in spelling
}
_CONTAINERS, _PARTS, _LENGTHS = map(unit_words, ("containers", "parts", "lengths"))
_FIGURE = re.compile(FIGURE)
_MIXED = re.compile(r"(?:(\d+)\D+)?(\d+) ?/ ?(\d+)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\.\d{3}")
_PIECE_AFTER = re.compile(r"[FVNdespv?]*C")
_BEFORE_RESTATEMENT = re.compile(r"[(,:;~pv&d-]*")
_LARGEST = 1e7


@dataclass(slots=True)
class Quantity:
    """A number with its unit, as written."""

    value: float
    unit: str | None
    joiner: str
    """The tags between it and the quantity before."""
    sizes_a_count: bool = False
    """Whether it is in brackets straight after a bare number."""


def quantities_in(line: Tagged, span: Span) -> list[Quantity]:
    """Of a range, the upper end counts."""
    tags, words = line.tags, line.tokens.words
    found: list[Quantity] = []
    number: Quantity | None = None  # The last one, until it gets its unit.
    between = ""
    for at in range(*span):
        tag = tags[at]
        if tag == "n":
            for value in _values(line, at):
                if number is None or not _took_in(number, value, words[at], between):
                    is_size = number is not None and between == "("
                    found.append(number := Quantity(value, None, between, is_size))
                between = ""
        elif tag in "uclC":
            unit = _unit(line, at)
            is_first = not found and "n" not in tags[span[0] : at]
            if number is None and ("a" in between or is_first) and not line.tokens.is_plural(at):
                found.append(number := Quantity(1, None, between))
            elif number is None and tag != "u" and found and found[0].unit is None:
                number = found[0]  # The cans of "2 (14 oz) cans".
            if number:
                number.unit, number, between = unit, None, ""
        else:
            between += tag
    return found


def _took_in(number: Quantity, value: float, word: str, between: str) -> bool:
    """Change a number if the next one is a part of it, and say so."""
    if between in ("&", "&a") and value < 1:  # "One and a half".
        number.value += value
    elif between in ("t", "o", "-"):
        number.value = value
    elif (word in _MULTIPLIERS and between in ("", "a")) or (
        number.value < 1 and between in ("a", "fa")  # "Half a 500 g pack".
    ):
        number.value *= value
    elif word in _NUMBERS and not between and number.value >= 20 > 2 * value:  # "Twenty-four".
        number.value += value
    else:
        return False
    return True


def _values(line: Tagged, at: int) -> tuple[float, ...]:
    """One number, or none if it cannot be read. "1 - 14 oz can" has two."""
    word, tags = line.tokens.words[at], line.tags
    if word != NUMBER:
        value = _NUMBERS.get(word) or _MULTIPLIERS.get(word)
        return (value,) if value else ()
    written = line.tokens.parts[2 * at + 1]
    if tags[at + 1 : at + 2] == "u" and _DOTTED_THOUSANDS.fullmatch(written):
        written = written.replace(".", "") if _unit(line, at + 1) in ("g", "ml") else written
    ends = _ends(written)
    is_count = len(ends) == 2 and ends[0].is_integer() and 3 * ends[0] <= ends[1]
    return ends if is_count and tags.startswith(("uc", "suc", "u;c"), at + 1) else ends[-1:]


@lru_cache(maxsize=1 << 12)
def _ends(written: str) -> tuple[float, ...]:
    """The number, or both ends of a range."""
    if typo := re.fullmatch(r"(\d+)-(\d)(\d/\d)", written):  # "1-11/2" is 1 to 1 1/2.
        written = "{}-{} {}".format(*typo.groups())
    ends = tuple(map(_value, _FIGURE.findall(written)))
    if len(ends) == 2 and ends[1] < 1 <= ends[0]:  # "1 - 1/2".
        ends = (sum(ends),)
    return ends if all(0 < end < _LARGEST for end in ends) else ()


def _value(figure: str) -> float:
    """0 for one that makes no sense."""
    if mixed := _MIXED.fullmatch(figure):
        whole, above, below = (float(part or 0) for part in mixed.groups())
        if not whole and above > 10 and 0 < above % 10 < below <= 8:  # "11/2" has lost a space.
            whole, above = divmod(above, 10)
        return (
            whole + above / below if above < below or (not whole and 0 < above < 10 * below) else 0
        )
    if _THOUSANDS.fullmatch(figure):
        return float(figure.replace(",", ""))
    decimal = figure.replace(",", ".")
    return float(decimal) if decimal.count(".") < 2 else 0


def _unit(line: Tagged, at: int) -> str:
    words = line.tokens.words
    word = words[at]
    if word == "t":  # The two spoons differ only in case.
        return "tbsp" if line.tokens.parts[2 * at + 1] == "T" else "tsp"
    unit = _UNITS.get(word, "inch" if word == "in" else word)
    return "fl oz" if unit == "oz" and {"fl", "fluid"} & {*words[max(at - 2, 0) : at]} else unit


def stated(line: Tagged, layout: Layout) -> list[Quantity]:
    """The quantities of the line's own food: those before its name, and any that follow it."""
    tags, (start, end) = line.tags, layout.measure
    found = quantities_in(line, layout.measure)
    if not found and start == end and tags.startswith("a", start):
        found = [Quantity(1, None, "")]
    if not layout.items:
        return found
    if found and found[0].unit is None and (piece := _PIECE_AFTER.match(tags, end)):
        found[0].unit = line.tokens.words[piece.end() - 1]
    if (later := MEASURE.search(tags, end)) and _is_of_the_food(tags, layout, later.start()):
        more = quantities_in(line, later.span())
        if more and (more[0].unit in MEASURES or not (found or more[0].unit in _LENGTHS)):
            is_each = "each" in line.tokens.words[max(later.start() - 3, 0) : later.end() + 2]
            more[0].joiner = "x" if is_each else "~"
            found += more
    return found


def _is_of_the_food(tags: str, layout: Layout, at: int) -> bool:
    """Whether an amount after the name restates the first: "2 leeks, sliced (about 300 g)"."""
    if at < (end := layout.items[-1].end):
        return tags[at - 1] in "(~"
    return _BEFORE_RESTATEMENT.fullmatch(tags, end, at) is not None


def amounts_of(quantities: list[Quantity], line: Tagged, layout: Layout, form: str) -> list[Amount]:
    """What the quantities come to, and then each restatement of that in another kind of unit."""
    counted = _with_sums([each for each in quantities if each.unit not in _LENGTHS])
    if not counted:
        return []
    first = counted[0]
    amounts = [_amount(first.value, first.unit or _part(line, layout), form)]
    for each in counted[1:]:
        if each.unit is None or each.unit not in MEASURES or "o" in each.joiner:
            continue
        amount = _amount(each.value, each.unit, form)
        if all(amount.unit != known.unit for known in amounts):
            if _is_size_of_each(first, each):
                amounts.insert(-1, amount.times(first.value))
            else:
                amounts.append(amount)
    return amounts


def _with_sums(quantities: list[Quantity]) -> list[Quantity]:
    """With "1 cup plus 2 tbsp" and "1 lb 2 oz" each as one quantity, in the first unit."""
    found = quantities[:1]
    for each in quantities[1:]:
        last = found[-1]
        is_added = "+" in each.joiner or (last.unit, each.unit, each.joiner) == ("lb", "oz", "")
        one, other = MEASURES.get(last.unit or ""), MEASURES.get(each.unit or "")
        if not is_added:
            found.append(each)
        elif one and other and one.base == other.base:
            more = each.value * other.size / one.size
            if each.joiner or more < 0.99 * last.value:  # "1 lb 16 oz" gives one weight twice.
                found[-1] = replace(last, value=last.value + more)
    return found


def _is_size_of_each(first: Quantity, later: Quantity) -> bool:
    """As in "2 x 400 g tins" and "4 (6 oz) fillets", but not "2 sticks (1 cup) butter"."""
    if first.unit in MEASURES:
        return False
    return first.unit in _CONTAINERS or later.joiner in ("x", "") or later.sizes_a_count


def _part(line: Tagged, layout: Layout) -> str:
    """The "leaf" of "10 basil leaves"."""
    last = line.tokens.words[layout.items[0].end - 1] if layout.items else ""
    return last if last in _PARTS else ""


def _amount(value: float, unit: str, form: str) -> Amount:
    if unit not in MEASURES:
        return Amount(value, unit, "" if unit in ("can", "tin") else form)
    size, base, metric = MEASURES[unit]
    return Amount(value * size, base, form, metric)
