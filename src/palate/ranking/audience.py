"""The users of a batch of lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from palate.data.places import places
from palate.data.schema import INTERACTIONS
from palate.errors import PalateError
from palate.ranking import notes
from palate.ranking.model import TrainedModel
from palate.ranking.tastes import Histories
from palate.scoring.arrays import Ints

if TYPE_CHECKING:
    from palate.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Audience:
    ids: pl.Series
    rows: Ints
    """Each user's row in the model, or -1."""
    news: Histories
    """What they have said since training."""
    remarks: list[str]

    def take(self, users: Ints) -> Self:
        ids = self.ids.gather(users)
        return type(self)(ids, self.rows[users], self.news.take(users), self.remarks)

    def parts(self, size: int) -> Iterator[Self]:
        for start in range(0, len(self.ids), size):
            yield self.take(np.arange(start, min(start + size, len(self.ids))))


def audience_of(model: TrainedModel, data: "Dataset | None") -> Audience:
    """The users of `data` or, without it, of the model."""
    if data is None:
        return audience_from(model, model.tastes.ids, INTERACTIONS.to_frame())
    rows = histories_in(data)
    return audience_from(model, data.user_ids, rows)


def histories_in(data: "Dataset") -> pl.DataFrame:
    from palate.data.dataset import dataset_for

    if dataset_for("recommend_all", data).interactions.is_empty():
        raise PalateError("The histories have no rows. They need user_id and recipe_id.")
    return data.interactions


def audience_from(model: TrainedModel, ids: pl.Series, log: pl.DataFrame) -> Audience:
    """`log` has the newer interactions of these users, and of nobody else."""
    if ids.is_empty():
        raise PalateError("This model was trained without users. Give liked recipes.")
    users, recipes = places(log["user_id"], ids), model.catalogue.rows_of(log["recipe_id"])
    known, opinions = recipes >= 0, log["opinion"].to_numpy()
    news = Histories.of(users[known], recipes[known], opinions[known], len(ids))
    remarks = notes.on_histories(log["recipe_id"], known)
    return Audience(ids, model.tastes.rows_of(ids), news, remarks)
