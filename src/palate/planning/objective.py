"""A plan as two integer programmes: one selects plates, and one assigns them to days."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from math import ceil

import numpy as np
import polars as pl

from palate.planning.plates import SIDE_TASTE, dishes_of, per_plate
from palate.planning.problem import Problem
from palate.planning.programme import Programme
from palate.planning.recipes import DAY_TOLERANCE
from palate.planning.shopping import perishables_in
from palate.planning.variety import caps_on, sharing
from palate.ranking.query import DEFAULT_HEALTH
from palate.scoring.arrays import Flags, Floats

Openings = Mapping[int, Sequence[str]]
"""For each day, the meals that are still to be filled."""

# Penalties are in units of taste: a favourite in place of an average dish gains about 4.
EMPTY_SLOT_PENALTY = 50_000
QUOTA_PENALTY = UNASSIGNED_PENALTY = 20_000
REPEAT_PENALTIES = tuple(range(1000, 8000, 500))
"""For a recipe's second cooking, its third and so on. They rise, to spread repeats evenly."""
STALE_PENALTY = 35
UNKNOWN_PENALTY = 60
MONOTONY_PENALTY = 10
OUT_OF_TURN_PENALTY, OUT_OF_TURN_IN_7 = 22, 1
IMPERSONAL_PENALTY, NEAR_LIKES_IN_7 = 8, 4
"""For each main that a plan is short of so many that resemble a like."""
CALORIE_PENALTY = 1000
"""For a day that misses its calories by 100%, so each 1% costs 10."""
GENTLE_PENALTY, FIRM_PENALTY = 1, 500
"""For each day's worth of energy past a WHO limit. At the second, 1% over a week costs 35."""
FIRM_RANGES = 5
"""So many of the ranges are held firmly if the recipes allow it, and all for whole days."""
CHEAP_RANGE = 0.15
"""So is any other that costs less than this for each meal."""
HEADROOM, HEADROOM_PENALTY = 0.15, 4
"""At the top of the health dial, a plan also aims this far inside each limit."""
PANTRY_BONUS = OUT_OF_TURN_PENALTY + 3
"""For using a food that is at home."""
PERISHABLE_WEIGHT = 0.6
"""For each perishable that a plate opens alone, or shares with another."""
LEFTOVER_BONUS = 0.3
"""For a meal that needs no cooking."""
MET = 1e-6
"""An excess below this is rounding."""
LIGHT_TASTE = 0.3
"""How much the taste of a breakfast or snack counts beside a main's."""
FAIRNESS = 0.7
"""The share of a household's taste that is that of its least pleased member."""
WEEK_TOLERANCE = 0.05
"""Several days are held nearer to their calories than one is, so that each can be near too."""

CLASH_PENALTY = 1
"""For one protein, starch or kind of dish twice in a day, and a third of it on two days running."""
SLOW_MINUTES, SLOW_WEEKDAY_PENALTY, LATE_FISH_PENALTY = 60, 0.3, 0.03


def selection(
    problem: Problem, choices: pl.DataFrame, openings: Openings, deadline: float
) -> Programme:
    """Select plates for the open slots. The `choices` that have a `day` are settled."""
    settled = choices["day"].is_not_null().to_numpy()
    sittings = choices["sittings"].to_numpy()
    large = choices["meal"].is_in(problem.large_meals).to_numpy()
    tastes = per_plate(choices, problem.tastes, SIDE_TASTE) * np.where(large, sittings, LIGHT_TASTE)
    fairness = FAIRNESS if len(tastes) > 1 else 0
    gains = (
        (1 - fairness) * tastes.mean(axis=0)
        + LEFTOVER_BONUS * (sittings - 1)
        - choices["penalty"].to_numpy() * sittings
        - UNKNOWN_PENALTY * per_plate(choices, problem.goals.gaps)
        - STALE_PENALTY * per_plate(choices, problem.staleness, 0.1) * np.where(large, 1, 0.05)
    )
    most = np.where(settled | (not problem.scarce), 1, len(openings))
    programme = Programme(gains, least=settled.astype(int), most=most)
    if fairness:
        programme.reward_least(tastes, fairness)
    _fill_slots(programme, problem, choices, openings)
    _vary(programme, problem, choices)
    for quota in problem.quotas:
        counted = per_plate(choices, quota.counted) * sittings
        if quota.is_limit:
            programme.at_most(counted, quota.count)
        else:
            programme.at_least(counted, quota.count, QUOTA_PENALTY)
    for uses in problem.pantry.values():
        programme.at_least(per_plate(choices, uses), 1, PANTRY_BONUS)
    if len(problem.query.meals) > 1:
        days = [day for day, meals in openings.items() if meals]
        within = ~settled | choices["day"].is_in(days).fill_null(False).to_numpy()
        _meet_calories(programme, problem, days, _energy(choices) * sittings * within)
    _aim_at_ranges(programme, problem, choices, deadline)
    _share_perishables(programme, problem, choices, deadline)
    return programme


