"""Where the parts of a tagged line are: its label, its amount, its foods and its remarks.

The patterns match tags, which parsing/tags.py lists.
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from palate.food.amounts import FORMS
from palate.food.hierarchy import hierarchy
from palate.food.parsing.names import is_listed, is_mixture
from palate.food.parsing.tags import Tagged
from palate.food.parsing.vocabulary import grammar_words

Span = tuple[int, int]

NO_SPAN = (0, 0)

MEASURE = re.compile(r"n(?:[nuclCsa~x/+to&(),;-]*[nuclC])?")
"""An amount anywhere in a line, with all its restatements: "1 cup/120 g"."""
_OPENING_MEASURE = re.compile(
    r"[~sav;(]*(?:[dp](?=[cC]))?[nuclC]"
    r"(?:(?:[nuclCsva~x/+to&(),;f-]|(?<=[nsva)])[dpe]{1,2}(?=[cCu]))*[nuclC])?[)f,;]*"
)
_PART_OF = re.compile(r"[~pvsdFV&,]{1,8}[fw](?=(?:na?|a)[sdcf]*[F?])|[pv]*d(?:&d)?(?=n[sd]*F)")
"""The "juice of" before an amount."""
_LABEL = re.compile(r"[^n(:]*:(?=.*[FV?])")
_BRACKETS = re.compile(r"\([^()]*\)")
_CHUNK = re.compile(r"([o&,/_]*)([^o&,/]+)")
_NAME = re.compile(r"[^FV?E]*[FV?E](?:[FV?EMNcCdf_s]|[pve]+(?=[dsN_]*[FV?]))*")
"""A chunk's words, from its start to where a remark begins."""
_FOODLESS_NAME = re.compile(r"[^r;:-]*")
_STARTS_REMARK = re.compile(r"[^FV?E]*?[r;:+\-tw~nulc]")
_ATTACHMENT = re.compile(r"_*,?w[FVdaMNe?&foc~]+(?=[,;_r]|$)")
_CANNED = frozenset(word for word, form in FORMS.items() if form == "canned")
_BEFORE_BETTER = re.compile(r",d+F")
_SPECIFIC = frozenset("F?E")
_NAMED = frozenset("FV?EMNcdef")


@dataclass(slots=True)
class Item:
    """One of the foods that a line's name lists."""

    joiner: str
    """The tags between it and the item before."""
    start: int
    end: int
    has_food: bool
    shared: Span = NO_SPAN
    """The last item's words that complete this one: the "broth" of "chicken or beef broth"."""


class Layout(NamedTuple):
    label: int
    """Where a label such as "Garnish:" ends, or 0."""
    part: Span
    """The "juice" of "juice of 2 limes"."""
    measure: Span
    items: list[Item]
    name: list[int]
    """The tokens of the name."""
    end: int
    """Where the remarks start."""


def layout_of(line: Tagged) -> Layout:
    tags = line.tags
    label = found.end() if ":" in tags and (found := _LABEL.match(tags)) else 0
    start = found.end() if (found := _PART_OF.match(tags, label)) else label
    masked = _without_brackets(tags) if "(" in tags or ")" in tags else tags
    measure = _OPENING_MEASURE.match(tags, start)
    begin = measure.end() if measure else start
    items = _items(masked, begin, is_counted=measure is not None)
    if not items and measure:  # As in "2 bars", or "1 cup (2 sticks butter)".
        if items := _items(tags.replace(")", ","), begin, is_counted=True):
            masked = tags
        elif isinstance(line.terms.get(begin - 1), str):
            begin -= 1
            items = [Item("", begin, begin + 1, has_food=True)]
    if len(items) > 1:
        _share_endings(line, items)
    name, end = _name(line, masked, items) if items else ([], begin)
    return Layout(label, (label, start), (start, begin), items, name, end)


def _without_brackets(tags: str) -> str:
    """With "_" for each token in closed brackets. One that is left open starts a remark."""
    count = 1
    while count:
        tags, count = _BRACKETS.subn(lambda found: "_" * len(found[0]), tags)
    return tags.replace("(", "r").replace(")", "_")


def _items(tags: str, begin: int, *, is_counted: bool) -> list[Item]:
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
                kept.append(replace(waiting.pop(0), joiner=joiner))
            if _STARTS_REMARK.match(tags, start, stop):
                break
        item = _item(tags, joiner, start, stop, after_comma="," in joiners)
        waiting.append(item)
        if item.has_food and (not kept or joiners.strip(",") or not is_counted):
            kept, waiting = kept + waiting, []
        if tags[item.end : stop].strip("_") and _has_name(tags, item):
            break
    items = [item for item in kept or waiting if _has_name(tags, item)]
    return items if kept else items[:1]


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


def _share_endings(line: Tagged, items: list[Item]) -> None:
    """Complete each item from the next that has a food, or join the two if they are one food."""
    tokens = line.tokens
    for at in reversed(range(len(items) - 1)):
        item, following = items[at], items[at + 1]
        whole = tokens.written(item.start, following.end)
        is_description = not item.has_food and following.joiner == "," and len(items) == at + 2
        if is_description or (following.joiner == "&" and is_mixture(whole)):
            items[at : at + 2] = [Item(item.joiner, item.start, following.end, following.has_food)]
    last = items[-1]
    for item in items[:-1]:
        item.shared = _shared_ending(line, item, last)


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


def _name(line: Tagged, tags: str, items: list[Item]) -> tuple[list[int], int]:
    """The tokens of the items and their joiners, less sizes and preparation, and the next one."""
    parts, name = line.tokens.parts, list[int]()
    # Canned diced tomatoes are bought so, and "dried or crushed chillies" needs both words.
    keeps_all = not _CANNED.isdisjoint(line.tokens.words[: items[0].end])
    for item in items:
        own = [
            at
            for at in range(item.start, item.end)
            if tags[at] in _NAMED
            or (tags[at] == "p" and keeps_all)
            or (tags[at] in "ps" and parts[2 * at] == "-" and tags[at - 1] in "dNe")  # "Thick-cut".
        ]
        while len(own) > 1 and tags[own[0]] in "fc":
            del own[0]
        if name and own:
            name += (at for at in range(name[-1] + 1, item.start) if tags[at] in "o&,/")
        name += own
        keeps_all |= not item.has_food and len(items) == 2 and items[1].joiner == "o"
    end = items[-1].end
    if attached := _ATTACHMENT.match(tags, end):
        name += (at for at in range(end, attached.end()) if tags[at] != "_")
        end = attached.end()
    return name, end
