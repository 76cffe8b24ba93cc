"""What each phrase means to allergen screening: a food, a modifier, or one of a few roles."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from palate.food.phrases import Phrases
from palate.food.screening.hierarchy import hierarchy
from palate.food.words import NUMBER, Words, listed, plain_words, word_lists


class Role(Enum):
    """The grammatical role of a non-food phrase. See lexicons/allergen_words.toml."""

    FILLER = auto()
    AMOUNT = auto()
    EQUIPMENT = auto()
    ORDINARY = auto()
    AND = auto()
    OR = auto()
    NOT = auto()
    PURPOSE = auto()
    BREAK = auto()


@dataclass(frozen=True)
class Modifier:
    """A phrase such as "dairy-free"."""

    cancels: frozenset[str]
    spares: frozenset[str]
    """Kinds of food on which the claim cannot be trusted."""


Term = str | Modifier | Role
"""A string is the name of a food."""


@cache
def line_vocabulary() -> Phrases[Term]:
    """The phrases of ingredient lines."""
    return Phrases(_terms())


@cache
def prose_vocabulary() -> Phrases[Term]:
    """The phrases of names and instructions, where some foods are figures of speech."""
    return Phrases(_terms() | dict.fromkeys(_phrases(rules("prose")["idioms"]), Role.BREAK))


def rules(section: str) -> dict[str, str]:
    """A section of lexicons/allergen_words.toml."""
    lists: dict[str, str] = word_lists("allergen_words.toml")[section]
    return lists


@cache
def rule_words(section: str, name: str) -> frozenset[str]:
    """One list of lexicons/allergen_words.toml."""
    return frozenset(listed(rules(section)[name]))


def _phrases(text: str) -> list[Words]:
    return [plain_words(phrase) for phrase in listed(text)]


@cache
def _terms() -> dict[Words, Term]:
    """Later lists override earlier ones, so a word that can be a food is never filler."""
    shared = word_lists()
    fillers = [text for name, text in shared["dropped"].items() if name != "other_languages"]
    terms: dict[Words, Term] = {}
    for text in (*fillers, *rules("fillers").values()):
        terms |= dict.fromkeys(_phrases(text), Role.FILLER)
    terms |= dict.fromkeys(_phrases(shared["classes"]["equipment"]), Role.EQUIPMENT)
    for role, text in rules("roles").items():
        terms |= dict.fromkeys(_phrases(text), Role[role.upper()])
    terms |= dict.fromkeys(_phrases(rules("measures")["sizes"]), Role.FILLER)
    terms |= dict.fromkeys([(NUMBER,), *_phrases(rules("measures")["numbers"])], Role.AMOUNT)
    terms[(" - ",)] = Role.BREAK
    for entry in word_lists("allergen_words.toml")["modifiers"]:
        cancels, spares = (frozenset(listed(entry.get(key, ""))) for key in ("cancels", "spares"))
        terms |= dict.fromkeys(_phrases(entry["phrases"]), Modifier(cancels, spares))
    return terms | {tuple(phrase.split()): food for phrase, food in hierarchy().names.items()}
