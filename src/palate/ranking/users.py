"""The first stage of a request: whom the lists are for, as vectors and histories."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from palate.data.ids import indices_of
from palate.data.schema import Opinion
from palate.errors import PalateError
from palate.ranking.query import Query
from palate.scoring.arrays import LIKE_WEIGHT, Csr, Flags, Floats, Ints
from palate.trained.model import TrainedModel
from palate.trained.users import Histories, weights_of

_OPINIONS = np.array([Opinion.SEEN, Opinion.LIKE, Opinion.DISLIKE], np.int8)
_NO_INTERACTIONS = Histories(Csr.single(np.zeros(0, int)), _OPINIONS[:0])


@dataclass(frozen=True, eq=False)
class Users:
    """A batch of users. A single request has a batch of one."""

    ids: pl.Series
    vectors: Floats
    histories: Histories
    known: Flags
    """Whether the model was trained on them."""
    personal: Flags
    """False for someone whose taste is unknown, who gets what is popular."""

    @classmethod
    def of(cls, model: TrainedModel, ids: pl.Series, rows: Ints, new: Histories) -> Self:
        """Users at these `rows` of the model, or at -1, with their interactions since training.

        A known user keeps what training learned of them. Their vector moves by the difference
        that the new interactions make to the fold-in of their history.
        """
        known = np.flatnonzero(rows >= 0)
        stored = model.users.histories.take(rows[known])
        offsets = stored.rows.offsets[known.searchsorted(np.arange(len(rows) + 1))]
        before = Histories(Csr(offsets, stored.rows.items), stored.opinions, stored.weights)
        vectors = np.zeros((len(rows), model.recipe_vectors.shape[1]), np.float32)
        vectors[known] = model.users.vectors[rows[known]]
        personal = before.liked.sizes > 0
        if not len(new.opinions):
            return cls(ids, vectors, before, rows >= 0, personal)

        after = new
        if len(known):
            after = before.then(new)
            vectors -= model.folded_in(before)
            vectors[~personal] = 0  # Training learned nothing of a user without likes.
        vectors += model.folded_in(after)
        disliking = new.rows.where(new.opinions == Opinion.DISLIKE).sizes > 0
        return cls(ids, vectors, after, rows >= 0, (after.liked.sizes > 0) | disliking)

    @classmethod
    def asking(cls, model: TrainedModel, query: Query) -> Self:
        """The one user of a query."""
        new = _NO_INTERACTIONS
        if query.seen or query.liked or query.disliked:
            seen = model.catalogue.find_known(query.seen)[0]
            liked, disliked = map(model.catalogue.find, (query.liked, query.disliked))
            named = seen, liked, disliked
            if both := set(liked) & set(disliked):
                raise PalateError(f"{model.catalogue.title(min(both))} is both liked and disliked.")
            recipes, opinions = np.concatenate(named), _OPINIONS.repeat(list(map(len, named)))
            new = Histories.of(np.zeros(len(recipes), int), recipes, opinions, 1)
        if query.weights:
            weights = np.array(list(query.weights.values()), np.float32)
            recipes = model.catalogue.find(list(query.weights))
            opinions = (weights >= LIKE_WEIGHT).astype(np.int8)
            new = Histories.of(np.zeros(len(recipes), int), recipes, opinions, 1, weights).then(new)
        row = -1 if query.afresh else model.users.row_of(query.user)
        return cls.of(model, pl.Series([query.user], dtype=pl.String), np.array([row]), new)


def encoded(
    model: TrainedModel, ids: pl.Series, interactions: pl.DataFrame, afresh: Collection[str] = ()
) -> tuple[Ints, Histories]:
    """The `rows` and `new` of `Users.of`, from a table of these users' interactions.

    Users in `afresh` count as unknown, and rows for unknown recipes are skipped.
    """
    users = indices_of(interactions["user_id"], ids)
    recipes = model.catalogue.rows_of(interactions["recipe_id"])
    known, opinions = recipes >= 0, interactions["opinion"].to_numpy()
    weights = weights_of(interactions.filter(known))
    new = Histories.of(users[known], recipes[known], opinions[known], len(ids), weights)
    return np.where(ids.is_in(list(afresh)), -1, model.users.rows_of(ids)), new
