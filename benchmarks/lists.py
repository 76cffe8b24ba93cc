"""Exact top ten beside implicit's `recommend`, on the same ALS vectors.

    python benchmarks/lists.py DATA [--model MODEL]

Both leave out each user's history. For one user, both also leave out twenty given recipes.
palate's `.ids` is what implicit gives, and `.recipes` adds reasons and recipe cards. A MODEL's own
vectors are then timed in the same way, with implicit given those.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

import palate
from palate.models.building import graph_of
from palate.models.run import Fit
from palate.models.training import trained_model
from palate.ranking.live import LiveModel
from palate.ranking.pipeline import Pipeline
from palate.ranking.recommender import live_model
from palate.scoring.arrays import Vectors
from palate.trained.model import Record

SINGLE_USERS, EXCLUDED, K = 500, 20, 10
EXACT = {"health": 0, "discovery": 0}


def seconds_of(work: Callable[..., object], *arguments: object) -> tuple[float, object]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def als_model(data: palate.Dataset, penalty: float, weight: float) -> palate.Recommender:
    graph, als = graph_of(data), AlternatingLeastSquares(64, penalty, weight, random_state=0)
    likes = graph.likes
    parts = (likes.data, likes.indices.astype(np.int32), likes.indptr.astype(np.int32))
    with threadpool_limits(1, "blas"):
        als.fit(sparse.csr_matrix(parts, likes.shape), show_progress=False)
    vectors = Vectors(als.user_factors, als.item_factors, np.zeros(graph.shape[1], np.float32))
    model = trained_model(data, graph, Fit(vectors, None), Record("als", {}, 0, {}, ""))
    users = replace(model.users, vectors=vectors.users)  # Not centred, so the very same vectors.
    model = replace(model, users=users, recipe_vectors=vectors.recipes, bias=vectors.bias)
    return palate.Recommender(LiveModel(Pipeline(model)))


def compare(label: str, model: palate.Recommender) -> None:
    trained = live_model(model).trained.model
    vectors, histories = trained.vectors, trained.users.histories
    folded = (
        vectors.with_bias_folded_in() if vectors.bias.any() else (vectors.users, vectors.recipes)
    )
    peer = AlternatingLeastSquares(folded[0].shape[1])
    peer.user_factors, peer.item_factors = folded
    rows, shape = histories.rows, (len(vectors.users), len(vectors.bias))
    seen = sparse.csr_matrix(
        (np.ones(len(rows.items), np.float32), rows.items, rows.offsets), shape
    )
    everyone, fans = np.arange(shape[0]), np.flatnonzero(histories.liked.sizes)

    # implicit asks for one BLAS thread, but one user is faster with all. It gets its best.
    def best_of_threads(work: Callable[[], tuple[float, object]]) -> tuple[float, object]:
        with threadpool_limits(1, "blas"):
            alone = work()
        return min(alone, work(), key=lambda result: result[0])

    theirs, (_, expected) = best_of_threads(lambda: seconds_of(peer.recommend, everyone, seen, K))

    def batch(**dials: float) -> list[object]:
        return [answer.table for answer in model.recommend_all(**dials)]

    ours, tables = seconds_of(partial(batch, **EXACT))
    with_dials, _ = seconds_of(batch)
    found = np.concatenate([table["score"] for table in tables]).reshape(-1, K)
    same = np.isclose(found, expected, rtol=1e-4, atol=1e-6).all(axis=1)[fans].mean()
    print(
        f"{label}, all users: palate {shape[0] / ours:,.0f}/s, "
        f"implicit {shape[0] / theirs:,.0f}/s, {theirs / ours:.1f}×. "
        f"With the default dials {shape[0] / with_dials:,.0f}/s, {theirs / with_dials:.1f}×. "
        f"The same scores for {same:.2%} of the users with likes."
    )

    rng = np.random.default_rng(0)
    users, excluded = rng.choice(fans, SINGLE_USERS).tolist(), rng.choice(shape[1], EXCLUDED)
    ids, names = model.users.to_list(), [trained.catalogue.ids[row] for row in excluded]

    def each(ask: Callable[[int], object]) -> tuple[float, None]:
        ask(users[0])
        return mean(seconds_of(ask, user)[0] for user in users), None

    own_rows = {user: seen[user] for user in users}
    theirs, _ = best_of_threads(
        lambda: each(lambda u: peer.recommend(u, own_rows[u], K, filter_items=excluded))
    )
    for part in ("recipes", "ids"):
        ask = partial(model.recommend, **EXACT, exclude=names)
        ours, _ = each(lambda u, ask=ask, part=part: getattr(ask(ids[u]), part))
        print(
            f"{label}, one user's .{part}: palate {ours * 1000:.2f} ms, "
            f"implicit {theirs * 1000:.2f} ms, {theirs / ours:.1f}×."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    flags = parser.parse_args()

    data = palate.read(flags.data)
    compare("ALS at implicit's penalty", als_model(data, 0.01, 1))
    compare("ALS at a tuned penalty", als_model(data, 30, 3))
    if flags.model:
        compare(flags.model.name, palate.load(flags.model))


if __name__ == "__main__":
    main()
