"""Where the parts of a tagged line are: its label, its amount, its foods and its remarks.

The patterns match tags, which parsing/tags.py lists. Many lines have the same tags, so what
depends on them alone is cached.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from palate.food.amounts import FORMS
from palate.food.hierarchy import hierarchy
from palate.food.parsing.names import is_listed, is_mixture
from palate.food.parsing.tags import Tagged
from palate.food.parsing.vocabulary import grammar_words

Span = tuple[int, int]
NO_SPAN = (0, 0)
CACHED_TAGS = 1 << 14

MEASURE = re.compile(r"n(?:[nuclCsa~x/+to&(),;-]*[nuclC])?")
"""An amount anywhere in a line, with all its restatements: "1 cup/120 g"."""
_OPENING_MEASURE = re.compile(
    r"""
    [~sav;(]* (?: [dp](?=[cC]) )? [nuclC]      # "About 2", "a pinch", "good handful"
    (?:
        (?: [nuclCsva~x/+to&(),;f-]
          | (?<=[nsva)]) [dpe]{1,2} (?=[cCu])  # "2 whole heads"
        )*
        [nuclC]
    )?
    [)f,;]*
    """,
    re.VERBOSE,
)
_PART_OF = re.compile(
    r"""
      [~pvsdFV&,]{1,8} [fw] (?= (?:na?|a) [sdcf]* [F?] )  # "Grated zest of", before "2 limes"
    | [pv]* d (?:&d)? (?= n [sd]* F )                     # "Juice", before "1 lemon"
    """,
    re.VERBOSE,
)
_LABEL = re.compile(r"[^n(:]*:(?=.*[FV?])")
_BRACKETS = re.compile(r"\([^()]*\)")
_CHUNK = re.compile(r"([o&,/_]*)([^o&,/]+)")
"""Joiners, and all up to the next one."""
_NAME = re.compile(r"[^FV?E]*[FV?E](?:[FV?EMNcCdf_s]|[pve]+(?=[dsN_]*[FV?]))*")
"""A chunk's words, from its start to where a remark begins."""
_FOODLESS_NAME = re.compile(r"[^r;:-]*")
_STARTS_REMARK = re.compile(r"[^FV?E]*?[r;:+\-tw~nulc]")
_ATTACHMENT = re.compile(r"_*,?w[FVdaMNe?&foc~]+(?=[,;_r]|$)")
"""The "in olive oil" of a name."""
_BEFORE_BETTER = re.compile(r",d+F")
_SPECIFIC = frozenset("F?E")
_NAMED = frozenset("FV?EMNcdef")
_CANNED = frozenset(word for word, form in FORMS.items() if form == "canned")


class Item(NamedTuple):
    """One of the foods that a line's name lists."""

    joiner: str
    """The tags between it and the item before."""
    start: int
    end: int
    has_food: bool
    shared: Span = NO_SPAN
    """The last item's words that complete this one: the "broth" of "chicken or beef broth"."""


Items = tuple[Item, ...]


class Layout(NamedTuple):
    part: Span
    """The "juice of" of "juice of 2 limes". It starts after any label, such as "Garnish:"."""
    measure: Span
    items: Items
    name: tuple[int, ...]
    """The tokens of the name."""
    end: int
    """Where the remarks start."""


def layout_of(line: Tagged) -> Layout:
    tags, part, (start, end), items = _outline(line.tags)
    if not items and end > start and isinstance(line.terms.get(end - 1), str):  # "2 bars".
        end -= 1
        items = (Item("", end, end + 1, has_food=True),)
    if not items:
        return Layout(part, (start, end), (), (), end)
    if len(items) > 1:
        items = _with_shared_endings(line, _merged(line, items))
    return Layout(part, (start, end), items, *_name(tags, items, _steps_in_name(line, items)))


@lru_cache(CACHED_TAGS)
def _outline(tags: str) -> tuple[str, Span, Span, Items]:
    """The tags with "_" for all that is in brackets, the part, the measure and the items."""
    label = found.end() if (found := _LABEL.match(tags)) else 0
    start = found.end() if (found := _PART_OF.match(tags, label)) else label
    measure = _OPENING_MEASURE.match(tags, start)
    end = measure.end() if measure else start
    masked = _without_brackets(tags)
    items = _items(masked, end, is_counted=measure is not None)
    if not items and measure:  # "1 cup (2 sticks butter)".
        masked = tags.replace(")", ",")
        items = _items(masked, end, is_counted=True)
    return masked, (label, start), (start, end), items


def _without_brackets(tags: str) -> str:
    """A bracket that is left open starts a remark."""
    count = 1
    while count:
        tags, count = _BRACKETS.subn(lambda found: "_" * len(found[0]), tags)
    return tags.replace("(", "r").replace(")", "_")


def _items(tags: str, begin: int, *, is_counted: bool) -> Items:
    """The chunks between joiners, for as long as they describe or list foods."""
    kept: list[Item] = []
    waiting: list[Item] = []  # They count only if a later "and" or "or" makes a list of them.
    for chunk in _CHUNK.finditer(tags, begin):
        joiner, (start, stop) = chunk[1].replace("_", ""), chunk.span(2)
        joiners = "".join([joiner, *(item.joiner for item in waiting)])
        if kept:
            if "&" in joiner and (more := MEASURE.match(tags, start, stop)):
                start = more.end()  # "2 eggs and 3 yolks".
            if _is_step(tags[start:stop], joiner, joiners, is_counted=is_counted):
                break
            while joiner.strip(",") and waiting and waiting[0].has_food:
                kept.append(waiting.pop(0)._replace(joiner=joiner))
            if _STARTS_REMARK.match(tags, start, stop):
                break
        item = _item(tags, joiner, start, stop, after_comma="," in joiners)
        waiting.append(item)
        if item.has_food and (not kept or joiners.strip(",") or not is_counted):
            kept, waiting = kept + waiting, []
        if tags[item.end : stop].strip("_") and _has_name(tags, item):
            break
    items = [item for item in kept or waiting if _has_name(tags, item)]
    return tuple(items if kept else items[:1])


