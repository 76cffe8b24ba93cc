"""How well and how fast search answers model-labelled queries.

    python benchmarks/search.py MODEL QUERIES.csv [--show]

A query passes if four of its first five results fit its label. One that fewer than five of the
model's recipes fit is left out.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import palate
from palate.ranking.recommender import live_model

SHOWN, FITTING = 5, 4


def fitting_ids(model: palate.Recommender, label: dict[str, Any]) -> set[str]:
    """By the label's patterns alone, which know nothing of how search works."""
    catalogue = live_model(model).trained.catalogue
    name, lines = pl.col("name"), pl.col("ingredients")
    text = pl.concat_str(name, lines.list.join("\n"), separator="\n")
    tests = [name.str.contains(f"(?i){label['name'] or ''}")]
    tests += (text.str.contains(f"(?i){each}") for each in (label["has"] or "").split(" && "))
    if label["lacks"]:
        tests.append(
            ~lines.list.eval(pl.element().str.contains(f"(?i){label['lacks']}")).list.any()
        )
    if label["course"]:
        tests.append(pl.col("course").is_in(label["course"].split("|")))
    if label["most_minutes"]:
        tests.append(pl.col("minutes") <= label["most_minutes"])
    if label["least_points"]:
        tests.append(pl.lit(pl.Series(catalogue.health.points >= label["least_points"])))
    return set(catalogue.recipes.filter(*tests)["recipe_id"])


def outcomes(model: palate.Recommender, queries: Path) -> dict[str, list[tuple[str | None, bool]]]:
    """For each query that counts, the names of its first results and whether each fits."""
    found = {}
    for label in pl.read_csv(queries).iter_rows(named=True):
        if len(fitting := fitting_ids(model, label)) >= SHOWN:
            answer = model.search(label["query"], k=SHOWN)
            found[label["query"]] = [(each.name, each.recipe_id in fitting) for each in answer]
    return found


def passes(results: list[tuple[str | None, bool]]) -> bool:
    return sum(fits for _, fits in results) >= FITTING


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--show", action="store_true", help="print the queries that fail")
    arguments = parser.parse_args()
    model = palate.load(arguments.model, database=False)
    found = outcomes(model, arguments.queries)
    print(f"{sum(map(passes, found.values()))} of {len(found)} queries pass.")
    for query, results in found.items():
        if arguments.show and not passes(results):
            print(query, model.search(query).understood, results)

    seconds, user = [], next(iter(model.users), None)
    for query in found:
        start = time.perf_counter()
        list(model.search(query, user=user))
        seconds.append(time.perf_counter() - start)
    median, slow = 1000 * np.percentile(seconds, [50, 95])
    print(f"For a known user: median {median:.1f} ms, 95th percentile {slow:.1f} ms.")


if __name__ == "__main__":
    main()
