"""What each known phrase means: its term for allergen screening, and its tags for the parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache, lru_cache
from string import ascii_lowercase
from typing import NamedTuple

from palate.food.amounts import SPELLINGS, unit_words
from palate.food.hierarchy import hierarchy
from palate.food.phrases import Phrases
from palate.food.words import NUMBER, Words, lexicon_text, listed, plain_words, stems, word_lists


class Role(IntEnum):
    """The grammatical role of a non-food phrase. See lexicons/allergen_words.toml."""

    FILLER = auto()
    AMOUNT = auto()
    EQUIPMENT = auto()
    GRADE = auto()
    ORDINARY = auto()
    USUAL = auto()
    AND = auto()
    OR = auto()
    ALSO = auto()
    NOT = auto()
    PURPOSE = auto()
    BREAK = auto()
    ENGLISH = auto()
    """A word that only the list of ordinary English has. It may turn a claim round: "avoid"."""
    REMARKS = auto()
    """No word, but the place where a line's name ends."""


@dataclass(frozen=True, eq=False)
class Modifier:
    """A phrase such as "dairy-free"."""

    cancels: frozenset[str]
    spares: frozenset[str]
    """Kinds of food on which the claim cannot be trusted."""


Term = str | Modifier | Role
"""A string is the name of a food."""


class Meaning(NamedTuple):
    term: Term | None
    """None for a word that screening does not know."""
    tags: str
    """One for each word. parsing/tags.py lists them."""


_UNKNOWN = Meaning(None, "?")
_NOUN, _ADJECTIVE = Meaning(Role.ENGLISH, "N"), Meaning(Role.ENGLISH, "e")
_PREFIX = re.compile(r"^(?:un|pre|non|re|de|semi|over|under|multi)(?=\w{4})")
_CORRECTED_LENGTHS = range(7, 16)
"""A shorter word is too often one letter from another food."""
_TAGS = {
    **{"article": "a", "about": "~", "size": "s", "preparation": "p", "adverb": "v", "of": "f"},
    **{"times": "x", "to": "t", "plus": "+", "and": "&", "or": "o"},
    **{"attachment": "w", "remark": "r"},
}
_UNIT_TAGS = {"containers": "c", "pieces": "c", "either_side": "C", "lengths": "l"}
_MARKS = {**{mark: mark for mark in "(),;:/"}, " - ": "-", "percent": "%"}


@cache
def line_vocabulary() -> Phrases[Meaning]:
    """The phrases of ingredient lines."""
    return Phrases(_meanings())


@cache
def prose_vocabulary() -> Phrases[Meaning]:
    """The phrases of names and instructions, where some foods are figures of speech."""
    idioms = _phrases(rules("prose")["idioms"])
    return Phrases(_meanings() | {each: Meaning(Role.BREAK, "d" * len(each)) for each in idioms})


@lru_cache(maxsize=1 << 15)
def meaning_of_unlisted(word: str) -> Meaning:
    """A word outside the vocabularies is ordinary English, made from a known word, or misspelt."""
    meanings, english = _meanings(), _english()
    if word in english:
        return english[word]
    if not word.isascii() or word in grammar_words("doubtful"):
        return _UNKNOWN
    bare = _PREFIX.sub("", word)
    for stem in (*stems(word), *stems(bare)):
        known = meanings.get((stem,))
        if known and known.tags == "F" and word.endswith(("ed", "ing", "y")):  # "Brandied".
            return known
        if stem in english or (known and known.tags in "dpsEcCV"):
            return _ADJECTIVE if word.endswith(("ed", "ing", "ly", "less", "ish")) else _NOUN
    if len(word) in _CORRECTED_LENGTHS:
        near = {meanings[each] for each in zip(_one_slip_from(word)) if each in meanings}
        if len(near) == 1 and (only := near.pop()).tags == "F":
            return only
    return _UNKNOWN


def _one_slip_from(word: str) -> Iterator[str]:
    """Each text with one letter left out, added, changed or swapped, other than the first."""
    for at in range(1, len(word) + 1):
        start, rest = word[:at], word[at:]
        yield from (start + rest[1:], start + rest[1::-1] + rest[2:])
        yield from (start + letter + end for letter in ascii_lowercase for end in (rest, rest[1:]))


@cache
def _english() -> dict[str, Meaning]:
    nouns, others = (lexicon_text(f"english/{file}.txt").split() for file in ("nouns", "others"))
    nouns += rule_words("english", "nouns")
    return dict.fromkeys(nouns, _NOUN) | dict.fromkeys(others, _ADJECTIVE)


