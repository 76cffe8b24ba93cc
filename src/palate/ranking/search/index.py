"""Which recipes have each word in their name, their labels or their ingredients."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Self

import numpy as np
import polars as pl

from palate.food.hierarchy import hierarchy, kinds
from palate.food.phrases import Phrases
from palate.food.words import Words, listed, plain_words, word_lists
from palate.scoring.arrays import Flags, Ints
from palate.trained.catalogue import Catalogue

_WORD = re.compile(r"[^\W_]+|,")
_NO_ROWS = np.zeros(0, np.uint32)


@lru_cache(maxsize=1 << 16)
def words_in(text: str) -> Words:
    """In lower case, the singular and one spelling, without accents. Commas count as words."""
    found = _WORD.findall(re.sub("['’]", "", text.lower()).replace("&", " and "))
    return tuple(next(iter(plain_words(word)), word) if word.isalpha() else word for word in found)


@cache
def food_phrases() -> dict[Words, str]:
    """The food that each phrase names."""
    links, names = hierarchy()
    return {tuple(name.split()): food for name, food in names.items() if not links[food].vague}


@cache
def _foods() -> Phrases[str]:
    return Phrases(food_phrases())


@lru_cache(maxsize=1 << 16)
def food_terms(name: str) -> frozenset[str]:
    """What an ingredient is: "cheddar" is cheese too, but "chicken broth" is not chicken."""
    words = words_in(name)
    is_spice = words[-1:] in (("powder",), ("flake",))  # Neither garlic nor a red pepper.
    found = [] if is_spice else list(_foods().scan(words))
    head = next((food for _, food in reversed(found) if food), None)
    head = next((food for _, food in found if food and head in kinds(food)), None)  # "Feta cheese".
    wider = (kinds(head) - _not_kinds()) | {head} if head else frozenset()
    endings = (" ".join(words[at:]) for at in range(len(words)))
    return frozenset({*wider, *endings, *(words[at] for at, food in found if not food)})


@cache
def _not_kinds() -> frozenset[str]:
    return frozenset(listed(word_lists("search.toml")["words"]["not_kinds"]))


@dataclass(frozen=True, eq=False)
class Postings:
    """For each term, the rows of the recipes that have it."""

    places: dict[str, int]
    offsets: Ints
    rows: Ints
    count: int

    @classmethod
    def of(cls, texts: pl.Series, terms_of: Callable[[str], Iterable[str]]) -> Self:
        """`texts` has a list for each recipe. Each distinct text is analysed once."""
        pairs = texts.alias("text").to_frame().with_row_index("row").explode("text").drop_nulls()
        analysed = [(text, term) for text in pairs["text"].unique() for term in terms_of(text)]
        terms = pl.DataFrame(analysed, {"text": pl.String, "term": pl.String}, orient="row")
        groups = pairs.join(terms, on="text").group_by("term").agg(pl.col("row").unique())
        offsets = np.append(0, groups["row"].list.len().to_numpy().cumsum(dtype=int))
        places = dict(zip(groups["term"], range(len(groups)), strict=True))
        return cls(places, offsets, groups["row"].explode().to_numpy(), len(texts))

    def rows_of(self, term: str) -> Ints:
        at = self.places.get(term)
        return _NO_ROWS if at is None else self.rows[self.offsets[at] : self.offsets[at + 1]]

    def rows_with_all(self, terms: Words) -> Ints:
        rows = self.rows_of(terms[0])
        for term in terms[1:]:
            rows = rows[self.flags([term])[rows]]
        return rows

    def flags(self, terms: Iterable[str]) -> Flags:
        """Which recipes have any of the terms."""
        flags = np.zeros(self.count, bool)
        for term in terms:
            flags[self.rows_of(term)] = True
        return flags


@dataclass(frozen=True, eq=False)
class TextIndex:
    """Its parts are built on first use, so that only a search pays for them."""

    catalogue: Catalogue

    @cached_property
    def names(self) -> Postings:
        return Postings.of(self.catalogue.plain_names.str.split(" "), words_in)

    @cached_property
    def labels(self) -> Postings:
        labels = pl.concat_list(pl.col("tags").fill_null([]), "cuisine", "method")
        return Postings.of(self.catalogue.recipes.select(labels).to_series(), words_in)

    @cached_property
    def dishes(self) -> Postings:
        """By "dish:NAME", "family:NAME" and "course:NAME"."""
        kinds = pl.concat_list(
            pl.format(f"{kind}:{{}}", kind) for kind in ("dish", "family", "course")
        )
        return Postings.of(self.catalogue.recipes.select(kinds).to_series(), lambda term: [term])

    @cached_property
    def foods(self) -> Postings:
        return Postings.of(self.catalogue.recipes["ingredient_names"], food_terms)

    @cached_property
    def cooked(self) -> Postings:
        """The words that follow "cooked" in a line, which is where leftovers go."""
        lines = self.catalogue.recipes["ingredients"].list.join("\n")
        return Postings.of(
            lines.str.extract_all(r"(?i)\b(cooked|leftover|stale|day.old|ripe)\b[^\n]{1,30}"),
            words_in,
        )

    @cached_property
    def name_lengths(self) -> Ints:
        return self.catalogue.plain_names.str.count_matches(r"\S+").fill_null(0).to_numpy()

    @cached_property
    def bought_counts(self) -> Ints:
        """How many of each recipe's ingredients a kitchen cannot be assumed to have."""
        is_bought = ~pl.element().is_in(list(pantry_staples()))
        return self.catalogue.recipes["ingredient_names"].list.eval(is_bought).list.sum().to_numpy()

    @cached_property
    def frequencies(self) -> Counter[str]:
        """For each single word, about how many recipes have it."""
        counts: Counter[str] = Counter()
        for each in (self.names, self.labels, self.foods):
            sizes = zip(each.places, np.diff(each.offsets).tolist(), strict=True)
            counts.update({term: size for term, size in sizes if " " not in term})
        return counts

    @cached_property
    def vocabulary(self) -> list[str]:
        return sorted(self.frequencies)


@cache
def pantry_staples() -> frozenset[str]:
    return frozenset(listed(word_lists("traits.toml")["pantry"]))
