"""Tagging: a line becomes a string with one letter for each token, which patterns can match.

    2 (14 oz) cans gluten-free beans, drained
    n ( n u ) c    M      M    F    , p

    Amounts                       Names                         Joining and ending
    n  number                     F  food                       &  "and"
    a  "a"                        V  vague food: "sauce"        o  "or"
    ~  "about"                    E  equipment                  +  "plus"
    s  size                       M  claim: "vegan"             f  "of"
    u  unit of weight or volume   p  preparation                t  "to"
    c  piece: "can"               v  its adverb                 x  "times"
    C  piece that may also        d  any other listed word      w  "with" or "in"
       follow its food            N  noun of ordinary English   r  the start of a remark
    l  unit of length             e  other ordinary English
                                  ?  unknown

A mark such as a comma is its own tag. Until `tagged` settles it, U starts a food's name and is
also a unit.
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
from palate.food.words import Tokens, Words, listed, plain_words, word_lists

_COUNTED_UNIT = re.compile(r"(?<=[na])[s-]*U")
_NUMBER_IN_NAME = re.compile(r"(?<=[ucdF])n(?=[FV?]|d[dFV?]|oF)")
"""As in "200 g 00 flour" and "1 bag frozen three cheese ravioli"."""
_BEFORE_TOOL = re.compile(r"[alr~][sd]*$")
"""What shows that one thing is meant: "an ice cream scoop", "9-inch cake pan", "into pie dish"."""
_PRODUCE = frozenset({"fruit", "vegetable"})


class _Rule(NamedTuple):
    """An `in_context` entry of lexicons/line_grammar.toml."""

    words: frozenset[str]
    place: re.Pattern[str]
    tag: str


_RULES = [
    _Rule(
        frozenset(listed(r["words"])), re.compile(f"(?<={r['after']}).(?={r['before']})"), r["tag"]
    )
    for r in word_lists("line_grammar.toml")["in_context"]
]
_PIECES_OF: dict[str, str] = word_lists("line_grammar.toml")["pieces_of"]
_PLURAL_FOODS: dict[str, str] = word_lists("line_grammar.toml")["plural_foods"]
_ACCENTED_FOODS: dict[str, str] = word_lists("line_grammar.toml")["accented_foods"]
_TOOLS, _DISH_TOOLS = grammar_words("tools"), grammar_words("dish_tools")
_VERBS, _ADJECTIVES, _USES, _SIZED = map(grammar_words, ("verbs", "adjectives", "uses", "sized"))
_AMBIGUOUS = (_TOOLS | _DISH_TOOLS | _VERBS | _ADJECTIVES | _USES | _SIZED).union(
    _PIECES_OF, _PLURAL_FOODS, *map(plain_words, _ACCENTED_FOODS), *(rule.words for rule in _RULES)
)
"""The words whose meaning depends on their neighbours."""


class Tagged(NamedTuple):
    tokens: Tokens
    tags: str
    terms: dict[int, Term | None]
    """By the token that starts each phrase, in order."""
    guessed: list[int]
    """The tokens that are only taken for a food, as "brandied" and "zuchini" are."""


def tagged(tokens: Tokens, vocabulary: Phrases[Meaning]) -> Tagged:
    words = tokens.words
    tags, terms, guessed = _scanned(words, vocabulary)
    if "U" in tags:
        tags, terms, guessed = _scanned(_with_plain_units(tokens, tags), vocabulary)
        tags = tags.replace("U", "F")
    if "%" in tags:
        tags = tags.replace("n%", "dd").replace("%", "d")
    if tags.startswith("n") and tags.count("n") > 1:
        tags = _NUMBER_IN_NAME.sub("d", tags)
    line = Tagged(tokens, tags, terms, guessed)
    return line if _AMBIGUOUS.isdisjoint(words) else _in_context(line)


def _scanned(
    words: Words, vocabulary: Phrases[Meaning]
) -> tuple[str, dict[int, Term | None], list[int]]:
    tags, terms, guessed = "", {}, []
    for start, meaning in vocabulary.scan(words):
        terms[start], own = meaning or meaning_of_unlisted(words[start])
        tags += own
        if meaning is None and own == "F":
            guessed.append(start)
    return tags, terms, guessed


def _with_plain_units(tokens: Tokens, tags: str) -> Words:
    """A unit after a number starts no food's name: "200 grams flour" is not gram flour."""
    counted = {found.end() - 1 for found in _COUNTED_UNIT.finditer(tags)}
    return tuple(
        "g" if tag == "U" and word != "t" and (at in counted or tokens.is_plural(at)) else word
        for at, (word, tag) in enumerate(zip(tokens.words, tags, strict=True))
    )


