"""Health, taste and speed of weekly plans, beside a random week and a week of top recipes.

    python benchmarks/plans.py MODEL [--users 100] [--show 10]

A week is seven days of three meals at 2,000 kcal. Its mains are its lunches and dinners. The two
baselines fill each meal with a recipe that suits it, in the portion nearest to the meal's energy.

Taste kept is (week − average) / (top − average), where each term is a mean of the user's scores:
over the week's mains, over every recipe that suits lunch or dinner, and over the 14 best of those.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import palate
from palate.food.health import Health
from palate.planning.problem import Problem
from palate.planning.recipes import portions
from palate.ranking.recommender import live_model
from palate.scoring.arrays import Floats, Ints

MAINS = 14


@dataclass(frozen=True)
class Week:
    recipes: Ints
    servings: Floats
    days: Ints
    mains: Ints


def planned(plan: palate.Plan, model: palate.Recommender) -> Week:
    dishes = plan.table
    recipes = live_model(model).trained.catalogue.rows_of(dishes["recipe_id"])
    is_main = (dishes["meal"] != "breakfast") & ~dishes["side"]
    servings, days = dishes["servings"].to_numpy(), dishes["day"].to_numpy()
    return Week(recipes, servings, days, recipes[is_main.to_numpy()])


def in_order(problem: Problem, order: Ints) -> Week:
    """The first recipes in `order` that suit each meal and have their calories stated."""
    calories, sizes = problem.features.calories, np.array(portions(problem.query.calories))
    recipes, servings = [], []
    for meal in ("dinner", "lunch", "breakfast"):
        usable = problem.mains[meal][order] & ~np.isnan(calories[order]) & ~np.isin(order, recipes)
        chosen = order[usable][:7]
        recipes += chosen.tolist()
        servings += sizes[
            abs(calories[chosen, None] * sizes - problem.targets[meal]).argmin(1)
        ].tolist()
    days = np.tile(problem.days, 3)
    return Week(np.array(recipes), np.array(servings), days, np.array(recipes[:MAINS]))


def figures(problem: Problem, week: Week) -> dict[str, float]:
    amounts = problem.features.amounts[week.recipes] * week.servings[:, None]
    health = Health(amounts.sum(axis=0, keepdims=True))
    missed = problem.catalogue.health.known.any(axis=0).sum() - health.met.sum()
    daily = np.bincount(week.days, amounts[:, 0])[1:]
    scores = problem.household.scores[0]
    field = np.sort(scores[problem.mains["lunch"] | problem.mains["dinner"]])
    return {
        "Ranges met": health.met.sum(),
        "All but one": missed <= 1,
        "All": missed == 0,
        "Days within 10%": np.mean(abs(daily / problem.query.calories - 1) <= 0.1),
        "Taste kept": (scores[week.mains].mean() - field.mean())
        / (field[-MAINS:].mean() - field.mean()),
        "Median rank of a main": np.median((field > scores[week.mains, None]).sum(axis=1) + 1),
    }


def show(user: str, plan: palate.Plan) -> None:
    print(user, *plan.unmet)
    for day in plan.days:
        dishes = (dish for dish in plan.dishes if dish.day == day.day)
        print(" ", *(f"{'+' if d.side else '|'} {d.name} ×{d.servings:g}" for d in dishes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--users", type=int, default=100)
    parser.add_argument("--show", type=int, default=0, help="print this many of the plans")
    arguments = parser.parse_args()
    model, rng = palate.load(arguments.model), np.random.default_rng(0)
    users = rng.choice(model.users.to_list(), arguments.users, replace=False).tolist()

    results, seconds = defaultdict(list), defaultdict(list)
    for number, user in enumerate(users):
        wall, processor = time.perf_counter(), time.process_time()
        plan = palate.plan(model, user)
        seconds["Seconds"].append(time.perf_counter() - wall)
        seconds["Processor seconds"].append(time.process_time() - processor)
        if number < arguments.show:
            show(user, plan)
        query = palate.PlanQuery(user=user)
        problem = Problem.of(live_model(model).trained, query, query.members)
        weeks = {
            "Plan": planned(plan, model),
            "Top recipes": in_order(problem, np.argsort(-problem.household.scores[0])),
            "Random": in_order(problem, rng.permutation(len(problem.catalogue))),
        }
        for name, week in weeks.items():
            results[name].append(figures(problem, week))

    titles = list(results["Plan"][0])
    print(f"| Week | {' | '.join(titles)} |\n|{' --- |' * (len(titles) + 1)}")
    for name, rows in results.items():
        means = (np.mean([row[title] for row in rows]) for title in titles)
        print(f"| {name} | {' | '.join(f'{mean:.3f}' for mean in means)} |")
    for name, times in seconds.items():
        print(f"{name}: median {np.median(times):.2f}, worst {max(times):.2f}")


if __name__ == "__main__":
    main()
