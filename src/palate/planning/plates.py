"""What the solver chooses among. A plate is a main in a portion, with a side or without."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from palate.errors import PalateError
from palate.planning.portions import portion_options
from palate.planning.problem import Problem
from palate.planning.query import Pin, source_of
from palate.planning.recipes import DAY_TOLERANCE, MEALS
from palate.planning.sides import goes_with
from palate.ranking.query import DEFAULT_CALORIES
from palate.scoring.arrays import Flags, Floats, Ints

PLATE = pl.Schema(
    {
        "meal": pl.String(),
        "recipe": pl.Int64(),
        "servings": pl.Float64(),
        # In kcal, of these servings. If unknown, the meal's target.
        "energy": pl.Float64(),
        "side": pl.Int64(),
        "side_servings": pl.Float64(),
        "side_energy": pl.Float64(),
        # 2 if it is cooked with enough for a later meal.
        "sittings": pl.Int64(),
        # For awkward batches and portions, and for missing the meal's energy.
        "penalty": pl.Float64(),
    }
)
PLACED = pl.Schema({**PLATE, "day": pl.Int64(), "cooked_on": pl.Int64()})
"""A plate at one sitting. `cooked_on` is null unless it is leftovers."""

LEAST_PORTION, MOST_PORTION, MOST_OF_LIGHT = 0.75, 1.5, 2
"""In servings, at 2,000 kcal. The least is only for a serving that exceeds its meal."""
LIGHT_SERVING = 0.3
"""A serving with less than this share of its meal's energy, such as one taco, may be doubled."""
SIDE_PORTIONS, MOST_SIDE_ENERGY = (0.66, 1.5), 0.55
SIZE_PENALTY = 25
"""For a plate that misses its meal's energy by 100% more than is tolerated."""
MEAL_TOLERANCE = 0.22
"""That tolerance, where the day's other meals can make up the difference."""
SIDE_PENALTY, SIDE_TASTE, SIDE_NOISE = 0.05, 0.1, 0.25

HEALTH_WEIGHTS = (0, 0.2, 0.6, 2)
"""One shortlist is made for each of these weights on the distance from the WHO ranges."""
SHORTLIST, OF_ONE_DISH = 70, 4
LONGLIST = 5000
"""A shortlist is drawn from the best so many, which spares sorting a large catalogue."""
SIDES_TRIED, PLATES_OF_A_MAIN, MOST_EXTRA_PENALTY = 3, 5, 5


def plates_for(problem: Problem, meal: str) -> pl.DataFrame:
    """The best few plates of each shortlisted main."""
    mains = _shortlist(problem, problem.mains[meal])
    if meal != problem.main_meal:
        return _plates(problem, meal, mains, 1).select(PLATE.names())
    sides = _shortlist(problem, problem.features.sides & problem.in_turn)
    parts = [_plates(problem, meal, mains, 1, sides)]
    if problem.most_leftovers:
        keeps = problem.features.keeps & ~np.isnan(problem.features.yields)
        doubled = _plates(problem, meal, mains[keeps[mains]], 2, sides[keeps[sides]])
        # Without lunches to fill, leftovers are only for a recipe that makes them anyway.
        is_needed = problem.query.leftovers is not None or problem.spare_mains < 0
        is_wanted = is_needed or meal != problem.leftover_meal
        parts.append(doubled if is_wanted else doubled.filter(pl.col("batch") <= 1))
    return pl.concat(parts).select(PLATE.names())


def _plates(
    problem: Problem, meal: str, mains: Ints, sittings: int, sides: Ints | None = None
) -> pl.DataFrame:
    alone = _portions(problem, meal, mains, sittings)
    plates = _without_side(problem, meal, alone)
    if sides is not None and len(sides) and len(mains):
        kinds, beside = problem.features.kinds, _portions(problem, meal, sides, sittings, side=True)
        suits = goes_with(kinds[mains], kinds[sides])
        suits = suits[np.ix_(alone["index"].to_numpy(), beside["index"].to_numpy())]
        suits &= beside["energy"].to_numpy() <= MOST_SIDE_ENERGY * problem.targets[meal]
        suits &= beside["energy"].to_numpy() <= 1.25 * alone["energy"].to_numpy()[:, None]
        plates = pl.concat([plates, _with_sides(problem, meal, alone, beside, suits)])
    best = pl.col("cost").rank("ordinal").over("recipe") <= PLATES_OF_A_MAIN
    # A range would otherwise be met by serving too little of a dish that breaks it.
    best &= pl.col("penalty") <= pl.col("penalty").min().over("recipe") + MOST_EXTRA_PENALTY
    # A main can always be had alone, as its sides may all be taken.
    bare = pl.col("cost").rank("ordinal").over("recipe", "side") == 1
    plates = plates.filter(best | (bare & pl.col("side").is_null()))
    return plates.with_columns(meal=pl.lit(meal), sittings=pl.lit(sittings, pl.Int64))