def _in_context(line: Tagged) -> Tagged:
    """The line with new tags and terms for the words that their neighbours give another meaning."""
    words, terms, tags = line.tokens.words, line.terms, list(line.tags)
    for at in [at for at, word in enumerate(words) if word in _AMBIGUOUS]:
        word = words[at]
        if word in _PIECES_OF and _PIECES_OF[word] in _same_item(line, at):
            tags[at] = "C"
            if words[at + 1 : at + 2] == ("of",):
                tags[at + 1] = "f"
            if terms.get(at) == word:
                terms[at] = Role.FILLER
        elif at in terms and (at + 1 in terms or at + 1 == len(words)):  # It is in no phrase.
            if meaning := _own_meaning(line, at):
                terms[at], tags[at] = meaning
            elif (food := _food_before(line, at)) >= 0 and (meaning := _compound(line, food, at)):
                terms[food], terms[at] = meaning.term, meaning.term
                tags[food : at + 1] = meaning.tags * (at + 1 - food)
    return line._replace(tags="".join(tags))


def _own_meaning(line: Tagged, at: int) -> Meaning | None:
    word = line.tokens.words[at]
    for rule in _RULES:
        if word in rule.words and rule.place.match(line.tags, at):
            return Meaning(Role.FILLER, rule.tag)
    if word in _PLURAL_FOODS and line.tokens.is_plural(at):
        return Meaning(_PLURAL_FOODS[word], "F")
    if food := _ACCENTED_FOODS.get(line.tokens.written(at, at + 1).lower()):
        return Meaning(food, "F")
    if word in _ADJECTIVES and _is_kind(line.terms.get(_next_noun(line, at + 1)), _PRODUCE):
        return Meaning(Role.FILLER, "d")
    if word in _USES and line.tags.startswith("F", at + 1):
        return Meaning(Role.FILLER, "d")
    return Meaning(Role.ALSO, "r") if word in _VERBS and _is_verb(line, at) else None


def _food_before(line: Tagged, at: int) -> int:
    """Where the food starts that ends at this token, or -1."""
    start = at - 1
    while start >= 0 and start not in line.terms:
        start -= 1
    return start if isinstance(line.terms.get(start), str) else -1


def _compound(line: Tagged, food: int, at: int) -> Meaning | None:
    """For a food that only describes the word after it: "walnut-sized", "an ice cream scoop"."""
    word = line.tokens.words[at]
    if word in _SIZED and (word.endswith("d") or line.tokens.parts[2 * at] == "-"):
        return Meaning(Role.FILLER, "s")
    is_tool = word in _TOOLS or (
        word in _DISH_TOOLS
        and _is_kind(line.terms[food], rule_words("prose", "dishes"))
        and _BEFORE_TOOL.search(line.tags, max(food - 4, 0), food)
        and not line.tokens.is_plural(at)
    )
    return Meaning(Role.EQUIPMENT, "E") if is_tool else None


def _same_item(line: Tagged, at: int) -> Words:
    """The words beside one, up to the nearest mark or joiner."""
    start = len(line.tags[:at].rstrip("FVdpvsfC"))
    end = len(line.tags) - len(line.tags[at + 1 :].lstrip("FVdpvsfCe"))
    return line.tokens.words[start:end]


def _next_noun(line: Tagged, at: int) -> int:
    return len(line.tags) - len(line.tags[at:].lstrip("d,"))


def _is_verb(line: Tagged, at: int) -> bool:
    """As in "or substitute honey" and "a mix of both", but not "egg substitute" or "1 box mix"."""
    tags, words = line.tags, line.tokens.words
    if not re.search("[F?]", tags[:at]) or tags[at - 1] in "FV?N":
        return False
    if words[at] == "substitute":
        return tags[at + 1 : at + 2] not in ("", ")")
    return words[at - 1] in ("a", "to") or words[at + 1 : at + 2] == ("of",)


def _is_kind(term: Term | None, of: frozenset[str]) -> bool:
    return isinstance(term, str) and not of.isdisjoint(kinds(term))