def _fill_slots(
    programme: Programme, problem: Problem, choices: pl.DataFrame, openings: Openings
) -> None:
    is_open, doubled = choices["day"].is_null().to_numpy(), choices["sittings"].to_numpy() > 1
    for meal in problem.query.meals:
        days = [day for day, meals in openings.items() if meal in meals]
        cooked = is_open & (choices["meal"] == meal).to_numpy()
        served = cooked.astype(float) + (doubled & (meal == problem.leftover_meal))
        programme.at_most(served, len(days))
        programme.at_least(served, len(days), EMPTY_SLOT_PENALTY)
        if limited := [day for day in days if problem.query.minutes_on(day) is not None]:
            slow = per_plate(choices, ~problem.in_time(limited[0])) > 0
            programme.at_most(cooked & slow, len(days) - len(limited))
    allowed = problem.most_leftovers - choices["cooked_on"].count()
    programme.at_most(doubled, max(0, min(allowed, _room_for_leftovers(problem, openings))))


def _room_for_leftovers(problem: Problem, openings: Openings) -> int:
    """How many open meals can each be followed, a day later, by another open one."""
    free = {(day, meal) for day, meals in openings.items() for meal in meals}
    pairs = 0
    for day in problem.days:
        if (pair := {(day, problem.main_meal), (day + 1, problem.leftover_meal)}) <= free:
            free -= pair
            pairs += 1
    return pairs


