"""Replacing a served model safely: the check before, the comparison after, and the way back."""

import logging
import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
import polars as pl

from palate.data.dataset import Dataset
from palate.data.features import screening_columns, with_screening
from palate.data.schema import EVIDENCE, MERGED
from palate.errors import PalateError
from palate.ranking.live import LiveModel
from palate.ranking.pipeline import Pipeline
from palate.ranking.query import BatchQuery
from palate.store.link import Location, chosen_store
from palate.trained import folder
from palate.trained.model import Record, TrainedModel

log = logging.getLogger(__name__)
LEAST_SHARE = 0.5
COMPARED_USERS, COMPARED_PLACES = 200, 10
_ADVICE = "The model in {} stays as it is. If this is meant, give --force."


@dataclass(frozen=True)
class Served:
    """What a new model is compared with. It is far smaller than the model that it describes."""

    path: Path
    counts: dict[str, int]
    record: Record
    lists: dict[str, set[str]]

    @classmethod
    def at(cls, path: Path, deleted: Collection[str]) -> Self | None:
        """None if the folder holds no model that opens."""
        try:
            model = TrainedModel.load(path)
        except PalateError:
            return None
        model = replace(model, users=model.users.without(deleted))
        users, likes = model.users.ids, int((model.users.histories.strengths > 0).sum())
        counts = {"likes": likes, "users": len(users), "recipes": len(model.catalogue)}
        sample = users.gather_every(max(1, len(users) // COMPARED_USERS)).to_list()
        return cls(path, counts, model.record, _lists(model, sample))

    def check_data(self, data: Dataset) -> None:
        counts = {
            "likes": int((data.strengths > 0).sum()),
            "users": len(data.user_ids),
            "recipes": len(data.recipes),
        }
        falls = [
            f"{name} from {old:,} to {counts[name]:,}"
            for name, old in self.counts.items()
            if counts[name] < LEAST_SHARE * old
        ]
        if falls:
            advice = _ADVICE.format(self.path)
            raise PalateError(f"The data look cut short: {', '.join(falls)}. {advice}")

    def check_model(self, record: Record) -> None:
        old, new = _over_popularity(self.record), _over_popularity(record)
        if old and new is not None and new < LEAST_SHARE * min(old, 1):
            raise PalateError(
                f"The new model's validation NDCG is {new:.2f}× popularity's, and the old one's "
                f"was {old:.2f}×. {_ADVICE.format(self.path)}"
            )

    def changes_in(self, model: TrainedModel) -> str:
        new = _lists(model, [user for user in self.lists if model.users.row_of(user) >= 0])
        if not new:
            return "No user of the earlier model is in this one, so their lists cannot be compared."
        kept = np.mean(
            [len(own & self.lists[user]) / max(len(own), 1) for user, own in new.items()]
        )
        before, after = (
            len(set().union(*(each[user] for user in new))) for each in (self.lists, new)
        )
        return (
            f"The top {COMPARED_PLACES} lists of {len(new):,} users keep {kept:.0%} of their "
            f"recipes, and show {after:,} different ones ({before:,} before)."
        )


def _lists(model: TrainedModel, users: list[str]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {user: set() for user in users}
    query = BatchQuery(users=users, k=COMPARED_PLACES)
    for answer in LiveModel(Pipeline(model)).recommend_all(query) if users else ():
        for user, recipe in answer.table["user_id", "recipe_id"].rows():
            found[user].add(recipe)
    return found


def _over_popularity(record: Record) -> float | None:
    own, popularity = record.validation.get(record.model), record.validation.get("popularity")
    return own / popularity if own is not None and popularity else None


def erase_from_earlier(path: Path, deleted: Collection[str]) -> None:
    """Rewrite each kept version that holds a deleted user. One that cannot be read is dropped."""
    for back, version in reversed(list(enumerate(folder.versions(path)))[1:] if deleted else []):
        try:
            if folder.read_one(path, "users.parquet", back)["user_id"].is_in(list(deleted)).any():
                model = TrainedModel.load(path, back)
                folder.rewrite(
                    path, version, replace(model, users=model.users.without(deleted)).parts()
                )
        except PalateError as error:
            log.warning("Dropping the earlier %s. %s", version, error)
            folder.rewrite(path, version, None)


def rollback(
    model: str | os.PathLike[str], database: Location | Literal[False] | None = None
) -> str:
    """Go back to a folder's last version, and give that version's name. A running service follows.

    Deleted users stay deleted, and a recipe that has changed since has the allergens of both.

    Args:
        model: A model folder.
        database: As for `palate.load`.
    """
    path = Path(model)
    folder.versions(path)  # Says what is wrong with a folder that is no model.
    store = chosen_store(path, database)
    erase_from_earlier(path, store.deleted_users() if store else ())
    current, *earlier = folder.versions(path)
    if not earlier:
        raise PalateError(f"{path} has no earlier version to go back to.")
    restored = TrainedModel.load(path, back=1)
    try:
        newer = folder.read_one(path, "recipes.parquet")
    except PalateError:  # It may be the reason for going back.
        newer = restored.catalogue.recipes
    if (doubled := _with_newer_allergens(restored, newer)) is not restored:
        folder.rewrite(path, earlier[0], doubled.parts())
    folder.rewrite(path, current, None)
    return folder.versions(path)[0]


def _with_newer_allergens(model: TrainedModel, newer: pl.DataFrame) -> TrainedModel:
    """Where a recipe has gained lines or steps, the newer one becomes its `other_version`."""
    recipes = model.catalogue.recipes.with_row_index("row")
    theirs = newer.drop_nulls("ingredients").select("recipe_id", newer=pl.struct(EVIDENCE))
    both = recipes.join(theirs, on="recipe_id", maintain_order="left")
    changed = both.filter(pl.col("newer").ne_missing(pl.struct(EVIDENCE)))
    if changed.is_empty():
        return model
    changed = changed.with_columns(
        other_version=pl.col("newer").cast(MERGED["other_version"])
    ).drop("newer")
    changed = with_screening(changed, screening_columns(changed, model.glossary))
    others = recipes.join(changed, on="row", how="anti")
    recipes = pl.concat([others, changed], how="diagonal").sort("row").drop("row")
    return replace(model, catalogue=replace(model.catalogue, recipes=recipes))
