"""Why a recipe is on a list: the like that put it there, and what the two have in common."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from palate.food.words import singular
from palate.ranking.crowd import Crowd
from palate.ranking.interests import Interests
from palate.ranking.kinds import Kinds
from palate.ranking.pool import NEW, TASTE, Pool
from palate.ranking.traits import Traits
from palate.ranking.users import Users
from palate.scoring.arrays import Floats, Ints
from palate.trained.catalogue import Catalogue
from palate.trained.model import TrainedModel

MOST_TRAITS_NAMED = 3
LEAST_RESEMBLANCE = 0.22
"""The cosine of traits that a like needs to be named for a recipe that the vectors chose."""
LEAST_PERSONAL_SHARE = 0.05
"""With less of its score than this from the user's own taste, a recipe is there as popular."""
COMMON_SHARE = 0.08
"""An ingredient in more of the recipes than this is not worth naming."""
RECIPES_AT_A_TIME = 16
CACHED_RECIPES = 8192
_KINDS = {"family": "the same kind of dish ({})", "served as": "another {}"}
"""What is said of two recipes with nothing more in common."""
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Reason:
    text: str
    because: tuple[int, ...] = ()
    """The rows of the liked recipes that it names."""


@dataclass(frozen=True, eq=False)
class Explainer:
    model: TrainedModel
    traits: Traits
    kinds: Kinds
    crowd: Crowd

    @property
    def catalogue(self) -> Catalogue:
        return self.model.catalogue

    def for_users(self, users: Users, listed: Pool, interests: Interests | None) -> list[Reason]:
        """A reason for each place of the lists."""
        liked, reasons = users.histories.liked, list[Reason]()
        cuts = listed.users.searchsorted(np.arange(len(liked) + 1)).tolist()
        for user, vector in enumerate(users.vectors):
            own = liked.items[liked.span(user)]
            span = users.histories.rows.span(user)
            viewed = users.histories.rows.items[span][users.histories.opinions[span] == 0]
            for start in range(cuts[user], cuts[user + 1], RECIPES_AT_A_TIME):
                part = listed.take(slice(start, min(start + RECIPES_AT_A_TIME, cuts[user + 1])))
                reasons += self._for_places(part, vector, own, interests, viewed)
        return reasons

    def for_similar(self, recipe: int, original: int) -> Reason:
        if shared := self._in_common(recipe, original):
            return Reason(shared[0].upper() + shared[1:])
        described = self.catalogue.content.rows.sizes[[recipe, original]].all()
        return Reason("A dish of the same style" if described else "Liked by the same people")

    def _for_places(
        self, listed: Pool, vector: Floats, liked: Ints, interests: Interests | None, viewed: Ints
    ) -> Iterator[Reason]:
        """For places of one user.

        An interest's candidate is there for the nearest like of that interest. One from the
        vectors is there for the likes that add to its score, and the nearest of those is named.
        """
        model, recipes = self.model, listed.recipes
        sources = listed.sources.interests[listed.source]
        scores = np.vecdot(model.recipe_vectors[recipes], vector) + model.bias[recipes]
        personal = scores - self.crowd.explained(vector[None], recipes[None])[0]
        is_personal = (personal > LEAST_PERSONAL_SHARE * np.abs(scores)) & (len(liked) > 0)
        cosines = self.traits.cosines(recipes, liked) * self.kinds.affinities(recipes, liked)
        own = liked.tolist()
        columns = (recipes, sources, is_personal | (sources == NEW), listed.promoted)
        for place, (recipe, source, suits, promoted) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        ):
            cause = None
            if recipe in own:
                cause = recipe
            elif source >= 0:
                assert interests
                members = interests.likes.items[interests.likes.span(source)]
                cause = int(members[cosines[place, liked.searchsorted(members)].argmax()])
            elif suits:
                cause = self._cause(recipe, liked, cosines[place], by_vectors=source == TASTE)
            text = (
                self._plain(recipe, suits)
                if cause is None
                else self._naming(cause, recipe, is_new=source == NEW, is_liked=cause not in viewed)
            )
            because = () if cause is None else (cause,)
            yield Reason(f"{text}; a healthier pick" if promoted else text, because)

    def _cause(self, recipe: int, liked: Ints, cosines: Floats, *, by_vectors: bool) -> int | None:
        """Without traits to go by, it is the like that adds the most."""
        if not self.traits.described[recipe]:
            added = np.vecdot(self.model.item_terms(liked), self._projected(recipe))
            return int(liked[added.argmax()]) if added.max() > 0 else None
        near = (cosines >= LEAST_RESEMBLANCE).nonzero()[0]
        for _, like in sorted(zip(-cosines[near], liked[near].tolist(), strict=True)):
            if not by_vectors or self._item_term(like) @ self._projected(recipe) > 0:
                return int(like)
        return None

    def _naming(self, like: int, recipe: int, *, is_new: bool, is_liked: bool) -> str:
        if like == recipe:
            return "You liked it before"
        verb = "liked" if is_liked else "looked at"
        text = f"{'New, and you' if is_new else 'You'} {verb} {self.catalogue.title(like)}"
        return f"{text}; {shared}" if (shared := self._in_common(recipe, like)) else text

    def _plain(self, recipe: int, is_personal: bool) -> str:
        likes = self.catalogue.like_counts[recipe]
        if likes > 1:
            whom = " with people of your taste" if is_personal else ""
            return f"Popular{whom}: {likes:,} likes"
        if not likes and self._has_likes:
            return "New, and near your taste" if is_personal else "New"
        return "Near your taste" if is_personal else "From the collection"

    def _in_common(self, recipe: int, other: int) -> str:
        """The most telling traits of both. Words that stand together in the title stay so."""
        terms, named = self.traits.terms, self._names
        theirs = set(terms[other].tolist())
        shared = [
            named[term] for term in terms[recipe].tolist() if term in theirs and term in named
        ]
        words = {name for relation, name, _ in shared if relation == "word"}
        weak = {name for _, name, is_weak in shared if is_weak}
        phrases = _phrases(self.catalogue.title(recipe), words) if words else []
        names = [phrase for phrase in phrases if not weak.issuperset(phrase.split())]
        for relation, name, _ in shared:
            is_repeat = not words.isdisjoint(name.split()) or (relation == "dish" and names)
            if relation not in ("word", *_KINDS) and not is_repeat:
                names.append(name)
                words.update(name.split())
        if names:
            return f"in common: {', '.join(names[:MOST_TRAITS_NAMED])}"
        kinds = {relation: name for relation, name, _ in shared if relation in _KINDS}
        return next(
            (text.format(kinds[kind]) for kind, text in _KINDS.items() if kind in kinds), ""
        )

    @cached_property
    def _has_likes(self) -> bool:
        return bool(self.catalogue.like_counts.any())

    @cached_property
    def _projected(self) -> Callable[[int], Floats]:
        """From a recipe to its vector times the fold-in matrix, cached.

        Its product with a like's item term is in proportion to what that like adds to its score.
        """
        matrix, vectors = self.model.users.fold_in.matrix, self.model.recipe_vectors
        return lru_cache(CACHED_RECIPES)(lambda recipe: matrix @ vectors[recipe])

    @cached_property
    def _item_term(self) -> Callable[[int], Floats]:
        model = self.model  # A cache that held `self` would keep a replaced model in memory.
        return lru_cache(CACHED_RECIPES)(lambda like: model.item_terms(np.array([like]))[0])

    @cached_property
    def _names(self) -> dict[int, tuple[str, str, bool]]:
        """The row of the vocabulary for each trait that is worth naming."""
        traits, catalogue = self.traits, self.catalogue
        is_common = catalogue.tfidf.idf < 1 - np.log(max(COMMON_SHARE, 3 / len(catalogue)))
        terms = np.flatnonzero(~(is_common & traits.are("ingredient", "tag")[:-1]))
        return dict(zip(terms.tolist(), traits.vocabulary[terms].rows(), strict=True))


def _phrases(title: str, words: set[str]) -> list[str]:
    """The runs of these singular words in a title, as it spells them. None comes twice."""
    runs: list[list[str]] = [[]]
    unused = set(words)
    for word in _WORD.findall(title.lower()):
        if (stem := word if word in unused else singular(word)) in unused:
            unused.remove(stem)
            runs[-1].append(word)
        elif runs[-1]:
            runs.append([])
    return [" ".join(run) for run in runs if run]
