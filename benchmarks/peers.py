"""NDCG@10 at default settings, beside popularity and implicit's ALS, as a mean over splits.

python benchmarks/peers.py DATA --model blend mkcln --protocol random

ALS keeps its best settings on each split's test rows, which flatters it.
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import polars as pl
from implicit.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

import palate
from palate.data.ids import indices_of

ALS_GRID = ((8, 30, 3), (16, 30, 3), (32, 30, 2), (32, 100, 5))
"""Factors, penalty and the weight of a like."""


def als(settings: tuple[int, int, int], known: palate.Dataset, seed: int):
    cells = (known.user_rows[known.liked], known.recipe_rows[known.liked])
    shape = (len(known.user_ids), len(known.recipes))
    likes = sparse.csr_matrix((np.ones(len(cells[0]), np.float32), cells), shape)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(*settings, random_state=seed, use_gpu=False)
        model.fit(likes, show_progress=False)
    return lambda ids: (
        model.user_factors[indices_of(pl.Series(ids), known.user_ids)] @ (model.item_factors.T)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", nargs="+", default=["blend"])
    parser.add_argument("--protocol", default="random")
    parser.add_argument("--splits", type=int, default=3)
    arguments = parser.parse_args()

    data = palate.read(arguments.data)
    peers = {f"implicit {settings}": partial(als, settings) for settings in ALS_GRID}
    figures = defaultdict(list)
    for seed in range(1, arguments.splits + 1):
        comparison = palate.evaluate(
            data, arguments.model, scorers=peers, protocol=arguments.protocol, seed=seed
        )
        ndcg = dict(comparison.table["model", "ndcg@10"].rows())
        figures["tuned ALS"].append(max(ndcg.pop(name) for name in peers))
        for name, figure in ndcg.items():
            figures[name].append(figure)
    means = {name: mean(values) for name, values in figures.items()}
    for name, figure in means.items():
        ratios = (f"{figure / means[peer]:.3f}× {peer}" for peer in ("popularity", "tuned ALS"))
        print(f"{name}: {figure:.4f}", *ratios, sep=", ")


if __name__ == "__main__":
    main()
