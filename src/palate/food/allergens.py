"""Screening a recipe for allergens, food groups and named foods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from hashlib import blake2b
from pathlib import Path

from palate.food.glossary import NO_GLOSSARY, Glossary
from palate.food.hierarchy import TAGS
from palate.food.ingredients import read_line
from palate.food.screening.lines import Reading
from palate.food.screening.prose import prose_evidence

__all__ = ["TAGS", "Reading", "Screening", "TagFinding", "read_line", "screen"]

NO_INGREDIENTS = "no ingredients"
NOT_RECOGNISED = "line not recognised"
_TAGS = frozenset(TAGS)
_LONGEST_QUOTE = 120
_RULES = (
    *("allergens.py", "amounts.py", "glossary.py", "hierarchy.py", "ingredients.py", "phrases.py"),
    *("words.py", "parsing/*.py", "screening/*.py", "lexicons/ingredient_*"),
    *("lexicons/english/*.txt", "lexicons/foods/*.txt"),
    *("lexicons/allergen_words.toml", "lexicons/amounts.toml", "lexicons/line_grammar.toml"),
)


@dataclass(frozen=True, slots=True)
class TagFinding:
    """Why a recipe has a tag."""

    tag: str
    certain: bool
    """False means "may contain"."""
    source: str
    """The line, name or sentence that caused it."""


@dataclass(frozen=True, slots=True)
class Screening:
    """A recipe's allergens and foods. Trust a food's absence only if `unreadable` is None."""

    findings: tuple[TagFinding, ...]
    """One for each tag found, from its strongest evidence, in the order of `TAGS`."""
    foods: frozenset[str]
    """Every food and tag that it certainly has, ancestors included."""
    possible_foods: frozenset[str]
    """Those that it only may have; none of them is in `foods`."""
    unreadable: str | None
    """Why screening is incomplete, if it is. Users with restrictions are then not shown it."""

    def or_else(self, other: "Screening") -> "Screening":
        """Merge in another version of the recipe, whose foods count as "may contain"."""
        findings = {each.tag: replace(each, certain=False) for each in other.findings}
        findings |= {each.tag: each for each in self.findings}
        return Screening(
            findings=tuple(findings[tag] for tag in TAGS if tag in findings),
            foods=self.foods,
            possible_foods=(self.possible_foods | other.foods | other.possible_foods) - self.foods,
            unreadable=self.unreadable or other.unreadable,
        )


def screen(
    name: str | None,
    ingredients: Sequence[str] | None,
    instructions: str | None,
    complete: bool = True,
    glossary: Glossary = NO_GLOSSARY,
) -> Screening:
    """Screen a recipe. `complete` is False if its list is known to lack some ingredients.

    >>> screen("Brownies", ["200 g sugar"], "Fold in the pecans.").findings
    (TagFinding(tag='tree_nut', certain=False, source='Fold in the pecans'),)
    """
    lines = [(line, glossary.parse(line).reading) for line in ingredients or ()]
    certain = [(line, reading.foods) for line, reading in lines]
    foods = _union(certain)
    accounted_for = foods.union(*(reading.stand_ins for _, reading in lines))
    possible = [(line, reading.possible_foods) for line, reading in lines if reading.possible_foods]
    possible += prose_evidence(
        name or "", instructions or "", ingredients or (), accounted_for, glossary
    )

    findings: dict[str, TagFinding] = {}
    for is_certain, evidence in ((True, certain), (False, possible)):
        for source, found in evidence:
            for tag in found & _TAGS:
                if tag not in findings:
                    findings[tag] = TagFinding(tag, is_certain, source)
    return Screening(
        findings=tuple(findings[tag] for tag in TAGS if tag in findings),
        foods=foods,
        possible_foods=_union(possible) - foods,
        unreadable=_why_unreadable(lines, complete),
    )


@cache
def rules_version() -> str:
    """A digest of the lexicons and the code that screening depends on."""
    food = Path(__file__).parent
    digest = blake2b(digest_size=8)
    for pattern in _RULES:
        for path in sorted(food.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _union(evidence: list[tuple[str, frozenset[str]]]) -> frozenset[str]:
    return frozenset[str]().union(*(foods for _, foods in evidence))


def _why_unreadable(lines: list[tuple[str, Reading]], complete: bool) -> str | None:
    for line, reading in lines:
        if not reading.recognised:
            quote = line if len(line) <= _LONGEST_QUOTE else f"{line[:_LONGEST_QUOTE]}..."
            return f"{NOT_RECOGNISED}: {quote}"
    if not any(reading.foods or reading.stand_ins for _, reading in lines):
        return NO_INGREDIENTS
    return None if complete else "ingredient list incomplete"
