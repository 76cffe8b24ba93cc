"""The numbers and units of a tagged line, as they are written and as what they come to."""

import re
from functools import lru_cache
from typing import NamedTuple

from palate.food.amounts import MEASURES, SPELLINGS, Amount, unit_words
from palate.food.parsing.layout import MEASURE, Layout, Span
from palate.food.parsing.tags import Tagged
from palate.food.words import FIGURE, NUMBER, Tokens, plain_words, tokens_of, word_lists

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
_BEFORE_RESTATEMENT = re.compile(r"[(,:;~pv&dx-]*")
_MINUS = "m"
"""In a joiner, for the word that shares its tag with "plus"."""
_LARGEST = 1e7


class Quantity(NamedTuple):
    """A number with its unit, as written."""

    value: float
    unit: str | None = None
    joiner: str = ""
    """The tags between it and the quantity before."""
    sizes_a_count: bool = False
    """Whether it is in brackets straight after a bare number."""


def quantities_in(line: Tagged, span: Span) -> tuple[Quantity, ...]:
    """Of a range, the upper end counts."""
    return _quantities(line.tokens.written(*span), line.tags[span[0] : span[1]])


@lru_cache(maxsize=1 << 13)
def _quantities(written: str, tags: str) -> tuple[Quantity, ...]:
    tokens = tokens_of(written)
    found: list[Quantity] = []
    between, is_open = "", False  # The last number is open until it gets its unit.
    for at, (word, tag) in enumerate(zip(tokens.words, tags, strict=False)):
        if tag == "n":
            for value in _values(tokens, tags, at):
                is_rest = bool(found) and between == "&a"  # "A cup and a half".
                if (is_open or is_rest) and (
                    both := _joined(found[-1].value, value, word, between)
                ):
                    found[-1] = found[-1]._replace(value=both)
                else:
                    found.append(Quantity(value, None, between, is_open and between == "("))
                between, is_open = "", found[-1].unit is None
        elif tag in "uclC":
            unit, is_first = _unit(tokens, at), not found and "n" not in tags[:at]
            if is_open:
                found[-1] = found[-1]._replace(unit=unit)
            elif ("a" in between or is_first) and not tokens.is_plural(at):  # "A pinch".
                found.append(Quantity(1.0, unit, between))
            elif tag in "cC" and found and found[0].unit is None:  # "2 (14 oz) cans".
                found[0] = found[0]._replace(unit=unit)
            between, is_open = "", False
        else:
            between += _MINUS if word in ("minus", "less") else tag
    return tuple(found)


def _joined(first: float, second: float, word: str, between: str) -> float | None:
    """The one number that two make, if they do."""
    if between in ("&", "&a") and second < 1:  # "One and a half".
        return first + second
    if between in ("t", "o", "-"):
        return second
    if word in _MULTIPLIERS and between in ("", "a"):
        return first * second
    if first < 1 and between in ("a", "fa"):  # "Half a 500 g pack".
        return first * second
    is_tens = word in _NUMBERS and not between and first >= 20 > 2 * second  # "Twenty-four".
    return first + second if is_tens else None


def _values(tokens: Tokens, tags: str, at: int) -> tuple[float, ...]:
    """One number, or none if it cannot be read. "1 - 14 oz can" has two."""
    word, written = tokens.words[at], tokens.written(at, at + 1)
    if word != NUMBER:
        value = _NUMBERS.get(word) or _MULTIPLIERS.get(word)
        return (float(value),) if value else ()
    is_small = tags.startswith("u", at + 1) and _unit(tokens, at + 1) in ("g", "ml")
    if is_small and _DOTTED_THOUSANDS.fullmatch(written):
        written = written.replace(".", "")
    ends = _ends(written)
    is_count = len(ends) == 2 and ends[0].is_integer() and 3 * ends[0] <= ends[1]
    return ends if is_count and tags.startswith(("uc", "suc", "u;c"), at + 1) else ends[-1:]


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


def _unit(tokens: Tokens, at: int) -> str:
    word = tokens.words[at]
    if word == "t":  # The two spoons differ only in case.
        return "tbsp" if tokens.written(at, at + 1) == "T" else "tsp"
    unit = _UNITS.get(word, "inch" if word == "in" else word)
    is_fluid = unit == "oz" and not {"fl", "fluid"}.isdisjoint(tokens.words[max(at - 2, 0) : at])
    return "fl oz" if is_fluid else unit


