"""Why a recipe is on a list, from the terms of its score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from palate.ranking.users import Users
from palate.scoring.arrays import Flags, Floats, Ints
from palate.scoring.topk import NONE
from palate.trained.catalogue import Catalogue
from palate.trained.model import TrainedModel

MOST_LIKES_NAMED = 2
MOST_INGREDIENTS_NAMED = 3
RUNNER_UP_SHARE = 0.8
"""A second like is named if it added at least this share of what the first did."""
LEAST_PERSONAL_SHARE = 0.05
"""With less of its score than this from the user's own taste, a recipe is there as popular."""
STAPLE_SHARE = 0.08
"""An ingredient in more of the recipes than this, such as salt, explains nothing."""
CACHED_RECIPES = 8192
_INGREDIENT = "ingredient:"


@dataclass(frozen=True)
class Reason:
    text: str
    because: tuple[int, ...] = ()
    """The rows of the liked recipes that it names."""


@dataclass(frozen=True, eq=False)
class Explainer:
    model: TrainedModel

    @property
    def catalogue(self) -> Catalogue:
        return self.model.catalogue

    def for_users(self, users: Users, lists: Ints, promoted: Flags) -> list[Reason]:
        """A reason for each listed recipe. `promoted` flags those that the health dial added."""
        liked, reasons = users.histories.liked, []
        for user, recipes in enumerate(lists):
            listed, own = recipes != NONE, liked.items[liked.span(user)]
            reasons += self._for_list(
                recipes[listed], users.vectors[user], own, promoted[user, listed]
            )
        return reasons

    def _for_list(self, recipes: Ints, taste: Floats, liked: Ints, promoted: Flags) -> list[Reason]:
        """For one user, whose vector is `taste`.

        A score is the average user's, plus this user's difference from it. Where that is
        large enough, the reason names the likes whose item terms in the fold-in add the most.
        """
        item_terms = self.model.users.fold_in.item_terms(
            self.model.recipe_vectors[liked], self.catalogue.like_counts[liked]
        )
        listed = self.model.recipe_vectors[recipes]
        projected = np.array([self._projected(recipe) for recipe in recipes.tolist()])
        terms = projected.reshape(listed.shape) @ item_terms.T
        terms[listed @ taste <= LEAST_PERSONAL_SHARE * self.model.bias[recipes].clip(0)] = 0
        best = np.argsort(-terms, kind="stable")[:, :MOST_LIKES_NAMED]
        tops = terms[np.arange(len(terms))[:, None], best]
        named = np.where(tops > np.maximum(RUNNER_UP_SHARE * tops[:, :1], 0), liked[best], -1)
        reasons = []
        for recipe, likes, healthier in zip(
            recipes.tolist(), named.tolist(), promoted, strict=True
        ):
            because = tuple(like for like in likes if like >= 0)
            text = self._text(recipe, because)
            reasons.append(Reason(f"{text}; a healthier pick" if healthier else text, because))
        return reasons

    def for_similar(self, recipe: int, original: int) -> Reason:
        if shared := self._shared(recipe, [original]):
            return Reason(f"Also has {', '.join(shared)}")
        described = self.catalogue.content.rows.sizes[[recipe, original]].all()
        return Reason("A dish of the same style" if described else "Liked by the same people")

    def _shared(self, recipe: int, others: Sequence[int]) -> list[str]:
        """The rarest ingredients that a recipe has in common with any of the others."""
        own = self._rare_terms_of(recipe)
        common = {term for other in others for term in own & self._rare_terms_of(other)}
        rarest = sorted(common, key=self._rare_ingredients.__getitem__, reverse=True)
        return [term.removeprefix(_INGREDIENT) for term in rarest[:MOST_INGREDIENTS_NAMED]]

    @cached_property
    def _projected(self) -> Callable[[int], Floats]:
        """From a recipe to its vector times the fold-in matrix, cached."""
        matrix, vectors = self.model.users.fold_in.matrix, self.model.recipe_vectors
        return lru_cache(CACHED_RECIPES)(lambda recipe: matrix @ vectors[recipe])

    @cached_property
    def _rare_terms_of(self) -> Callable[[int], set[str]]:
        """From a recipe to its terms in `_rare_ingredients`, cached."""
        terms, rare = self.catalogue.recipes["terms"], self._rare_ingredients.keys()
        return lru_cache(CACHED_RECIPES)(lambda recipe: rare & terms[recipe].to_list())

    def _text(self, recipe: int, because: tuple[int, ...]) -> str:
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
    def _rare_ingredients(self) -> dict[str, int]:
        """The ingredients that are not staples, each with its rank by frequency."""
        tfidf = self.catalogue.tfidf
        share = max(STAPLE_SHARE, 3 / len(self.catalogue))
        rare = tfidf.idf >= 1 - np.log(share)
        places = np.flatnonzero(tfidf.terms.str.starts_with(_INGREDIENT).to_numpy() & rare)
        return dict(zip(tfidf.terms.gather(places).to_list(), places.tolist(), strict=True))