def _portions(
    problem: Problem, meal: str, recipes: Ints, sittings: int, *, side: bool = False
) -> pl.DataFrame:
    """`portion_options` for these recipes, with the `recipe` and its `energy`."""
    target, calories = problem.targets[meal], problem.features.calories[recipes]
    scale = problem.query.calories / DEFAULT_CALORIES
    if side:
        least, most = (np.full(len(recipes), each) for each in SIDE_PORTIONS)
    else:
        least = np.nan_to_num(target / calories, nan=1).clip(LEAST_PORTION * min(1, scale), 1)
        is_light = (calories < LIGHT_SERVING * target) | (not MEALS[meal].large)
        most = np.where(is_light, MOST_OF_LIGHT, MOST_PORTION) * max(1, scale)
    options = portion_options(
        problem.features.yields[recipes], least, most, problem.helpings * sittings
    )
    index = options["index"].to_numpy()
    energy = calories[index] * options["servings"].to_numpy()
    return options.with_columns(
        recipe=recipes[index].astype(np.int64),
        energy=np.nan_to_num(energy, nan=0 if side else target),
    )


def _without_side(problem: Problem, meal: str, alone: pl.DataFrame) -> pl.DataFrame:
    penalty = pl.col("penalty") + _size_penalty(problem, meal, alone["energy"].to_numpy())
    return alone.with_columns(
        penalty=penalty,
        side=pl.lit(None, pl.Int64),
        side_servings=0.0,
        side_energy=0.0,
        cost=penalty,
    )


def _with_sides(
    problem: Problem, meal: str, alone: pl.DataFrame, beside: pl.DataFrame, suits: Flags
) -> pl.DataFrame:
    """Each portion of a main with the few portions of sides that complete it best."""
    energy = alone["energy"].to_numpy()[:, None] + beside["energy"].to_numpy()
    penalty = _size_penalty(problem, meal, energy) + SIDE_PENALTY + beside["penalty"].to_numpy()
    penalty += alone["penalty"].to_numpy()[:, None]
    sides = beside["recipe"].to_numpy()
    share = beside["energy"].to_numpy() / problem.targets[meal]
    appeal = SIDE_TASTE * problem.tastes.mean(axis=0)[sides] - problem.staleness[sides]
    appeal -= HEALTH_WEIGHTS[2] * share * _distance(problem, sides) + 10 * problem.goals.gaps[sides]
    # Without noise, every main would be offered the same few sides.
    cost = penalty - appeal + problem.rng.normal(0, SIDE_NOISE, penalty.shape)
    cost[~suits] = np.inf
    columns = np.argsort(cost, axis=1)[:, :SIDES_TRIED]
    rows, places = np.nonzero(np.isfinite(np.take_along_axis(cost, columns, axis=1)))
    columns = columns[rows, places]
    return alone[rows].with_columns(
        penalty=penalty[rows, columns],
        side=sides[columns],
        side_servings=beside["servings"].gather(columns),
        side_energy=beside["energy"].gather(columns),
        cost=cost[rows, columns],
    )


def _size_penalty(problem: Problem, meal: str, energy: Floats) -> Floats:
    tolerance = MEAL_TOLERANCE if len(problem.query.meals) > 1 else DAY_TOLERANCE
    off = abs(energy / problem.targets[meal] - 1)
    return SIZE_PENALTY * np.where(off > tolerance, off - 0.7 * tolerance, 0)


def _shortlist(problem: Problem, suited: Flags) -> Ints:
    """The best recipes by each measure, with no more than a few of any one dish."""
    recipes = np.flatnonzero(suited & problem.diners.eligible)
    if len(recipes) <= len(HEALTH_WEIGHTS) * SHORTLIST:
        return recipes
    penalties = 10 * (problem.goals.gaps[recipes] + problem.staleness[recipes])
    table = pl.DataFrame({"recipe": recipes, "dish": problem.features.kinds["dish"][recipes]})
    turn = pl.int_range(pl.len()).over("dish")
    crowded = (turn >= OF_ONE_DISH) & pl.col("dish").is_not_null()
    chosen: list[int] = []
    for value, allowed, count in _valuations(problem, recipes):
        best = (
            table.with_columns(cost=penalties - value).filter(allowed).bottom_k(LONGLIST, by="cost")
        )
        ranked = best.sort("cost", "recipe").sort(crowded, maintain_order=True)
        chosen += ranked["recipe"].head(count).to_list()
    return np.unique(chosen)


def _distance(problem: Problem, recipes: Ints) -> Floats:
    """From the WHO ranges. Being inside a limit helps only if most recipes are not."""
    excess = problem.goals.excess[recipes] * (problem.query.health > 0)
    return np.where(excess.sum(axis=0) > 0, excess, excess.clip(min=0)).sum(axis=1)