def _is_step(chunk: str, joiner: str, joiners: str, *, is_counted: bool) -> bool:
    """Whether a chunk after a comma says what to do, as in "duck, neck and giblets removed"."""
    if "," not in joiners or ("o" in joiner and "F" in chunk):
        return False
    is_food = chunk.endswith("F") and not is_counted  # "To serve: tofu, toasted almonds".
    return chunk.endswith("p") or (joiner == "," and chunk.startswith(("p", "v")) and not is_food)


def _item(tags: str, joiner: str, start: int, stop: int, *, after_comma: bool) -> Item:
    found = _NAME.match(tags, start, stop) or _FOODLESS_NAME.match(tags, start, stop)
    own = found[0].rstrip("_") if found else ""
    # A vague word is the food only if nothing better is near: not in "pork, skin and fat scored".
    is_vague = "V" in own and not after_comma and not _BEFORE_BETTER.match(tags, stop)
    return Item(joiner, start, start + len(own), is_vague or not _SPECIFIC.isdisjoint(own))


def _has_name(tags: str, item: Item) -> bool:
    return not _NAMED.isdisjoint(tags[item.start : item.end])


def _merged(line: Tagged, items: Items) -> Items:
    """With one item for "ripe, red tomatoes", and for "macaroni and cheese"."""
    found = list(items)
    for at in reversed(range(len(found) - 1)):
        item, following = found[at : at + 2]
        is_description = not item.has_food and following.joiner == "," and len(found) == at + 2
        whole = line.tokens.written(item.start, following.end)
        if is_description or (following.joiner == "&" and is_mixture(whole)):
            found[at : at + 2] = [item._replace(end=following.end, has_food=following.has_food)]
    return tuple(found)


def _with_shared_endings(line: Tagged, items: Items) -> Items:
    *others, last = items
    return (*(item._replace(shared=_shared_ending(line, item, last)) for item in others), last)


def _shared_ending(line: Tagged, item: Item, last: Item) -> Span:
    tokens, tags = line.tokens, line.tags
    own = tuple(tokens.words[at] for at in range(item.start, item.end) if tags[at] in _NAMED)
    is_whole = item.has_food and (
        tokens.is_plural(item.end - 1) or tokens.words[last.end - 1] in grammar_words("substitutes")
    )
    if own and not is_whole:
        for start in range(last.start + 1, last.end):
            ending = tokens.words[start : last.end]
            is_repeat = own[-1] == tokens.words[start - 1]  # "Tomato or tomato paste".
            if not is_repeat and (
                " ".join(own[-1:] + ending) in hierarchy().names
                or is_listed(f"{tokens.written(item.start, item.end)} {' '.join(ending)}")
            ):
                return start, last.end
    if item.has_food:
        return NO_SPAN
    foods = [at for at in range(last.start, last.end) if tags[at] in "FV?" and at in line.terms]
    is_kind = (
        len(foods) > 1 and foods[0] == last.start and "o" in last.joiner
    )  # "Single or oat cream".
    return (foods[is_kind] if foods else last.end - 1), last.end


def _steps_in_name(line: Tagged, items: Items) -> tuple[int, ...]:
    """The words of preparation or size that the name needs.

    Those are in "canned diced tomatoes", "thick-cut bacon" and "dried or crushed chillies".
    """
    tags, (parts, words), first = line.tags, line.tokens, items[0]
    own = tags[first.start : items[-1].end]
    if "p" not in own and "s" not in own:
        return ()
    is_choice = len(items) == 2 and not first.has_food and items[1].joiner == "o"
    keeps_all = is_choice or not _CANNED.isdisjoint(words[: first.end])
    return tuple(
        at
        for at, tag in enumerate(own, first.start)
        if (tag == "p" and keeps_all) or (parts[2 * at] == "-" and tags[at - 1] in "dNe")
    )


def _is_in_name(tags: str, at: int) -> bool:
    """A comma is, between two words that are: "boneless, skinless"."""
    return tags[at] in _NAMED or (tags[at] == "," and _NAMED.issuperset(tags[at - 1 : at + 2 : 2]))


@lru_cache(CACHED_TAGS)
def _name(tags: str, items: Items, steps: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    """The tokens of the items and their joiners, less sizes and preparation, and the next one."""
    name: list[int] = []
    for item in items:
        own = [at for at in range(item.start, item.end) if _is_in_name(tags, at) or at in steps]
        while len(own) > 1 and tags[own[0]] in "fc":
            del own[0]
        if name and own:
            name += (at for at in range(name[-1] + 1, item.start) if tags[at] in "o&,/")
        name += own
    end = items[-1].end
    if attached := _ATTACHMENT.match(tags, end):
        name += (at for at in range(end, attached.end()) if tags[at] != "_")
        end = attached.end()
    return tuple(name), end
