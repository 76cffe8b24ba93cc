"""Rebuild the list of ordinary English words that name no food.

    apt-get install wordnet-base scowl
    python scripts/english_words.py

A common word of SCOWL is listed unless WordNet knows it, or the word that it is made from, as a
food or drink in any sense, or as a plant or an animal in its commonest.
So "nutty" and "breaded" are left out too.
"""

import textwrap
from collections import defaultdict
from pathlib import Path

from palate.food.words import listed, plain_words, stems, word_lists

WORDNET, SCOWL = Path("/usr/share/wordnet"), Path("/usr/share/dict/scowl")
LEXICONS = Path(__file__).parent.parent / "src/palate/food/lexicons"
SIZES = (10, 20, 35, 40, 50)
"""SCOWL's lists, from the commonest words. Past the second, a word must be in WordNet too."""
FOOD, LIVING, PLACES = "13", {"05", "20"}, {"15", "17"}
"""WordNet's lexicographer files: noun.food, noun.animal and .plant, noun.location and .object."""


def rows(file: str) -> list[str]:
    """A file of WordNet, without its indented licence."""
    return [row for row in (WORDNET / file).read_text().splitlines() if not row.startswith(" ")]


def senses(part_of_speech: str) -> dict[str, set[str]]:
    """The lexicographer files of each single word's senses. A name has its capital."""
    found = defaultdict(set)
    for row in rows(f"data.{part_of_speech}"):
        _, file, _, count, *rest = row.split()
        for lemma in rest[: 2 * int(count, 16) : 2]:
            found[lemma.partition("(")[0]].add(file)
    return {lemma: files for lemma, files in found.items() if lemma.isalpha()}


def living_things() -> set[str]:
    """The nouns whose commonest sense is a plant or an animal."""
    files = dict(row.split()[:2] for row in rows("data.noun"))
    entries = (row.split() for row in rows("index.noun"))
    return {
        lemma
        for lemma, _, count, *rest in entries
        if lemma.isalpha() and files[rest[-int(count)]] in LIVING
    }


def common_words(sizes: tuple[int, ...]) -> set[str]:
    files = (
        SCOWL / f"{spelling}-words.{size}"
        for spelling in ("english", "american", "british")
        for size in sizes
    )
    return {word for file in files for word in file.read_text().split() if word.isalpha()}


def standard(words: set[str]) -> set[str]:
    return {plain_words(word)[0] for word in words}


def main() -> None:
    nouns = senses("noun")
    adjectives = senses("adj")
    others = {*adjectives, *senses("adv"), *senses("verb")}
    edible = standard({noun for noun, files in nouns.items() if FOOD in files} | living_things())
    irregular = {
        line.split()[0]
        for file in WORDNET.glob("*.exc")
        if file.stem != "noun"
        for line in file.read_text().splitlines()
    }
    known = standard({*nouns, *others} | irregular)
    places = {noun for noun, files in nouns.items() if noun.istitle() and files & PLACES}
    names = standard(places | {adjective for adjective in adjectives if adjective.istitle()})

    words = standard(common_words(SIZES[:2])) | names
    words |= {word for word in standard(common_words(SIZES)) if known.intersection(stems(word))}
    words = {word for word in words if len(word) > 2 and edible.isdisjoint(stems(word))}
    words -= set(listed(word_lists("line_grammar.toml")["words"]["doubtful"]))
    are_nouns = words & (standard({noun for noun in nouns if noun.islower()}) | names)
    for name, part in (("nouns", are_nouns), ("others", words - are_nouns)):
        text = textwrap.fill(" ".join(sorted(part)), 100)
        (LEXICONS / "english" / f"{name}.txt").write_text(text + "\n")
        print(f"{len(part):,} {name}")


if __name__ == "__main__":
    main()