def stated(line: Tagged, layout: Layout) -> tuple[Quantity, ...]:
    """The quantities of the line's own food: those before its name, and any that follow it."""
    tags, words, (start, end) = line.tags, line.tokens.words, layout.measure
    if start < end:
        found = quantities_in(line, layout.measure)
    else:
        found = (Quantity(1.0),) if tags.startswith("a", start) else ()
    if found and found[0].unit is None and (piece := _PIECE_AFTER.match(tags, end)):
        found = (found[0]._replace(unit=words[piece.end() - 1]), *found[1:])
    later = MEASURE.search(tags, end)
    if not (later and layout.items and _is_of_the_food(tags, layout, later.start())):
        return found
    more = quantities_in(line, later.span())
    if not more or (more[0].unit not in MEASURES and (found or more[0].unit in _LENGTHS)):
        return found
    is_each = "each" in words[max(later.start() - 3, 0) : later.end() + 2]
    return (*found, more[0]._replace(joiner="x" if is_each else "~"), *more[1:])


def _is_of_the_food(tags: str, layout: Layout, at: int) -> bool:
    """Whether an amount after the name restates the first: "2 leeks, sliced (about 300 g)"."""
    if at < (end := layout.items[-1].end):
        return tags[at - 1] in "(~"
    return _BEFORE_RESTATEMENT.fullmatch(tags, end, at) is not None


def amounts_of(
    quantities: tuple[Quantity, ...], line: Tagged, layout: Layout, form: str
) -> tuple[Amount, ...]:
    """What the quantities come to, and then each restatement of that in another kind of unit."""
    last = line.tokens.words[layout.items[0].end - 1] if layout.items else ""
    return _amounts(quantities, last if last in _PARTS else "", form)


@lru_cache(maxsize=1 << 13)
def _amounts(quantities: tuple[Quantity, ...], part: str, form: str) -> tuple[Amount, ...]:
    """`part` is what a bare number counts, such as the "leaf" of "10 basil leaves"."""
    counted = _with_sums([each for each in quantities if each.unit not in _LENGTHS])
    if not counted:
        return ()
    first = counted[0]
    amounts = [_amount(first.value, first.unit or part, form)]
    for each in counted[1:]:
        if each.unit is None or each.unit not in MEASURES or "o" in each.joiner:
            continue
        amount = _amount(each.value, each.unit, form)
        if all(amount.unit != known.unit for known in amounts):
            if _is_size_of_each(first, each):
                amounts.insert(-1, amount.times(first.value))
            else:
                amounts.append(amount)
    return tuple(amounts)


def _with_sums(quantities: list[Quantity]) -> list[Quantity]:
    """With "1 cup plus 2 tbsp" and "1 lb 2 oz" each as one quantity, in the first unit."""
    found = quantities[:1]
    for each in quantities[1:]:
        last = found[-1]
        sign = -1 if _MINUS in each.joiner else 1
        is_added = (
            sign < 0
            or "+" in each.joiner
            or ((last.unit, each.unit) == ("lb", "oz") and each.joiner in ("", "&"))
        )
        one, other = MEASURES.get(last.unit or ""), MEASURES.get(each.unit or "")
        if one and other and one.base == other.base and each.joiner in ("t", "-", ""):
            is_range = not is_added and each.value * other.size > 1.2 * last.value * one.size
            if is_range:  # "500 g to 1 kg".
                found[-1] = each._replace(joiner=last.joiner)
                continue
        if not is_added:
            found.append(each)
        elif one and other and one.base == other.base:
            more = sign * each.value * other.size / one.size
            if (
                "+" in each.joiner or abs(more) < 0.99 * last.value
            ):  # "1 lb 16 oz" gives one weight twice.
                found[-1] = last._replace(value=last.value + more)
    return found


def _is_size_of_each(first: Quantity, later: Quantity) -> bool:
    """As in "2 x 400 g tins" and "4 (6 oz) fillets", but not "2 sticks (1 cup) butter"."""
    if first.unit in MEASURES:
        return False
    return first.unit in _CONTAINERS or later.joiner in ("x", "") or later.sizes_a_count


def _amount(value: float, unit: str, form: str) -> Amount:
    if unit not in MEASURES:
        return Amount(value, unit, "" if unit in ("can", "tin") else form)
    size, base, metric = MEASURES[unit]
    return Amount(value * size, base, form, metric)
