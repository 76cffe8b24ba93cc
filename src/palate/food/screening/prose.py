"""Foods that a recipe's name or instructions mention but its ingredient list does not.

Free text is less reliable than the list, so whatever is found here counts as "may contain".
"""

import re
from collections.abc import Iterator, Set

from palate.food.screening.hierarchy import TAGS, contents, hierarchy, kinds
from palate.food.screening.measures import line_words
from palate.food.screening.mentions import Mention, cancelled_by, mentions
from palate.food.screening.vocabulary import Modifier, Role, Term, prose_vocabulary, rule_words
from palate.food.words import Words, plain_words

# There is no ham in "Raisin Sauce for Ham", but there are nuts in "Pie for Two with Nuts".
_PURPOSE = re.compile(r"\bfor\b.*?(?=\bwith\b|$)", re.IGNORECASE | re.DOTALL)
_SENTENCE = re.compile(r"[^.!?\n]+")


def prose_evidence(
    name: str, instructions: str, accounted_for: Set[str]
) -> Iterator[tuple[str, frozenset[str]]]:
    """For each unlisted food, the name or sentence that mentions it, and what it may contain.

    Args:
        name: The recipe's name.
        instructions: Its method.
        accounted_for: The foods in its ingredient list, and their `Reading.stand_ins`.
    """
    terms = [term for _, term in prose_vocabulary().scan(plain_words(_PURPOSE.sub("", name)))]
    # "Vegan" describes the whole of "Vegan Mac and Cheese".
    claims = {term for term in terms if isinstance(term, Modifier)}
    made: set[str] = set()
    for mention in dict.fromkeys(mentions(terms)):
        food = mention.food
        if mention.explained or not kinds(food).isdisjoint(rule_words("prose", "dishes")):
            made.add(food)
        elif _is_new(mention, accounted_for):
            certain, possible = contents(food, cancelled_by(claims, food))
            # The recipe makes this food, so skip what a bought one may contain.
            yield name, (certain | possible) if hierarchy().links[food].general else certain

    first_seen: dict[Mention, str] = {}
    for sentence in _SENTENCE.findall(instructions):
        for mention in mentions(_without_verbs(line_words(sentence))):
            first_seen.setdefault(mention, sentence)
    known = accounted_for | made
    for mention, sentence in first_seen.items():
        if _is_new(mention, known):
            certain, possible = contents(mention.food, mention.cancelled)
            yield sentence.strip(), certain | possible


def _is_new(mention: Mention, known: Set[str]) -> bool:
    links = hierarchy().links[mention.food]
    if mention.explained or links.vague or mention.food in known:
        return False
    if links.general:  # "The nuts" in a step refers to the listed walnuts.
        return not any(kind in known for kind in links.unless)
    # "The stock" refers to a listed vegetable stock, but "the butter" need not mean peanut butter.
    is_allergen = not kinds(mention.food).isdisjoint(TAGS)
    return is_allergen or not any(food.endswith(f" {mention.food}") for food in known)


def _without_verbs(words: Words) -> Iterator[Term | None]:
    """The terms of a sentence, without foods used as verbs, as in "cream the sugar"."""
    padded = (";", *words, ";")
    for start, term in prose_vocabulary().scan(words):
        before, word, after = padded[start : start + 3]
        is_verb = (
            word in rule_words("prose", "verbs")
            and term == hierarchy().names[word]
            and before not in rule_words("prose", "before_nouns")
            and (
                before in rule_words("prose", "before_verbs")
                or after in rule_words("prose", "after_verbs")
            )
        )
        yield Role.BREAK if is_verb else term
