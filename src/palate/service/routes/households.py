"""Households: their members, preferences, week and shopping ticks.

A request names one change, which is applied to the household as it then is. So two devices never
overwrite each other.
"""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response

from palate.errors import PalateError
from palate.planning.checking import Checked, checked
from palate.planning.ical import to_ical
from palate.planning.plan import Plan
from palate.planning.query import MOST_MEMBERS, Slot
from palate.planning.weeks import Meal, Preferences, Served, State
from palate.ranking.query import MOST_DAYS, MealName
from palate.service.bodies import (
    FounderBody,
    Id,
    MarksBody,
    MemberBody,
    PreferencesBody,
    TickBody,
    WeekBody,
)
from palate.service.problems import RETRY_SOON
from palate.service.routes.plans import solving
from palate.service.worker import Worker, worker_of
from palate.store.households import Membership, StoredHousehold
from palate.store.records import Restrictions

router = APIRouter(tags=["Households"], prefix="/v1/households")
Day = Annotated[int, Path(ge=1, le=MOST_DAYS)]
Seen = Annotated[Id | None, Query(description="The recipe that is meant. Another is left alone.")]
ATTEMPTS = 20
"""How often a change is made again because another came first."""


@dataclass(frozen=True)
class MemberView:
    user_id: str
    name: str | None
    appetite: float
    restrictions: Restrictions


@dataclass(frozen=True)
class WeekView:
    week_id: str
    start: datetime.date
    plan: Plan | None
    obstacles: tuple[str, ...]
    changes: tuple[str, ...]
    cooked: list[Slot]
    bought: list[str]
    can_undo: bool


@dataclass(frozen=True)
class HouseholdView:
    household_id: str
    members: list[MemberView]
    preferences: Preferences
    week: WeekView | None
    history: tuple[Served, ...]


@router.post("")
def found_household(body: FounderBody, request: Request) -> HouseholdView:
    """The user's household, which is a new one if they have none."""
    worker = worker_of(request)
    founder = Membership(body.user_id, body.name, body.appetite)
    return _changed(worker, worker.store.households.found(founder))


@router.get("/{household_id}")
def household(household_id: Id, request: Request) -> HouseholdView:
    """Its week is checked, and `changes` tells of each meal that had to be replaced."""
    return _changed(worker_of(request), household_id)


@router.patch("/{household_id}")
async def set_preferences(
    household_id: Id, body: PreferencesBody, request: Request
) -> HouseholdView:
    """Change the preferences that are given. The week keeps every meal that still suits."""
    given = {name: getattr(body, name) for name in body.model_fields_set}

    def change(state: State) -> State:
        return state.but(preferences=state.preferences.but(**given))

    return await _planned(request, household_id, change)


@router.delete("/{household_id}", status_code=204)
def delete_household(household_id: Id, request: Request) -> None:
    """Erase its weeks, ticks and list of members. Their own likes and restrictions stay."""
    worker_of(request).store.households.delete(household_id)


@router.patch("/{household_id}/members/{user_id:path}")
def set_member(household_id: Id, user_id: Id, body: MemberBody, request: Request) -> HouseholdView:
    """Add a member, who leaves any other household, or change what is given of one."""
    worker = worker_of(request)
    worker.store.households.join(
        household_id, user_id, body.model_dump(exclude_unset=True), MOST_MEMBERS
    )
    return _changed(worker, household_id)


@router.delete("/{household_id}/members/{user_id:path}", status_code=204)
def remove_member(household_id: Id, user_id: Id, request: Request) -> None:
    """Their restrictions stop applying. The household is deleted with its last member."""
    worker_of(request).store.households.remove(household_id, user_id)


@router.post("/{household_id}/week")
async def new_week(household_id: Id, body: WeekBody, request: Request) -> HouseholdView:
    """Plan seven days. Pinned meals stay, and the old week's past days go into the history."""
    start = body.start or datetime.date.today()

    def change(state: State) -> State:
        is_done = state.week and body.replaces not in (None, state.week.week_id)
        return state if is_done else state.with_new_week(start)

    return await _planned(request, household_id, change)


@router.post("/{household_id}/week/undo")
def undo_new_week(household_id: Id, request: Request) -> HouseholdView:
    """Bring back the week before, with its pins and ticks."""
    return _changed(worker_of(request), household_id, State.undone)