def rules(section: str) -> dict[str, str]:
    """A section of lexicons/allergen_words.toml."""
    lists: dict[str, str] = word_lists("allergen_words.toml")[section]
    return lists


@cache
def rule_words(section: str, name: str) -> frozenset[str]:
    """One list of lexicons/allergen_words.toml."""
    return frozenset(listed(rules(section)[name]))


@cache
def names_of_kinds() -> frozenset[Words]:
    """Varieties and brands. With no food beside it, one may stand for a food."""
    lists = (rules("fillers")[name] for name in ("varieties", "brands", "cultivars", "makers"))
    text = "\n".join([*lists, word_lists()["dropped"]["brands"], rules("english")["kinds"]])
    return frozenset(_phrases(text)).difference(_phrases(rules("english")["colours"]))


@cache
def grammar_words(name: str) -> frozenset[str]:
    """One list of the `words` of lexicons/line_grammar.toml."""
    return frozenset(listed(word_lists("line_grammar.toml")["words"][name]))


def _phrases(text: str) -> list[Words]:
    return [plain_words(phrase) for phrase in listed(text)]


@cache
def _meanings() -> dict[Words, Meaning]:
    """Later lists override earlier ones, so a word that can be a food is never filler."""
    tags, terms = _grammar(), _terms()
    meanings: dict[Words, Meaning] = {}
    for name, text in word_lists("line_grammar.toml")["foreign_tags"].items():
        meanings |= dict.fromkeys(_phrases(text), Meaning(None, _TAGS[name]))
    for phrase, tag in tags.items():
        term = Role.AMOUNT if tag == "n" else terms.get(phrase[-1:], Role.FILLER)
        meanings[phrase] = Meaning(terms.pop(phrase, term), tag * len(phrase))
    for phrase, term in terms.items():
        meanings[phrase] = Meaning(term, _tags_of(phrase, term, tags))
    links, names = hierarchy()
    for name, food in names.items():
        phrase = tuple(name.split())
        first, tag = tags.get(phrase[:1]), "V" if links[food].vague else "F"
        if len(phrase) == 1 and first == "c":  # "A loaf of bread".
            tag = first
        start = {"u": "U", "w": "w"}.get(first or "", tag)  # "Pound cake" and "in syrup".
        meanings[phrase] = Meaning(food, start + tag * (len(phrase) - 1))
    return meanings


def _tags_of(phrase: Words, term: Term, tags: dict[Words, str]) -> str:
    """For a phrase that the grammar does not list."""
    own = "".join(tags.get((word,), "d") for word in phrase)
    if own == "uc":  # "Pint jar".
        return own
    if isinstance(term, Modifier) or term is Role.EQUIPMENT:
        return ("E" if term is Role.EQUIPMENT else "M") * len(phrase)
    if own[0] == "w":  # "In their shells".
        return "w" + "d" * (len(phrase) - 1)
    is_step = own[0] == "p" or phrase[-1] in ("removed", "discarded", "reserved", "trimmed")
    return ("p" if is_step else "d") * len(phrase)


def _grammar() -> dict[Words, str]:
    lists = word_lists("line_grammar.toml")
    tags: dict[Words, str] = {(mark,): tag for mark, tag in _MARKS.items()}
    for name, text in lists["tags"].items():
        tags |= dict.fromkeys(_phrases(text), _TAGS[name])
    for name, tag in _UNIT_TAGS.items():
        tags |= dict.fromkeys(map(plain_words, unit_words(name)), tag)
    tags |= {words: "u" for words in map(plain_words, SPELLINGS) if len(words) == 1}
    numbers = (NUMBER, *lists["numbers"], *lists["multipliers"], *grammar_words("unstated_numbers"))
    return tags | {(word,): "n" for word in numbers}


def _terms() -> dict[Words, Term]:
    """Of all but the foods."""
    shared = word_lists()
    fillers = [text for name, text in shared["dropped"].items() if name != "other_languages"]
    terms: dict[Words, Term] = {}
    for text in (*fillers, *rules("fillers").values()):
        terms |= dict.fromkeys(_phrases(text), Role.FILLER)
    for role, text in rules("roles").items():
        terms |= dict.fromkeys(_phrases(text), Role[role.upper()])
    terms[(" - ",)] = Role.BREAK
    for entry in word_lists("allergen_words.toml")["modifiers"]:
        cancels, spares = (frozenset(listed(entry.get(key, ""))) for key in ("cancels", "spares"))
        terms |= dict.fromkeys(_phrases(entry["phrases"]), Modifier(cancels, spares))
    return terms
