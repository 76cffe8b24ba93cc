"""An ingredient line for another number of servings, in its author's own words."""

import math
import re
import unicodedata
from fractions import Fraction
from itertools import combinations

from palate.food.amounts import MEASURES
from palate.food.ingredients import Ingredient, parse_ingredient

_NUMBER = re.compile(
    r"(?:(\d+)[ -]?)?(?:([¼-¾⅐-⅞])|(?<!\d)(\d{1,2})[/\u2044](\d{1,2}))|(\d+(?:[.,]\d{1,2}(?!\d))?)"
)
_RANGE = re.compile(r"\s*(?:-|–|to|or)\s*")
_FURTHER = re.compile(r"(?:\b(?:about|approx\w*\.?|roughly|from|or|plus)|[+~])\s*$", re.IGNORECASE)
_SIZE = re.compile(
    r"\s*-?\s*(?:[%°\"”/x×]|(?:inch|cm|mm|min|hour|hr|day|degree|percent|spice)|[FC]\b|in\b|"
    r"\w+\.?\)? (?:each|jar|can|tin|pack|box|bag|bottle)|[).,]|$)",
    re.IGNORECASE,
)
"""What follows a number that is no amount of the food, or is the size of one pack."""
_MOST_NUMBERS = 4
_METRIC_UNIT = re.compile(r"\s*(?:g|kg|ml|l|gram|litre|liter)s?\b", re.IGNORECASE)


def scaled_line(line: str, factor: float) -> str:
    """The line with its amounts multiplied, and its pack sizes and lengths as they were.

    It tries each choice of numbers, until the parser finds every amount scaled. If none will do,
    the line says the factor itself.

    >>> scaled_line("2 (14 oz) cans tomatoes, in 1 inch pieces", 1.5)
    '3 (14 oz) cans tomatoes, in 1 inch pieces'
    """
    parsed = parse_ingredient(line)
    if factor == 1 or not parsed.amounts:
        return line
    groups = _ranges(line)[:_MOST_NUMBERS]
    for count in range(1, len(groups) + 1):
        for chosen in combinations(groups, count):
            numbers = [number for group in chosen for number in group]
            text = _multiplied(line, numbers, factor)
            if _is_scaled(parse_ingredient(text), parsed, factor):
                fuller = _with_further_amounts(line, groups, numbers, factor)
                return fuller if _is_scaled(parse_ingredient(fuller), parsed, factor) else text
    return f"{line} (× {factor:g})"


def _ranges(line: str) -> list[list[re.Match[str]]]:
    """The line's numbers. The two ends of a range stand together."""
    groups: list[list[re.Match[str]]] = []
    for number in _NUMBER.finditer(line):
        if groups and _RANGE.fullmatch(line, groups[-1][-1].end(), number.start()):
            groups[-1].append(number)
        else:
            groups.append([number])
    return groups


def _with_further_amounts(
    line: str, groups: list[list[re.Match[str]]], chosen: list[re.Match[str]], factor: float
) -> str:
    """Also scale those that the parser passes over: "225 g (8 oz)", "2 plums (or 6 small)"."""
    is_measured, numbers = parse_ingredient(line).unit in MEASURES, list(chosen)
    for at, group in enumerate(groups):
        before, after = line[: group[0].start()].rstrip(), line[group[-1].end() :]
        goes_on = at > 0 and groups[at - 1][0] in numbers and before.endswith(("/", "lb", "lbs"))
        is_further = _FURTHER.search(before) or (is_measured and before.endswith(("(", "/")))
        if group[0] not in chosen and (goes_on or is_further) and not _SIZE.match(after):
            numbers += group
    return _multiplied(line, numbers, factor)


def _multiplied(line: str, numbers: list[re.Match[str]], factor: float) -> str:
    for number in sorted(numbers, key=lambda number: -number.start()):
        is_metric = bool(_METRIC_UNIT.match(line, number.end()))
        figure = _figure(_value(number) * factor, is_metric)
        rest = line[number.end() :]
        is_before_size = rest[:1] == " " and rest[1:2].isdigit()  # "1 3 lb chicken".
        line = line[: number.start()] + figure + " x" * is_before_size + rest
    return line


def _value(number: re.Match[str]) -> float:
    whole, glyph, above, below, decimal = number.groups()
    if decimal:
        return float(decimal.replace(",", "."))
    part = unicodedata.numeric(glyph) if glyph else int(above) / (int(below) or 1)
    return float(whole or 0) + part


def _figure(value: float, is_metric: bool) -> str:
    if is_metric or not math.isfinite(value):
        return f"{round(value, 2 if value < 10 else 0):g}"
    whole, part = divmod(Fraction(value).limit_denominator(16), 1)
    return " ".join(str(term) for term in (whole, part) if term) or f"{value:.2g}"


def _is_scaled(new: Ingredient, old: Ingredient, factor: float) -> bool:
    return len(new.amounts) == len(old.amounts) and all(
        after.unit == before.unit
        and math.isclose(after.quantity, before.quantity * factor, rel_tol=0.05)
        for after, before in zip(new.amounts, old.amounts, strict=True)
    )
