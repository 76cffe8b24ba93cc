"""`plan`."""

import re
import sys
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from palate.cli import output
from palate.cli.flags import Several, pairs
from palate.cli.options import ListFlags, PlanFlags, TasteFlags, given_options
from palate.cli.recipes import HEALTH_CAVEAT, print_goals
from palate.cli.terminal import print_table, say, tell
from palate.errors import PalateError
from palate.planning.ical import to_ical
from palate.planning.plan import Day, Dish, Plan
from palate.planning.planner import make_plan
from palate.planning.query import PlanQuery
from palate.ranking.query import parse
from palate.writing import replacing

_OUTPUT = Parameter(group=Group("Output", sort_key=2))


def plan(
    model: Path,
    /,
    *,
    user: Several | None = None,
    taste: TasteFlags = TasteFlags(),
    pin: Several | None = None,
    skip: Several | None = None,
    after: Several | None = None,
    keep: Path | None = None,
    reroll: str | None = None,
    shape: PlanFlags = PlanFlags(),
    choice: ListFlags = ListFlags(),
    shopping: Annotated[bool, _OUTPUT] = False,
    format: Annotated[Literal["table", "json", "csv", "ics"] | None, _OUTPUT] = None,
    out: Annotated[Path | None, _OUTPUT] = None,
) -> None:
    """Plan meals that suit a person or a household, and together aim at the WHO ranges.

    Example: `palate plan model --user u17 --meals dinner --at-least fish=1 --shopping`

    Args:
        model: A model folder.
        user: A user of the training data. Several make a household, and --liked is for the first.
        pin: DAY:MEAL=RECIPE, a meal that is settled, such as 3:dinner=6713.
        skip: DAY:MEAL, a meal that is not planned.
        after: The JSON files of earlier plans, the oldest first. Their dishes get a rest.
        keep: The JSON file of a plan, for --reroll. It keeps its options.
        reroll: DAY:MEAL, the one meal of that plan to change, such as 3:dinner.
        shopping: Add the shopping list to the table, or write it in place of the meals as CSV.
        format: How to print the plan. The default is table; ics is iCalendar.
        out: Write a .csv, .json, .parquet or .ics file instead.
    """
    output.check_ending(out, format, (*output.ENDINGS, ".ics"))
    if (keep is None) != (reroll is None):
        raise PalateError("--keep and --reroll go together: --keep plan.json --reroll 3:dinner.")
    pins = [{**_slot("--pin", at), "recipe": id_} for at, id_ in pairs("--pin", pin or ()).items()]
    skipped = [_slot("--skip", at) for at in skip] if skip else None
    asked = {"user": user and user[0], "household": user, "pins": pins, "skip": skipped}
    query = parse(PlanQuery, asked | given_options(taste) | given_options(shape) | choice.options())
    if after:
        query = query.after(*map(Plan.load, after))
    if keep is not None and reroll is not None:
        query = query.rerolling(Plan.load(keep), **_slot("--reroll", reroll))
    made = make_plan(choice.load(model), query)

    kind = out.suffix.lower()[1:] if out else format or "table"
    if kind == "table":
        _print_plan(made, shopping)
    elif kind in ("json", "ics"):
        _write_document(made, kind, out)
    else:
        output.write([made.shopping_table if shopping else made.table], "csv", out)
    for remark in (*made.unmet, *made.notes):
        tell(remark)


def _slot(flag: str, text: str) -> dict[str, Any]:
    found = re.fullmatch(r"(\d{1,3}):(\w+)", text.strip().lower())
    if found is None:
        raise PalateError(f"{flag} names a meal as DAY:MEAL, such as 3:dinner, not {text!r}.")
    return {"day": int(found[1]), "meal": found[2]}


def _write_document(made: Plan, kind: str, out: Path | None) -> None:
    content = to_ical(made) if kind == "ics" else f"{made.model_dump_json(indent=2)}\n".encode()
    if out is None:
        sys.stdout.buffer.write(content)
        return
    with replacing(out) as draft:
        draft.write_bytes(content)


def _print_plan(made: Plan, shopping: bool) -> None:
    titles = ["Day", "Meal", "Recipe", "Servings", "Cook", "kcal"]
    rows = [row for day in made.days for row in _day_rows(day, made.dishes)]
    print_table(titles, rows, right=["Servings", "kcal"])
    print_goals(made.goals)
    say(f"\n{HEALTH_CAVEAT}")
    for quota in made.quotas:
        say(f"{quota.label.capitalize()}: the plan has {quota.count}.")
    if shopping:
        say("")
        purchases = [
            (
                None if at else aisle,
                each.name + " (at home)" * each.at_home,
                " + ".join(each.amounts),
            )
            for aisle, own in groupby(made.shopping, lambda each: each.aisle)
            for at, each in enumerate(own)
        ]
        print_table([f"Shopping for {made.people}", "Item", "Amount"], purchases)


def _day_rows(day: Day, dishes: tuple[Dish, ...]) -> list[list[str | None]]:
    today = [dish for dish in dishes if dish.day == day.day]
    rows: list[list[str | None]] = [
        [
            None,
            "  side" if dish.side else dish.meal,
            dish.title,
            f"{dish.servings:g}",
            _cooking(dish),
            _kcal(dish.calories, [dish]),
        ]
        for dish in today
    ]
    rows = rows or [[None] * 6]
    rows[0][0] = f"{day.day} {day.weekday[:3]} {day.date or ''}".strip()
    total = [
        None,
        "total",
        f"of {day.target:,.0f}",
        None,
        None,
        _kcal(day.nutrients["calories"], today),
    ]
    return [*rows, total, []]


def _cooking(dish: Dish) -> str:
    if dish.cooked_on:
        return f"left from day {dish.cooked_on}"
    return f"× {dish.batch:g}" + f", {dish.spare:g} spare" * bool(dish.spare)


def _kcal(calories: float | None, dishes: list[Dish]) -> str:
    mark = "est. " * any("calories" in dish.estimated for dish in dishes)
    return "unknown" if calories is None else f"{mark}{calories:,.0f}"
