"""Training several models on one split and measuring their lists."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from palate.data import splits
from palate.data.dataset import Dataset
from palate.data.places import places
from palate.errors import PalateError
from palate.food.health import HEALTHY_POINTS, Health
from palate.models.building import graph_of
from palate.models.configuration import settings_for
from palate.models.registry import model_named
from palate.models.run import Run, device_named
from palate.scoring import metrics
from palate.scoring.arrays import Rows
from palate.scoring.topk import Index


def evaluate(
    data: Dataset,
    models: Sequence[str] = ("blend",),
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
) -> pl.DataFrame:
    """Hold out a fifth of the rows, by time if there are dates, and rank all recipes."""
    held = splits.by_time(data, 0.2)
    protocol = "time" if held.any() else "random"
    held = held if held.any() else splits.by_user(data, 0.2, seed)
    train = data.keep(~held)
    graph = graph_of(train, seed)
    owners = places(data.interactions["user_id"], train.user_ids)
    tested = held & data.liked & (owners >= 0)
    users = np.unique(owners[tested])
    if not len(users):
        raise PalateError("There are too few ratings to hold any out.")
    relevant = Rows.from_pairs(owners[tested], data.recipe_rows[tested], graph.shape[0]).take(users)
    seen = Rows.from_pairs(graph.users, graph.recipes, graph.shape[0]).take(users)
    points = Health(graph.nutrients).points
    rows = []
    for name in dict.fromkeys([*models, "popularity"]):
        model = model_named(name)
        typed = settings_for(model, {} if name == "popularity" else settings or {})
        vectors = model.train(graph, typed, Run(seed, device_named(device))).vectors
        lists = Index.of(vectors).top(vectors.users[users], 10, seen).recipes
        found = metrics.hits(lists, relevant)
        rows.append(
            {
                "model": name,
                "protocol": protocol,
                "recall@10": metrics.recall(found, relevant.sizes).mean(),
                "ndcg@10": metrics.ndcg(found, relevant.sizes).mean(),
                "health@10": np.nan_to_num(points[lists]).mean(),
                "healthy_share@10": (points[lists] >= HEALTHY_POINTS).mean(),
            }
        )
    return pl.DataFrame(rows)
