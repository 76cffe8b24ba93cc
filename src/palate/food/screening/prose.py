"""Foods that a recipe's name or instructions mention but its ingredient list does not.

Free text is less reliable than the list, so whatever is found here counts as "may contain".
"""

import re
from collections.abc import Iterator, Sequence, Set

from palate.food.glossary import Glossary
from palate.food.hierarchy import TAGS, contents, hierarchy, kinds
from palate.food.parsing.tags import Tagged, tagged
from palate.food.parsing.vocabulary import Modifier, Role, Term, prose_vocabulary, rule_words, rules
from palate.food.screening.mentions import Mention, cancelled_by, mentions
from palate.food.words import Words, listed, tokens_of

_ACCOMPANIMENT = "|".join(listed(rules("prose")["accompaniments"]))
_PURPOSE = re.compile(rf"(?is)\b((?:{_ACCOMPANIMENT})s?)\W{{1,3}}for\b.*?(?=\b(?:with|in)\b|$)")
"""There is no ham in "Raisin Sauce for Ham", but there are nuts in "Dip for Two with Nuts"."""
_ADDING_WITHIN = 5
"""How many words before a dish can show what it is there for."""
_LIKENESS = "|".join(listed(rules("prose")["comparisons"]))
_NEXT_STEP = "and|then|with|or|using|by|add|adding|stir|mix|pour|beat|whisk"
_COMPARISON = re.compile(rf"\b(?:{_LIKENESS})(?: (?!(?:{_NEXT_STEP}) )[a-z]+){{1,3}}")
_RUN = r"[^.!?\n]{1,1000}"
_SENTENCE = re.compile(rf"{_RUN}(?![^.!?\n])|{_RUN}[,;]|{_RUN} |{_RUN}")
"""A longer one is cut at a comma or else a space, which keeps the work on any text linear."""


def prose_evidence(
    name: str, instructions: str, lines: Sequence[str], accounted_for: Set[str], glossary: Glossary
) -> Iterator[tuple[str, frozenset[str]]]:
    """For each unlisted food, the name or sentence that mentions it, and what it may contain.

    Args:
        name: The recipe's name.
        instructions: Its method.
        lines: Its ingredient list.
        accounted_for: The foods in that list, and their `Reading.stand_ins`.
        glossary: What its words mean is read too.
    """
    terms = list(_tagged(_PURPOSE.sub(r"\1 ", name), glossary).terms.values())
    # "Vegan" describes the whole of "Vegan Mac and Cheese".
    claims = {term for term in terms if isinstance(term, Modifier)}
    made: set[str] = set()
    for mention in dict.fromkeys(mentions(terms)):
        food = mention.food
        if mention.explained or not kinds(food).isdisjoint(rule_words("prose", "dishes")):
            made.add(food)
        elif _is_new(mention, accounted_for):
            made |= {food} if "condiment" in kinds(food) else set()
            certain, possible = contents(food, cancelled_by(claims, food))
            # The recipe makes this food, so skip what a bought one may contain.
            yield name, (certain | possible) if hierarchy().links[food].general else certain

    first_seen: dict[tuple[Mention, bool], str] = {}
    for sentence in _SENTENCE.findall(instructions):
        words = _tagged(_COMPARISON.sub(";", sentence), glossary)
        for mention in dict.fromkeys(mentions(_without_verbs(words))):
            is_bought = _is_bought(mention.food, words, accounted_for)
            first_seen.setdefault((mention, is_bought), sentence)
        if genuine := _genuine(words, lines) | glossary.foods_in(sentence):
            yield sentence.strip(), genuine
    known = accounted_for | made
    for (mention, is_bought), sentence in first_seen.items():
        if _is_new(mention, known):
            certain, possible = contents(mention.short_for or mention.food, mention.cancelled)
            yield sentence.strip(), certain | possible if is_bought else certain


def _genuine(sentence: Tagged, lines: Sequence[str]) -> frozenset[str]:
    """What "real butter" and "a fried egg" bring in, whatever substitutes the list has."""
    words, qualifiers = sentence.tokens.words, rule_words("prose", "genuine")
    if qualifiers.isdisjoint(words):
        return frozenset()
    found = (
        food
        for at, food in sentence.terms.items()
        if isinstance(food, str)
        and at > 0
        and words[at - 1] in qualifiers
        and hierarchy().links[food].unless
        and not any(words[at - 1] in line.lower() for line in lines)
    )
    claims = [term for term in sentence.terms.values() if isinstance(term, Modifier)]
    return frozenset[str]().union(*(contents(f, cancelled_by(claims, f)).certain for f in found))


def _is_bought(food: str, sentence: Tagged, listed_foods: Set[str]) -> bool:
    """Whether a food goes in ready-made, so that it has whatever some makes of it have.

    A dish does in "crumble the cookies on top". In "flip the sandwich" the recipe makes it, and in
    "serve with ice cream" the cook chooses which.
    """
    words = sentence.tokens.words
    places = [at for at, term in sentence.terms.items() if term == food]
    if not kinds(food).isdisjoint(rule_words("prose", "own")):
        tags = contents(food).certain.intersection(TAGS)
        is_definite = all("the" in words[max(at - 2, 0) : at] for at in places)
        if is_definite and tags and tags <= listed_foods:
            return False
    if food not in rule_words("prose", "made"):
        return True
    if not rule_words("prose", "serving").isdisjoint(words[:2]):
        return False
    return any(
        not rule_words("prose", "adding").isdisjoint(words[max(at - _ADDING_WITHIN, 0) : at])
        for at in places
    )


def _is_new(mention: Mention, known: Set[str]) -> bool:
    links = hierarchy().links[mention.food]
    if mention.explained or links.vague or mention.food in known:
        return False
    if links.general:  # "The nuts" in a step refers to the listed walnuts.
        return not any(kind in known for kind in links.unless)
    # "The stock" refers to a listed vegetable stock, but "the butter" need not mean peanut butter.
    is_allergen = not kinds(mention.food).isdisjoint(TAGS)
    return is_allergen or not any(food.endswith(f" {mention.food}") for food in known)


def _tagged(text: str, glossary: Glossary) -> Tagged:
    """Without guesses, which would find fish in "fishing"."""
    if (explained := glossary.explained(text)) is not text:
        text = f"{text}; {explained}"
    found = tagged(tokens_of(text), prose_vocabulary())
    found.terms.update(dict.fromkeys(found.guessed))
    return found


def _without_verbs(sentence: Tagged) -> Iterator[Term | None]:
    words = (";", *sentence.tokens.words, ";")
    for start, term in sentence.terms.items():
        yield Role.BREAK if isinstance(term, str) and _is_verb(words, start + 1, term) else term


def _is_verb(words: Words, at: int, food: Term | None) -> bool:
    """As in "cream the sugar"."""
    before, word, after = words[at - 1 : at + 2]
    return (
        word in rule_words("prose", "verbs")
        and food == hierarchy().names[word]
        and before not in rule_words("prose", "before_nouns")
        and (
            before in rule_words("prose", "before_verbs")
            or after in rule_words("prose", "after_verbs")
        )
    )
