"""Why a recipe is on a list, from the terms of its score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from palate.ranking.catalogue import Catalogue
from palate.ranking.tastes import HistoryMap
from palate.scoring.arrays import Flags, Floats, Ints

MOST_LIKES_NAMED = 2
MOST_INGREDIENTS_NAMED = 3
RUNNER_UP_SHARE = 0.8
"""A second like is named if it added at least this share of what the first did."""
LEAST_PERSONAL_SHARE = 0.05
"""With less of its score than this from the user's own taste, a recipe is there as popular."""
STAPLE_SHARE = 0.08
"""An ingredient in more of the recipes than this, such as salt, explains nothing."""
REMEMBERED_RECIPES = 8192
_INGREDIENT = "ingredient:"


@dataclass(frozen=True)
class Reason:
    text: str
    because: tuple[int, ...] = ()
    """The rows of the liked recipes that it names."""


@dataclass(frozen=True, eq=False)
class Reasons:
    catalogue: Catalogue
    vectors: Floats
    bias: Floats
    history_map: HistoryMap

    def for_list(self, recipes: Ints, taste: Floats, liked: Ints, lifted: Flags) -> list[Reason]:
        """For one user, whose vector is `taste`. `lifted` flags what the dial brought in.

        A score is the average user's, plus this user's difference from it. Where that is
        large enough, the reason names the likes whose terms in the history map add the most.
        """
        clues = self.history_map.clues(self.vectors[liked], self.catalogue.like_counts[liked])
        listed = self.vectors[recipes]
        mapped = np.array([self._mapped(recipe) for recipe in recipes.tolist()])
        terms = mapped.reshape(listed.shape) @ clues.T
        terms[listed @ taste <= LEAST_PERSONAL_SHARE * self.bias[recipes].clip(0)] = 0
        best = np.argsort(-terms, kind="stable")[:, :MOST_LIKES_NAMED]
        tops = terms[np.arange(len(terms))[:, None], best]
        named = np.where(tops > np.maximum(RUNNER_UP_SHARE * tops[:, :1], 0), liked[best], -1)
        reasons = []
        for recipe, likes, healthier in zip(recipes.tolist(), named.tolist(), lifted, strict=True):
            because = tuple(like for like in likes if like >= 0)
            text = self._taste(recipe, because)
            reasons.append(Reason(f"{text}; a healthier pick" if healthier else text, because))
        return reasons

    def for_similar(self, recipe: int, original: int) -> Reason:
        if shared := self._shared(recipe, [original]):
            return Reason(f"Also has {', '.join(shared)}")
        described = self.catalogue.content.rows.sizes[[recipe, original]].all()
        return Reason("A dish of the same style" if described else "Liked by the same people")

    def _shared(self, recipe: int, others: Sequence[int]) -> list[str]:
        """The rarest ingredients that a recipe has in common with any of the others."""
        own = self._telling_terms(recipe)
        common = {term for other in others for term in own & self._telling_terms(other)}
        rarest = sorted(common, key=self._telling.__getitem__, reverse=True)
        return [term.removeprefix(_INGREDIENT) for term in rarest[:MOST_INGREDIENTS_NAMED]]

    @cached_property
    def _mapped(self) -> Callable[[int], Floats]:
        """From a recipe to its vector as the history map sees it, remembered."""
        matrix, vectors = self.history_map.matrix, self.vectors
        return lru_cache(REMEMBERED_RECIPES)(lambda recipe: matrix @ vectors[recipe])

    @cached_property
    def _telling_terms(self) -> Callable[[int], set[str]]:
        """From a recipe to its terms in `_telling`, remembered."""
        terms, telling = self.catalogue.recipes["terms"], self._telling.keys()
        return lru_cache(REMEMBERED_RECIPES)(lambda recipe: telling & terms[recipe].to_list())

    def _taste(self, recipe: int, because: tuple[int, ...]) -> str:
        if recipe in because:
            return "You liked it before"
        if because:
            shared = self._shared(recipe, because)
            titles = " and ".join(map(self.catalogue.title, because))
            return f"You liked {titles}" + (f"; also has {', '.join(shared)}" if shared else "")
        likes = self.catalogue.like_counts[recipe]
        if likes > 1:
            return f"Popular: {likes:,} likes"
        return "From the collection"

    @cached_property
    def _telling(self) -> dict[str, int]:
        """The ingredients that are not staples, each with its place in the vocabulary."""
        vocabulary = self.catalogue.vocabulary
        share = max(STAPLE_SHARE, 3 / len(self.catalogue))
        rare = vocabulary.rarities >= 1 - np.log(share)
        places = np.flatnonzero(vocabulary.terms.str.starts_with(_INGREDIENT).to_numpy() & rare)
        return dict(zip(vocabulary.terms.gather(places).to_list(), places.tolist(), strict=True))
