"""What in one recipe breaks a user's restrictions."""

from collections.abc import Iterator

from palate.food.glossary import Glossary
from palate.food.restrictions import DIETS, diet_name
from palate.food.words import Words, plain_words
from palate.ranking.eligibility import Eligibility
from palate.trained.catalogue import Conflict, Details


def conflicts_of(
    details: Details, eligibility: Eligibility, glossary: Glossary
) -> Iterator[Conflict]:
    """The filters say which restrictions are broken, so this agrees with every list."""
    (recipe,) = eligibility.catalogue.find([details.recipe_id])
    for each in eligibility.filters:
        kind, _, term = each.label.partition(" ")
        if each.passes[recipe] or kind not in ("avoid", "diet"):
            continue
        foods = each.restriction.foods if each.restriction else DIETS[diet_name(term)]
        words = each.restriction.words if each.restriction else ()
        causes = sorted(_causes(details, foods, words, glossary), key=lambda cause: not cause[1])
        source, certain = causes[0] if causes else ("its name or its method", False)
        yield Conflict(term, kind == "diet", certain, source)


def _causes(
    details: Details, foods: frozenset[str], words: Words, glossary: Glossary
) -> Iterator[tuple[str, bool]]:
    """Each text that may be the cause, and whether it certainly is."""
    for line in details.ingredients:
        reading = glossary.parse(line).reading
        if foods & reading.foods or (words and set(words) <= set(plain_words(line))):
            yield line, True
        elif foods & reading.possible_foods:
            yield line, False
    yield from ((each.source, each.certain) for each in details.allergens if each.tag in foods)
