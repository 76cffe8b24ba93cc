"""Health, variety, taste and speed of weekly plans.

    python benchmarks/plans.py MODEL [--weeks 100] [--show 10] [--seed 0]

Each row is so many weeks for four people. A household is a random user or, if the model has
none, four random liked mains. Beside a mean count of shared mains is how often it is two or less.
"""

import argparse
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np

import palate
from palate.food.words import listed, word_lists
from palate.ranking.recommender import live_model

PERISHABLES = listed(word_lists("shopping.toml")["words"]["perishables"])
KINDS = {
    "Dinners": {"meals": "dinner"},
    "Vegetarian dinners": {"meals": "dinner", "diet": "vegetarian"},
    "Three meals": {},
}


def mains(plan: palate.Plan) -> set[str]:
    return {dish.recipe_id for dish in plan.dishes if not dish.side and dish.meal != "breakfast"}


def figures(plans: list[palate.Plan], reseeded: list[palate.Plan]) -> dict[str, str]:
    met = np.array([sum(goal.status == "met" for goal in plan.goals) for plan in plans])
    households = np.array([len(mains(a) & mains(b)) for a, b in combinations(plans, 2)])
    seeds = np.array([len(mains(a) & mains(b)) for a, b in zip(plans, reseeded, strict=True)])
    cooked = [
        d for p in plans for d in p.dishes if d.batch and not d.side and d.meal != "breakfast"
    ]
    perishables = Counter(
        len(each.recipe_ids) > 1
        for plan in plans
        for each in plan.shopping
        if each.name in PERISHABLES and each.aisle != "Staples"
    )
    return {
        "Ranges met": f"{met.mean():.1f}",
        "Five or more": f"{np.mean(met >= 5):.0%}",
        "Days within 10%": f"{np.mean([bool(d.on_target) for p in plans for d in p.days]):.0%}",
        "Shared by two households": f"{households.mean():.1f} ({np.mean(households <= 2):.0%})",
        "By two seeds": f"{seeds.mean():.1f} ({np.mean(seeds <= 2):.0%})",
        "Named for a like": f"{np.mean([dish.because is not None for dish in cooked]):.0%}",
        "Perishables used once": f"{perishables[False] / len(plans):.1f}",
    }


def show(plan: palate.Plan) -> None:
    print(*plan.unmet)
    for day in plan.days:
        dishes = (dish for dish in plan.dishes if dish.day == day.day)
        print(" ", *(f"{'+' if d.side else '|'} {d.name} ×{d.batch:g}" for d in dishes))
    print(" ", "; ".join(f"{each.name} {' + '.join(each.amounts)}" for each in plan.shopping))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--weeks", type=int, default=100)
    parser.add_argument("--show", type=int, default=0, help="print this many of each row's plans")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    model, rng = palate.load(arguments.model, database=False), np.random.default_rng(arguments.seed)
    if len(model.users) >= arguments.weeks:
        users = rng.choice(model.users.to_list(), arguments.weeks, replace=False)
        households = [{"user": str(user)} for user in users]
    else:
        ids = live_model(model).trained.catalogue.recipes.filter(course="main")["recipe_id"]
        households = [{"liked": rng.choice(ids, 4, replace=False)} for _ in range(arguments.weeks)]

    for number, (name, options) in enumerate(KINDS.items()):
        plans, seconds = [], []
        for household in households:
            start = time.perf_counter()
            plans.append(palate.plan(model, people=4, **household, **options))
            seconds.append(time.perf_counter() - start)
        reseeded = [palate.plan(model, people=4, seed=1, **each, **options) for each in households]
        row = figures(plans, reseeded)
        row["Seconds"] = f"{np.median(seconds):.2f} ({max(seconds):.2f})"
        if not number:
            print(f"| Week | {' | '.join(row)} |\n|{' --- |' * (len(row) + 1)}")
        print(f"| {name} | {' | '.join(row.values())} |", flush=True)
        for plan in plans[: arguments.show]:
            show(plan)


if __name__ == "__main__":
    main()
