"""`plan`."""

import re
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from palate.cli import output
from palate.cli.flags import ListFlags, Several, pairs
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


@Parameter(name="*", group=Group("Shaping the plan", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class PlanFlags:
    """
    Attributes:
        days: From 1 to 14. The default is 7.
        start: The date of day 1, as YYYY-MM-DD. By default, day 1 is a Monday.
        meals: Any of breakfast, lunch, snack and dinner. The default is all but snack.
        calories: For one person's whole day. The default is 2000; fewer meals get their share.
        people: How many to shop for. The default is one for each user.
        at_least: FOOD=N, the fewest dishes of it in the plan, such as fish=1.
        at_most: FOOD=N, the most dishes with it in the plan, such as meat=2.
        weekday_minutes: The longest that a recipe may take from Monday to Friday.
        pin: DAY:MEAL=RECIPE, a meal that is settled, such as 3:dinner=6713.
        seed: 0, the default, is the best plan. Each other seed gives another good one.
        seconds: The solver's time limit. The default is 4.
    """

    days: int | None = None
    start: str | None = None
    meals: Several = field(default_factory=list)
    calories: float | None = None
    people: int | None = None
    at_least: Several = field(default_factory=list)
    at_most: Several = field(default_factory=list)
    weekday_minutes: float | None = None
    pin: Several = field(default_factory=list)
    seed: int | None = None
    seconds: float | None = None

    def options(self) -> dict[str, Any]:
        """As keyword arguments of the Python API. None is "not given"."""
        options = asdict(self)
        pins = pairs("--pin", options.pop("pin"))
        return options | {
            "meals": self.meals or None,
            "at_least": pairs("--at-least", self.at_least),
            "at_most": pairs("--at-most", self.at_most),
            "pins": [{**_slot("--pin", slot), "recipe": recipe} for slot, recipe in pins.items()],
        }


def plan(
    model: Path,
    /,
    *,
    user: Several | None = None,
    liked: Several | None = None,
    disliked: Several | None = None,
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
        user: A user of the training data. Several make a household.
        liked: A recipe that the first user likes, by id or name.
        disliked: A recipe that they do not.
        keep: The JSON file of a plan, for --reroll. It keeps its options.
        reroll: DAY:MEAL, the one meal of that plan to change, such as 3:dinner.
        shopping: Add the shopping list to the table, or write it in place of the meals as CSV.
        format: How to print the plan. The default is table; ics is iCalendar.
        out: Write a .csv, .json, .parquet or .ics file instead.
    """
    output.check_ending(out, format, (*output.ENDINGS, ".ics"))
    if (keep is None) != (reroll is None):
        raise PalateError("--keep and --reroll go together: --keep plan.json --reroll 3:dinner.")
    people = {"user": user and user[0], "household": user, "liked": liked, "disliked": disliked}
    query = parse(PlanQuery, people | shape.options() | choice.options())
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
    titles = ["Day", "Meal", "Recipe", "Servings", "kcal"]
    rows = [row for day in made.days for row in _day_rows(day, made.dishes)]
    print_table(titles, rows, right=["Servings", "kcal"])
    print_goals(made.goals)
    say(f"\n{HEALTH_CAVEAT}")
    for quota in made.quotas:
        say(f"{quota.label.capitalize()}: the plan has {quota.count}.")
    if shopping:
        say("")
        purchases = ((each.name, " + ".join(each.amounts)) for each in made.shopping)
        print_table([f"Shopping for {made.people}", "Amount"], purchases)


def _day_rows(day: Day, dishes: tuple[Dish, ...]) -> list[list[str | None]]:
    rows: list[list[str | None]] = [
        [
            None,
            "  side" if dish.side else dish.meal,
            dish.title,
            f"{dish.servings:g}",
            _kcal(dish.calories),
        ]
        for dish in dishes
        if dish.day == day.day
    ]
    rows[0][0] = f"{day.day} {day.weekday[:3]} {day.date or ''}".strip()
    total = [None, "total", f"of {day.target:,.0f}", None, _kcal(day.nutrients["calories"])]
    return [*rows, total, []]


def _kcal(calories: float | None) -> str:
    return "unknown" if calories is None else f"{calories:,.0f}"
