"""Tagging: a line becomes a string with one letter for each token, which patterns can match.

    2 (14 oz) cans gluten-free beans, drained
    n ( n u ) c    M      M    F    , p

| Of amounts                          | Of names                     | Joining and ending           |
| ----------------------------------- | ---------------------------- | ---------------------------- |
| n number, a "a", ~ "about", s size  | F food, V vague food         | & "and", o "or", + "plus"    |
| u unit of weight or volume          | E equipment, M claim         | f "of", t "to", x "times"    |
| c piece, C one that may follow too  | p preparation, v its adverb  | w "with" or "in"             |
| l unit of length                    | d any other listed word      | r the start of a remark      |

N is a noun of ordinary English, e another such word, and ? is unknown. A mark is its own tag.
"""

import re
from typing import NamedTuple

from palate.food.hierarchy import kinds
from palate.food.parsing.vocabulary import (
    Meaning,
    Role,
    Term,
    grammar_words,
    meaning_of_unlisted,
    rule_words,
)
from palate.food.phrases import Phrases
from palate.food.words import Tokens, Words, listed, word_lists

_COUNTED_UNIT = re.compile(r"(?<=[na])[s-]*U")
_BEFORE_TOOL = re.compile(r"(?:[al]|^)[sd]*$")
_NUMBER_IN_NAME = re.compile(r"(?<=[uc])n(?=[FV?]|d[dFV?])")
"""As in "200 g 00 flour"."""
_PIECES_OF: dict[str, str] = word_lists("line_grammar.toml")["pieces_of"]
_TOOLS, _DISH_TOOLS = grammar_words("tools"), grammar_words("dish_tools")
_VERBS, _ADJECTIVES = grammar_words("verbs"), grammar_words("adjectives")
_RETAGGED = [
    (
        frozenset(listed(rule["words"])),
        re.compile(f"(?<={rule['after']}).(?={rule['before']})"),
        rule["tag"],
    )
    for rule in word_lists("line_grammar.toml")["in_context"]
]
_IN_DOUBT = _TOOLS.union(
    _DISH_TOOLS,
    _VERBS,
    _ADJECTIVES,
    _PIECES_OF,
    ("size", "sized", "green"),
    *(rule[0] for rule in _RETAGGED),
)
"""The words whose meaning depends on their neighbours."""
_PRODUCE = frozenset({"fruit", "vegetable"})


class Tagged(NamedTuple):
    tokens: Tokens
    tags: str
    terms: dict[int, Term | None]
    """By the token that starts each phrase, in order."""


def tagged(tokens: Tokens, vocabulary: Phrases[Meaning]) -> Tagged:
    words = tokens.words
    tags, terms = _scanned(words, vocabulary)
    if "U" in tags:
        tags, terms = _scanned(_with_plain_units(tokens, tags), vocabulary)
        tags = tags.replace("U", "F")
    if "%" in tags:
        tags = tags.replace("n%", "dd").replace("%", "d")
    line = Tagged(tokens, _NUMBER_IN_NAME.sub("d", tags), terms)
    return line if _IN_DOUBT.isdisjoint(words) else _in_context(line)


def _scanned(words: Words, vocabulary: Phrases[Meaning]) -> tuple[str, dict[int, Term | None]]:
    tags, terms = "", {}
    for start, meaning in vocabulary.scan(words):
        terms[start], own = meaning or meaning_of_unlisted(words[start])
        tags += own
    return tags, terms


def _with_plain_units(tokens: Tokens, tags: str) -> Words:
    """A unit after a number starts no food's name: "200 grams flour" is not gram flour."""
    counted = {found.end() - 1 for found in _COUNTED_UNIT.finditer(tags)}
    return tuple(
        "g" if tag == "U" and word != "t" and (at in counted or tokens.is_plural(at)) else word
        for at, (word, tag) in enumerate(zip(tokens.words, tags, strict=True))
    )


def _in_context(line: Tagged) -> Tagged:
    """The line with new tags and terms for the words that their neighbours give another meaning."""
    tokens, terms, tags = line.tokens, line.terms, list(line.tags)
    words, starts = tokens.words, [*terms, len(tags)]

    def retag(start: int, end: int, term: Term, tag: str) -> None:
        terms[start], tags[start:end] = term, tag * (end - start)

    for at, word in enumerate(words):
        if word in _PIECES_OF and _PIECES_OF[word] in _same_item(line, at):
            tags[at] = "C"
            if words[at + 1 : at + 2] == ("of",):
                tags[at + 1] = "f"
            if terms.get(at) == word:
                terms[at] = Role.FILLER
    for before, at, after in zip([-1, *starts], starts, starts[1:], strict=False):
        word, food = words[at], terms.get(before)
        if word not in _IN_DOUBT or after > at + 1:
            continue
        if tag := next(
            (
                tag
                for which, place, tag in _RETAGGED
                if word in which and place.match(line.tags, at)
            ),
            None,
        ):
            retag(at, after, Role.FILLER, tag)
        elif word == "green" and tokens.is_plural(at):
            retag(at, after, "salad green", "F")
        elif word in _ADJECTIVES and _is_kind(terms.get(_next_noun(line, after)), _PRODUCE):
            retag(at, after, Role.FILLER, "d")
        elif word in _VERBS and _is_verb(line, at):
            retag(at, after, Role.OR, "r")
        elif isinstance(food, str) and word in ("size", "sized") and tags[before] == "F":
            retag(before, at, Role.FILLER, "s")  # "Walnut-sized".
        elif isinstance(food, str) and _is_tool(line, before, at, food):
            retag(before, after, Role.EQUIPMENT, "E")
    return Tagged(tokens, "".join(tags), terms)


def _same_item(line: Tagged, at: int) -> Words:
    """The words beside one, up to the nearest mark or joiner."""
    start = end = at
    while start and line.tags[start - 1] in "FVdpvsfC":
        start -= 1
    while end + 1 < len(line.tags) and line.tags[end + 1] in "FVdpvsfCe":
        end += 1
    return line.tokens.words[start : end + 1]


def _next_noun(line: Tagged, at: int) -> int:
    return len(line.tags) - len(line.tags[at:].lstrip("d"))


def _is_verb(line: Tagged, at: int) -> bool:
    """As in "or substitute honey" and "a mix of both", but not "egg substitute" or "1 box mix"."""
    tags, words = line.tags, line.tokens.words
    if not re.search("[F?]", tags[:at]) or tags[at - 1] in "FV?N":
        return False
    if words[at] == "substitute":
        return tags[at + 1 : at + 2] not in ("", ")")
    return words[at - 1] in ("a", "to") or words[at + 1 : at + 2] == ("of",)


def _is_tool(line: Tagged, food_at: int, at: int, food: str) -> bool:
    word = line.tokens.words[at]
    if word in _TOOLS:
        return True
    if word not in _DISH_TOOLS or not _is_kind(food, rule_words("prose", "dishes")):
        return False
    is_one = _BEFORE_TOOL.search(line.tags, max(food_at - 4, 0), food_at) is not None
    return is_one and not line.tokens.is_plural(at) and food_at > 0


def _is_kind(term: Term | None, of: frozenset[str]) -> bool:
    return isinstance(term, str) and not of.isdisjoint(kinds(term))
