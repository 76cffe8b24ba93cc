"""How many servings a recipe makes, and whether its nutrients are for one of them."""

import re

from palate.data.tables.lexicon import lexicon

_LONGEST = 200  # The count comes early, so reading no further bounds the work on any cell.
_OR_MORE = r"(?: \d/\d|\s*(?:-|–|to)\s*\d+)?"
_STATED = re.compile(
    rf"\bserves:? (\d+)|(?<![\d/])(?<!\d[.,])(\d+(?:\.\d\d?)?){_OR_MORE}"
    r"\s*(?:servings?|portions?|people|persons?)\b"
)
_TIN_SIZE = re.compile(r"""\b\d+(?:\.\d+)?(?:[ -]?(?:inch|cm\b|["”])| ?[x×] ?\d+)""")
_YIELD = re.compile(rf"(?<![-\d.,/])(\d+(?:[.,/]\d+)?){_OR_MORE}\s*(\w*)")
_PER_WEIGHT = re.compile(r"(per )?100 ?(g|grams|ml)\b")
_ONE_SERVING = re.compile(r"(1 ?)?(servings?|portion)?")


def servings_in(written: str) -> float | None:
    """4 from "Serves 4-6" and 12 from "12 muffins"; nothing from "1 loaf" or "9-inch pie"."""
    written = written[:_LONGEST].lower()
    if stated := _STATED.search(written):
        return float(stated[1] or stated[2]) or None
    found = _YIELD.search(_TIN_SIZE.sub("", written))
    if not found or not found[1].isdecimal() or found[2] in lexicon("words")["measures"]:
        return None
    count = float(found[1])
    return None if count <= 2 and _names_a_dish(written) else count or None


def is_per_serving(recipe_yield: str, serving_size: str) -> bool:
    """Whether nutrients are for one serving, from what a recipe says that it makes and serves."""
    size = serving_size.lower().strip()
    if _PER_WEIGHT.match(size):
        return False
    if servings_in(recipe_yield):
        return True
    # Recipe plug-ins call a whole cake "1 serving" when the yield is one cake.
    if _ONE_SERVING.fullmatch(size):
        return bool(size) and not _names_a_dish(recipe_yield.lower())
    return not (re.match(r"1 (?!/|of\b|slice|piece)", size) and _names_a_dish(size))


def _names_a_dish(written: str) -> bool:
    words = {word.removesuffix("s") for word in re.findall(r"\w+", written)}
    return not words.isdisjoint(lexicon("words")["dishes"])