@router.post("/{household_id}/week/meals/{day}/{meal}/reroll")
async def reroll(
    household_id: Id, day: Day, meal: MealName, request: Request, recipe_id: Seen = None
) -> HouseholdView:
    """Replace one meal, and any leftovers of it that are not pinned."""

    def rerolled(state: State) -> Meal:
        found = state.current.meal_at(Slot(day=day, meal=meal), recipe_id)
        if found.cooked:
            raise PalateError(f"{found.name} has been cooked already.")
        return found

    return await _planned(request, household_id, _unchanged, rerolled)


@router.patch("/{household_id}/week/meals/{day}/{meal}")
def mark_meal(
    household_id: Id,
    day: Day,
    meal: MealName,
    body: MarksBody,
    request: Request,
    recipe_id: Seen = None,
) -> HouseholdView:
    """Say that a meal is pinned or cooked, or that it is not."""
    slot, marks = Slot(day=day, meal=meal), body.model_dump(exclude_unset=True)
    return _changed(
        worker_of(request), household_id, lambda state: state.marked(slot, recipe_id, **marks)
    )


@router.delete("/{household_id}/week/changes")
def dismiss_changes(household_id: Id, request: Request) -> HouseholdView:
    """Say that the week's `changes` have been read."""
    return _changed(worker_of(request), household_id, lambda state: state.but(changes=()))


@router.put("/{household_id}/week/ticks", status_code=204)
def tick(household_id: Id, body: TickBody, request: Request) -> None:
    """Tick a line of the shopping list. It stays ticked until more than `quantity` is needed."""
    quantity = body.quantity if body.bought else None
    worker_of(request).store.households.tick(household_id, body.week_id, body.name, quantity)


@router.get(
    "/{household_id}/week.ics",
    response_class=Response,
    responses={200: {"content": {"text/calendar": {}}}},
)
def week_calendar(household_id: Id, request: Request) -> Response:
    """The week as iCalendar. Importing it again replaces the earlier events."""
    week = _changed(worker_of(request), household_id).week
    if week is None or week.plan is None:
        raise PalateError("The household has no week yet. Make one first.")
    return Response(to_ical(week.plan, household_id), media_type="text/calendar")


def _unchanged(state: State) -> State:
    return state


async def _planned(
    request: Request,
    household_id: str,
    change: Callable[[State], State],
    reroll: Callable[[State], Meal] | None = None,
) -> HouseholdView:
    worker = worker_of(request)
    return await solving(worker, lambda: _changed(worker, household_id, change, reroll))


def _changed(
    worker: Worker,
    household_id: str,
    change: Callable[[State], State] = _unchanged,
    reroll: Callable[[State], Meal] | None = None,
) -> HouseholdView:
    """Make a change, check the week, and save whatever differs."""
    households = worker.store.households
    for _ in range(ATTEMPTS):
        stored = households.read(household_id)
        before = State.model_validate(stored.state)
        state = change(before)
        if state.week or reroll:
            result = checked(worker.live, stored.members, state, reroll(state) if reroll else None)
        else:
            result = Checked(state, None)
        state = result.state
        if state == before:
            return _view(worker, stored, result)
        weeks = [week.week_id for week in (state.week, state.previous) if week]
        if households.save(stored, state.model_dump(mode="json"), weeks):
            return _view(worker, stored, result)
    raise HTTPException(409, "The household is being changed elsewhere. Try again.", RETRY_SOON)


def _view(worker: Worker, stored: StoredHousehold, result: Checked) -> HouseholdView:
    state, plan, view = result.state, result.plan, None
    if week := state.week:
        ticks = stored.ticks.get(week.week_id, {})
        purchases = plan.shopping if plan else ()
        view = WeekView(
            week.week_id,
            week.start,
            plan,
            result.obstacles,
            state.changes,
            cooked=[
                Slot(day=each.pin.day, meal=each.pin.meal) for each in week.meals if each.cooked
            ],
            bought=[each.name for each in purchases if ticks.get(each.name, -1) >= each.quantity],
            can_undo=state.previous is not None,
        )
    members = [
        MemberView(**vars(member), restrictions=worker.store.user(member.user_id).restrictions)
        for member in stored.members
    ]
    return HouseholdView(stored.household_id, members, state.preferences, view, state.history)
