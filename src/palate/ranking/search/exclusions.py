"""Which phrases of a search name what is to be left out."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile

from palate.food.hierarchy import is_allergen
from palate.food.parsing.names import is_common_ingredient
from palate.food.restrictions import foods_named
from palate.food.words import Words
from palate.ranking.search.lexicon import (
    Meaning,
    dishes,
    is_culinary,
    is_dish,
    is_food,
)

Parts = list[tuple[Words, Meaning]]


def with_dish_split(parts: Parts) -> Parts:
    """By itself, "no peanut butter cookies" asks for cookies."""
    if [meaning.role for _, meaning in parts] == ["without", "thing"]:
        words, thing = parts[1]
        if is_food(words[:-1]) and is_dish(words[-1:]):
            return [parts[0], (words[:-1], thing), (words[-1:], thing)]
    return parts


def negated_places(parts: Parts) -> set[int]:
    """The places of what is to be left out."""
    negated: set[int] = set()
    for at, (words, (role, _)) in enumerate(parts):
        before, after = range(at - 1, -1, -1), range(at + 1, len(parts))
        if role == "without":  # With nothing after it, as in "eggs I can't eat", it looks back.
            negated.update([*_list_at(parts, after)] or _reacted_to(parts, at))
        elif role == "free":
            negated.update(_list_at(parts, before))
        elif role == "reaction":
            negated.update(_reacted_to(parts, at))
        elif role == "likewise" and (negated or any("free" in each for each, _ in parts[:at])):
            is_last_excluded = at - 1 in negated or not _has_role(parts[:at], "joiner")
            negated.update([] if is_last_excluded else _foods_at(parts, before)[:1])
        elif role == "diets" and words[-1] == "free" and _has_role(parts[:at][-1:], "joiner"):
            negated.update(_foods_at(parts, before[1:]))  # "Nut and dairy free".
    return negated


def _reacted_to(parts: Parts, at: int) -> list[int]:
    """The foods that a word such as "allergy" is said of. In doubt, it is every allergen named."""
    before, after = (
        _foods_at(parts, list(dropwhile(lambda each: parts[each][1].role == "filler", places)))
        for places in (range(at - 1, -1, -1), range(at + 1, len(parts)))
    )
    allergens = [each for each, (words, _) in enumerate(parts) if _is_allergen(words)]
    sides = [side for side in (before, after) if side and not is_dish(parts[side[0]][0])]
    with_allergens = [side for side in sides if not set(side).isdisjoint(allergens)]
    return next(iter(with_allergens or sides), allergens or before)


def _foods_at(parts: Parts, places: Sequence[int]) -> list[int]:
    return [at for at in _list_at(parts, places) if is_food(parts[at][0])]


def _list_at(parts: Parts, places: Sequence[int]) -> Iterator[int]:
    """The items of a list that starts at the first of `places`. All but the first must be foods."""
    last, joiner, is_closed = None, None, False
    has_subject = _has_role([p for at, p in enumerate(parts) if at not in places], "thing")
    for at in places:
        words, (role, _) = parts[at]
        if role == "joiner":
            if last is None and words == (",",):
                return
            joiner = words
        elif role in ("thing", "courses") and last is None:
            last, joiner = at, None
            yield at
        elif role == "thing" and joiner and (is_food(words) or _describes_next(parts, at)):
            if joiner == (",",) and _is_wanted(words, is_closed, has_subject, at < places[0]):
                return
            last, joiner, is_closed = at, None, joiner != (",",)
            yield at
        elif role == "thing" and last == at - 1 and _goes_on(parts[last][0], words):
            last = at
            yield at
        elif role == "thing" and has_subject and _is_allergen(words):
            last = at  # "Cookies no peanuts eggs milk".
            yield at
        elif role not in ("article", "likewise", "with") or (last is not None and not joiner):
            return


def _is_wanted(words: Words, is_closed: bool, has_subject: bool, is_backwards: bool) -> bool:
    """Whether a food beyond a comma ends a list of what is left out.

    It does in "no nuts, cookies", "no nuts or eggs, chicken" and "pasta, nut allergy".
    """
    if _is_allergen(words):
        return is_closed and not has_subject
    return is_closed or is_dish(words) or (is_backwards and not has_subject and words in dishes())


def _has_role(parts: Parts, role: str) -> bool:
    return any(meaning.role == role for _, meaning in parts)


def _describes_next(parts: Parts, at: int) -> bool:
    """As the "raw" of "raw tomatoes" does."""
    following = parts[at + 1][0] if at + 1 < len(parts) else ()
    return not is_culinary(parts[at][0]) and is_food(following) and not is_dish(following)


def _is_allergen(words: Words) -> bool:
    foods = () if is_dish(words) else foods_named(" ".join(words))
    return any(map(is_allergen, foods))


def _goes_on(first: Words, second: Words) -> bool:
    """Whether two phrases are one thing, as "canned soup" is and "(no) egg cake" is not."""
    return (
        not is_culinary(first)
        or second == ("flour",)
        or is_common_ingredient(" ".join(first + second))
    )
