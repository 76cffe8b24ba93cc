"""Whether weights help: NDCG@10 when ratings are turned into simulated events.

    python benchmarks/events.py DATA [--model blend] [--idle 2]

Each training row becomes a view, and each user also views `--idle` times as many recipes at random.
Some of their likes are printed, and fewer are saved. The held-out likes stay as they are, and every
reading of the events leaves the same recipes out of a user's list.
"""

import argparse

import numpy as np
import polars as pl

import palate
from palate.data.dataset import Dataset

PAIR = ("user_id", "recipe_id")
SHARES_OF_LIKES = {"print": 0.4, "save": 0.2}
READINGS = {
    "Saves alone": {"view": "seen", "print": "seen", "save": "like"},
    "Saves and prints": {"view": "seen", "print": "like", "save": "like"},
    "Every event a like": {"view": "like", "print": "like", "save": "like"},
    "Weights": {"view": "0.2", "print": "0.6", "save": "like"},
}


def event_log(data: Dataset, idle: int, seed: int) -> pl.DataFrame:
    rng, holdout = np.random.default_rng(seed), palate.split(data, "random", seed)
    rows, ids = holdout.train.interactions, data.recipes["recipe_id"]
    likes, test = rows.filter(holdout.train.liked).select(PAIR), holdout.test
    browsed = pl.concat([rows.select("user_id").clear(), *[rows.select("user_id")] * idle])
    browsed = browsed.with_columns(recipe_id=ids.gather(rng.integers(len(ids), size=len(browsed))))
    events = {"view": pl.concat([rows.select(PAIR), browsed.join(test, on=PAIR, how="anti")])}
    for event, share in SHARES_OF_LIKES.items():
        events[event] = likes.filter(rng.random(len(likes)) < share)
    tables = [
        pairs.with_columns(event=pl.lit(event), split=pl.lit("train"))
        for event, pairs in events.items()
    ]
    return pl.concat([*tables, test.select(*PAIR, "rating", split=pl.lit("test"))], how="diagonal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="blend")
    parser.add_argument("--idle", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    data = palate.read(args.data)
    log = event_log(data, args.idle, args.seed)
    for name, events in READINGS.items():
        given = palate.read(recipes=data.recipes, interactions=log, events=events)
        table = palate.evaluate(given, args.model, k=[10], seed=args.seed).table
        print(name, table.select("model", "ndcg@10").rows(), flush=True)


if __name__ == "__main__":
    main()