def _valuations(problem: Problem, recipes: Ints) -> Iterator[tuple[Floats, Flags, int]]:
    """Scores to shortlist by, each with flags for the recipes that it may choose, and how many."""
    tastes, distance = problem.tastes[:, recipes], _distance(problem, recipes)
    values = [tastes.mean(axis=0) - weight * distance for weight in HEALTH_WEIGHTS]
    in_turn, unrestricted = problem.in_turn[recipes], problem.unrestricted[recipes]
    for allowed in [in_turn] if unrestricted.all() else [in_turn, in_turn & unrestricted]:
        yield from ((value, allowed, SHORTLIST) for value in values)
    if len(tastes) > 1:
        yield from ((taste - HEALTH_WEIGHTS[1] * distance, in_turn, SHORTLIST) for taste in tastes)
    # Whatever else is scarce gets a list too, so that no constraint fails for want of candidates.
    quick = np.logical_and.reduce([problem.in_time(day)[recipes] for day in problem.days])
    wanted = [quota.helps[recipes] for quota in problem.quotas]
    for helps in (np.ones(len(recipes), bool), *wanted):
        for allowed in (
            [helps] if unrestricted.all() else (helps, helps & quick, helps & unrestricted)
        ):
            yield values[1], allowed, max(SHORTLIST // 3, problem.query.days * 2)
    yield values[2], problem.near_likes[recipes] & in_turn, SHORTLIST
    for uses in problem.pantry.values():
        yield values[1], uses[recipes], SHORTLIST // 10


def pinned_plates(problem: Problem) -> pl.DataFrame:
    """A pin may be of any course, and overrides `exclude`. No other filter gives way to it."""
    pins = problem.query.pins
    for pin in pins:
        if fault := fault_of(problem, pin):
            title, label = fault
            raise PalateError(
                f'{title} is pinned for {pin.meal} on day {pin.day}, but "{label}" rules it out. '
                "Drop one or the other."
            )
    plates = pl.DataFrame([_pinned(problem, pin) for pin in pins], PLACED)
    for quota in problem.quotas:
        count = per_plate(plates, quota.counted).sum()
        if quota.is_limit and count > quota.count:
            raise PalateError(f'No plan fits: "{quota.label}", but the pins have {count:g}.')
    return plates


def fault_of(problem: Problem, pin: Pin) -> tuple[str, str] | None:
    """The title of a pin's dish that may not be served, and the label of the filter at fault."""
    for recipe in problem.catalogue.find(pin.recipes).tolist():
        filters = problem.diners.eligibility.filters
        broken = [
            each.label for each in filters if not each.passes[recipe] and each.label != "exclude"
        ]
        if pin.cooked_on is None and not problem.in_time(pin.day)[recipe]:
            broken.append(f"weekday minutes {problem.query.weekday_minutes:g}")
        if broken:
            return problem.catalogue.title(recipe), broken[0]
    return None


def _pinned(problem: Problem, pin: Pin) -> dict[str, object]:
    pins, recipes = problem.query.pins, problem.catalogue.find(pin.recipes)
    servings = [pin.servings, pin.side_servings if pin.side else 0]
    if None in servings:
        source = source_of(pin, pins) or pin
        sittings = 1 + sum(source_of(other, pins) is source for other in pins)
        suited = _suited_portions(problem, source.meal, recipes, sittings)
        servings = [
            own if own is not None else usual for own, usual in zip(servings, suited, strict=True)
        ]
    energy = problem.features.calories[recipes] * np.array(servings[: len(recipes)], float)
    return {
        **pin.model_dump(include={"day", "meal", "cooked_on"}),
        "recipe": recipes[0],
        "servings": servings[0],
        "energy": np.nan_to_num(energy[0], nan=problem.targets[pin.meal]),
        "side": recipes[1] if pin.side else None,
        "side_servings": servings[1],
        "side_energy": np.nansum(energy[1:]),
        "sittings": 1,
        "penalty": 0,
    }


def _suited_portions(
    problem: Problem, meal: str, recipes: Ints, sittings: int
) -> tuple[float, ...]:
    """The servings of a main and of any side that make the best plate."""
    alone = _portions(problem, meal, recipes[:1], sittings)
    plates = _without_side(problem, meal, alone)
    if len(recipes) > 1:
        beside = _portions(problem, meal, recipes[1:], sittings, side=True)
        plates = _with_sides(problem, meal, alone, beside, np.ones((len(alone), len(beside)), bool))
    return plates.sort("penalty", maintain_order=True)["servings", "side_servings"].row(0)


def per_plate(plates: pl.DataFrame, values: Floats | Flags, of_side: float = 1) -> Floats:
    """From a value for each recipe, on the last axis, to that of each plate's main plus side."""
    weights = of_side * plates["side"].is_not_null().to_numpy().astype(float)
    mains, sides = plates["recipe"].to_numpy(), plates["side"].fill_null(0).to_numpy()
    return values[..., mains] + weights * values[..., sides]


def dishes_of(plates: pl.DataFrame) -> pl.DataFrame:
    """A row for each main and each side, which `side` tells apart. `plate` is its plate's row."""
    numbered = plates.with_row_index("plate")
    sides = numbered.drop_nulls("side").with_columns(
        recipe="side", servings="side_servings", energy="side_energy", side=True
    )
    return pl.concat([numbered.with_columns(side=False), sides])
