"""How far a newcomer's likes steer their list, and what one list costs.

    python benchmarks/interests.py MODEL [--new RECIPES]

A topic is a pattern for recipe names, which serves only to measure. A simulated newcomer likes a
few random recipes of a topic, and the figure is the share of their top ten in that topic too.
"""

import argparse
import time
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl

import palate
from palate.ranking.recommender import live_model

TOPICS = (
    r"cajun|creole|gumbo|jambalaya|etouffee",
    r"\bbeef\b|steak|brisket",
    r"cupcake|muffin",
    r"mushroom|portobello|shiitake",
    r"burger|sandwich|\bwraps?\b",
    r"\blemon\b|\blime\b|\borange\b",
    r"casserole|gratin",
    r"\bbeans?\b|chickpea|garbanzo",
    r"moroccan|lebanese|turkish|persian|tagine",
    r"cand(y|ies)|toffee|truffle|brittle",
)
NEWCOMERS, TIMED_USERS = 50, 500


def steering(model: palate.Recommender, discovery: float | None) -> str:
    recipes, rng = live_model(model).trained.catalogue.recipes, np.random.default_rng(0)
    topics = [
        recipes.filter(pl.col("name").str.contains(f"(?i){pattern}"))["recipe_id"].to_list()
        for pattern in TOPICS
    ]

    def in_each(chosen: tuple[list[str], ...], likes: int) -> list[int]:
        liked = np.concatenate([rng.choice(topic, likes, replace=False) for topic in chosen])
        listed = set(model.recommend(liked=liked, discovery=discovery).ids)
        return [len(listed.intersection(topic)) for topic in chosen]

    cells = []
    for likes in (1, 3, 10):
        places = [in_each((topic,), likes) for topic in topics for _ in range(NEWCOMERS)]
        cells.append(f"{likes} likes {np.mean(places) / 10:.2f}")
    both = [min(in_each(pair, 3)) >= 2 for pair in permutations(topics, 2) for _ in range(3)]
    return f"{', '.join(cells)}; two places for each of two topics {np.mean(both):.2f}"


def new_share(model: palate.Recommender, new: palate.Dataset) -> float:
    lists = pl.concat(answer.table for answer in model.with_recipes(new).recommend_all(k=20))
    return lists["recipe_id"].is_in(new.recipes["recipe_id"].implode()).mean()


def milliseconds(model: palate.Recommender) -> float:
    """Processor time, on all threads, for one list with its reasons."""
    users = model.users.sample(TIMED_USERS + 10, with_replacement=True, seed=0).to_list()
    for user in users[:10]:
        list(model.recommend(user))
    time.sleep(1)  # BLAS's threads spin for a while after building the index.
    start = time.process_time()
    for user in users[10:]:
        list(model.recommend(user))
    return 1000 * (time.process_time() - start) / TIMED_USERS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--new", type=Path, help="recipes that the model has never seen")
    flags = parser.parse_args()

    model = palate.load(flags.model)
    print(f"One list with reasons: {milliseconds(model):.2f} ms")
    print(f"Discovery at 0: {steering(model, 0)}")
    print(f"By default: {steering(model, None)}")
    if flags.new:
        print(f"New recipes in the top 20: {new_share(model, palate.read(flags.new)):.1%}")


if __name__ == "__main__":
    main()