def _vary(programme: Programme, problem: Problem, choices: pl.DataFrame) -> None:
    dishes = dishes_of(choices).filter(pl.col("cooked_on").is_null())
    plates, recipes = dishes["plate"].to_numpy(), dishes["recipe"].to_numpy()

    def counts(alike: Flags) -> Floats:
        return np.bincount(plates[alike], minlength=len(choices)).astype(float)

    # Each further penalty slows the solver.
    penalties = REPEAT_PENALTIES if problem.scarce else REPEAT_PENALTIES[:1]
    # In a small collection leftovers count too, so that its recipes are eaten evenly.
    times = choices["sittings"].to_numpy() if problem.spare_mains < 0 else 1
    for recipe in np.unique(recipes):
        programme.at_most(counts(recipes == recipe) * times, 1, *penalties)
    for cap in caps_on(problem, dishes):
        programme.at_most(counts(cap.alike), cap.most, MONOTONY_PENALTY)
    is_open = dishes["day"].is_null().to_numpy() & ~dishes["side"].to_numpy()
    outsiders = counts(~problem.in_turn[recipes] & is_open)
    weeks = problem.query.days * len(problem.large_meals) / 7  # Of one meal a day.
    allowed = ceil(OUT_OF_TURN_IN_7 * weeks)
    programme.at_most(outsiders, allowed, OUT_OF_TURN_PENALTY)
    if problem.near_likes.any():
        near = counts(problem.near_likes[recipes] & ~dishes["side"].to_numpy())
        programme.at_least(near, NEAR_LIKES_IN_7 * weeks // 1, IMPERSONAL_PENALTY)


def _energy(plates: pl.DataFrame) -> Floats:
    return (plates["energy"] + plates["side_energy"]).to_numpy()


def _meet_calories(programme: Programme, problem: Problem, days: list[int], energy: Floats) -> None:
    tolerance = DAY_TOLERANCE if len(days) == 1 else WEEK_TOLERANCE
    in_days = energy * len(days) / sum(map(problem.target_of, days))
    programme.at_most(in_days, len(days) * (1 + tolerance), CALORIE_PENALTY)
    programme.at_least(in_days, len(days) * (1 - tolerance), CALORIE_PENALTY)


def _aim_at_ranges(
    programme: Programme, problem: Problem, choices: pl.DataFrame, deadline: float
) -> None:
    """Every range pulls gently. The cheapest to meet are then held firmly, one by one.

    Chasing one that is out of reach would give everyone the same few dishes, and still miss it.
    Up to its default the dial raises the penalties. Beyond, it adds firm ranges and headroom.
    """
    dial, goals = problem.query.health, problem.goals
    if not dial:
        return
    strength = min(1, dial / DEFAULT_HEALTH) ** 4
    beyond = max(0, dial - DEFAULT_HEALTH) / (1 - DEFAULT_HEALTH)
    mains, sides = choices["recipe"].to_numpy(), choices["side"].fill_null(0).to_numpy()
    energies = choices["energy", "side_energy"].to_numpy().T * choices["sittings"].to_numpy()
    main_days, side_days = energies / problem.query.calories
    excess = main_days * goals.excess[mains].T + side_days * goals.excess[sides].T
    limits = np.array([programme.at_most(row, 0, GENTLE_PENALTY * strength) for row in excess])
    for row in excess if beyond else ():
        headroom = beyond * HEADROOM * (main_days + side_days)
        programme.at_most(row + headroom, 0, HEADROOM_PENALTY)

    is_whole_diet = sum(problem.targets.values()) > 0.95 * problem.query.calories
    wanted = FIRM_RANGES + (2 if is_whole_diet else round(2 * beyond))
    waiting = [goals.criteria == each for each in np.unique(goals.criteria)]
    taken = programme.relaxed(deadline)

    def cost_of_holding(own: Flags) -> float:
        """In the relaxation. It is infinite for a range that cannot be met."""
        if (excess[own] @ taken.counts).max() <= MET:
            return 0
        programme.set_penalty(limits[own], FIRM_PENALTY * strength)
        tried = programme.relaxed(deadline)
        programme.set_penalty(limits[own], GENTLE_PENALTY * strength)
        return taken.gain - tried.gain if (excess[own] @ tried.counts).max() <= MET else np.inf

    while waiting:
        # Where all are wanted, their order hardly matters.
        costs = [
            cost_of_holding(own) for own in (waiting if wanted < len(waiting) else waiting[:1])
        ]
        cost, own = min(costs), waiting.pop(int(np.argmin(costs)))
        if cost < (np.inf if wanted > 0 else CHEAP_RANGE * taken.counts.sum()):
            programme.set_penalty(limits[own], FIRM_PENALTY * strength)
            taken, wanted = programme.relaxed(deadline), wanted - 1


def _share_perishables(
    programme: Programme, problem: Problem, choices: pl.DataFrame, deadline: float
) -> None:
    """Favour the plates that finish what the likely plan opens, over those that open more."""
    dishes = dishes_of(choices)
    recipes, places = np.unique(dishes["recipe"], return_inverse=True)
    of_recipes = perishables_in(problem.described(recipes, "ingredient_names", "ingredients"))
    uses = np.zeros((len(choices), of_recipes.shape[1]))
    np.add.at(uses, dishes["plate"].to_numpy(), of_recipes[places])
    taken = programme.relaxed(deadline).counts
    # Other plates of the same main would replace it, so they share nothing with it.
    mains = np.unique(choices["recipe"], return_inverse=True)[1]
    by_main = np.zeros((len(choices), uses.shape[1]))
    np.add.at(by_main, mains, taken[:, None] * uses)
    by_others = (taken @ uses - by_main[mains]).clip(max=1)
    programme.add_gains(PERISHABLE_WEIGHT * (uses * (2 * by_others - 1)).sum(axis=1))


def assignment(problem: Problem, choices: pl.DataFrame, openings: Openings) -> Programme:
    """Put the selected plates on days.

    A choice is a plate `on` a day, with the day of its leftovers as `later`. It is settled unless
    it has the `number` of a selected plate.
    """
    settled, on = choices["number"].is_null().to_numpy(), choices["on"].to_numpy()
    later, recipes = choices["later"].fill_null(0).to_numpy(), choices["recipe"].to_numpy()
    kinds = problem.features.kinds[recipes]
    is_weekday = np.array([problem.query.is_weekday(day) for day in on.tolist()])
    gains = -(
        SLOW_WEEKDAY_PENALTY * (is_weekday & (problem.features.minutes[recipes] > SLOW_MINUTES))
        + LATE_FISH_PENALTY
        * on
        * kinds["protein"].is_in(["fish", "shellfish"]).fill_null(False).to_numpy()
    )
    programme = Programme(gains, settled.astype(int), np.ones(len(choices), int), is_pruned=False)
    for _, alike in sharing(choices["number"], ~settled):
        programme.at_most(alike, 1)
        programme.at_least(alike, 1, UNASSIGNED_PENALTY)

    large = choices["meal"].is_in(problem.large_meals).to_numpy()
    for day in (day for day, meals in openings.items() if meals):
        for meal in openings[day]:
            cooked = (on == day) & (choices["meal"] == meal).to_numpy()
            programme.at_most(cooked | ((later == day) & (meal == problem.leftover_meal)), 1)
        today = (on == day) | (later == day)
        if len(problem.query.meals) > 1:
            _meet_calories(programme, problem, [day], _energy(choices) * today)
        for kind in (
            kinds["protein", "starch", "family", "soup"] if len(problem.large_meals) > 1 else ()
        ):
            for _, alike in sharing(kind, today & large):
                programme.at_most(alike, 1, CLASH_PENALTY)
    _space_out(programme, problem, choices)
    return programme


def _space_out(programme: Programme, problem: Problem, choices: pl.DataFrame) -> None:
    """Keep a repeated recipe, and main meals of one protein or starch, off adjacent days."""
    on, recipes = choices["on"].to_numpy(), choices["recipe"].to_numpy()
    later = choices["later"].fill_null(0).to_numpy()
    cookings = Counter(choices.unique(["number", "day", "meal"])["recipe"])
    repeated = [recipes == recipe for recipe, count in sorted(cookings.items()) if count > 1]
    is_main = (choices["meal"] == (problem.main_meal or "")).to_numpy()
    kinds = problem.features.kinds[recipes]["protein", "starch"]
    alike = [flags for kind in kinds for _, flags in sharing(kind, is_main)]
    for flags, day in product(repeated, problem.days):
        programme.at_most(flags & ((on == day) | (later == day)), 1, 10 * CLASH_PENALTY)
    for flags, day in product(repeated + alike, problem.days[1:]):
        if len(problem.query.meals) == 1 or problem.scarce:
            programme.at_most(flags & np.isin(on, (day - 1, day)), 1, CLASH_PENALTY / 3)
