"""A user's restrictions, and the export and deletion of their data."""

from dataclasses import dataclass
from itertools import accumulate

from fastapi import APIRouter, HTTPException, Request
from fastapi.routing import APIRoute
from starlette.routing import Match
from starlette.types import Scope

from palate.data.schema import Opinion
from palate.ranking.query import MOST_TERMS, Options, Query, SavedTerm, parse
from palate.ranking.users import Users
from palate.service.bodies import Id, RestrictionsBody, RestrictionsChangeBody
from palate.service.worker import worker_of
from palate.store.households import StoredHousehold
from palate.store.records import Event, Feedback, Restrictions, StoredUser
from palate.trained.model import TrainedModel

_RESTRICTIONS = "/v1/users/{user_id:path}/restrictions"


class _RestrictionsRoute(APIRoute):
    """Starlette routes by the decoded path, but `u1%2Frestrictions` is only an id."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        last = scope["raw_path"].rpartition(b"/")[2]
        return (Match.NONE, {}) if b"%2f" in last.lower() else super().matches(scope)


router = APIRouter(tags=["Users"])
restrictions_router = APIRouter(tags=["Users"], route_class=_RestrictionsRoute)


@dataclass(frozen=True)
class NamedFeedback(Feedback):
    name: str | None


@dataclass(frozen=True)
class UserData:
    user_id: str
    restrictions: Restrictions
    feedback: list[NamedFeedback]
    events: list[Event]
    trained_on: dict[str, Opinion]
    trained_on_names: dict[str, str]
    household: StoredHousehold | None


@restrictions_router.put(_RESTRICTIONS)
def save_restrictions(user_id: Id, body: RestrictionsBody, request: Request) -> Restrictions:
    """Replace the diet and allergens that apply to every answer for this user.

    A phrase is saved as the foods that it names, and the answer lists them.
    """
    restrictions = _within_limit(_as_saved(user_id, body, request))
    worker_of(request).store.restrict(user_id, restrictions)
    return restrictions


@restrictions_router.patch(_RESTRICTIONS)
def change_restrictions(
    user_id: Id, body: RestrictionsChangeBody, request: Request
) -> Restrictions:
    """Add or remove some, and leave those that another device has saved meanwhile."""
    added = _as_saved(user_id, body.add, request)

    def edit(saved: Restrictions) -> Restrictions:
        diet = dict.fromkeys(
            each for each in saved.diet + added.diet if each not in body.remove.diet
        )
        avoid = dict.fromkeys(
            each for each in saved.avoid + added.avoid if each not in body.remove.avoid
        )
        return _within_limit(Restrictions(tuple(diet), tuple(avoid)))

    return worker_of(request).store.edit_restrictions(user_id, edit)


def _as_saved(user_id: str, body: RestrictionsBody, request: Request) -> Restrictions:
    """A misspelt allergen is refused now. One that is already saved need be in no recipe."""
    saved = _stored_user(user_id, request).restrictions.avoid
    avoid = tuple(SavedTerm(term) if term in saved else term for term in body.avoid)
    options = Options.model_construct(diet=body.diet, avoid=avoid)
    found = worker_of(request).live.current().pipeline.eligibility(options).restrictions
    return Restrictions(body.diet, tuple(dict.fromkeys(each.name for each in found)))


def _within_limit(restrictions: Restrictions) -> Restrictions:
    if len(restrictions.avoid) > MOST_TERMS:
        raise HTTPException(422, f"avoid: give at most {MOST_TERMS} foods.")
    return restrictions


@restrictions_router.get(_RESTRICTIONS)
def restrictions(user_id: Id, request: Request) -> Restrictions:
    """The diet and allergens that apply to every answer for this user."""
    return _stored_user(user_id, request).restrictions


@restrictions_router.delete(_RESTRICTIONS, status_code=204)
def clear_restrictions(user_id: Id, request: Request) -> None:
    """Remove them all. The user's feedback stays."""
    if _stored_user(user_id, request).restrictions != Restrictions():
        worker_of(request).store.restrict(user_id, Restrictions())


@router.get("/v1/users/{user_id:path}")
def export_user(user_id: Id, request: Request) -> UserData:
    """All that is held on a user. An opinion is 1 for a like, 0 for seen and -1 for a dislike."""
    worker, stored = worker_of(request), _stored_user(user_id, request, ends_path=True)
    trained_on = {} if stored.deleted else _history(worker.live.snapshot.pipeline.model, user_id)
    catalogue = worker.live.snapshot.pipeline.catalogue

    def name(recipe_id: str) -> str | None:
        return catalogue.title(catalogue.find([recipe_id])[0]) if recipe_id in catalogue else None

    given = worker.store.feedback_of(user_id) if stored.opinions else []
    feedback = [NamedFeedback(**vars(each), name=name(each.recipe_id)) for each in given]
    names = {recipe_id: name(recipe_id) or recipe_id for recipe_id in trained_on}
    events = worker.store.events_of(user_id) if stored.events else []
    households = worker.store.households
    household = households.read(found) if (found := households.id_for(user_id)) else None
    return UserData(user_id, stored.restrictions, feedback, events, trained_on, names, household)


@router.delete("/v1/users/{user_id:path}", status_code=204)
def delete_user(user_id: Id, request: Request) -> None:
    """Erase their feedback, restrictions and membership, and hide what the model learned."""
    _stored_user(user_id, request, ends_path=True)
    worker_of(request).store.delete_user(user_id)


def _stored_user(user_id: str, request: Request, *, ends_path: bool = False) -> StoredUser:
    """What is stored of a user, unless the id is a slip for another's: "u1/" or "u1/feedback"."""
    worker = worker_of(request)

    def has_rows(user: str, stored: StoredUser) -> bool:
        is_trained = not stored.deleted and worker.live.trained.model.users.row_of(user) >= 0
        return (
            is_trained
            or bool(stored.opinions or stored.events)
            or stored.restrictions != Restrictions()
        )

    stored = worker.store.user(user_id)
    is_escaped = b"%2f" in request.scope["raw_path"].lower().split(b"/")[-1 if ends_path else -2]
    if "/" not in user_id or is_escaped or has_rows(user_id, stored):
        return stored
    meant = [user_id.strip("/")] if user_id != user_id.strip("/") else []
    if ends_path and not stored.deleted:
        starts = accumulate(user_id.split("/")[:-1], "{}/{}".format)
        meant += [start for start in starts if has_rows(start, worker.store.user(start))]
    if meant:
        raise HTTPException(
            404,
            f"No user has the id {user_id!r}. Did you mean {meant[-1]!r}? If the slashes belong "
            "to the id, write them as %2F.",
        )
    return stored


def _history(model: TrainedModel, user_id: str) -> dict[str, Opinion]:
    history = Users.asking(model, parse(Query, {"user": user_id})).histories
    pairs = zip(history.rows.items.tolist(), history.opinions.tolist(), strict=True)
    return {model.catalogue.ids[recipe]: Opinion(opinion) for recipe, opinion in pairs}
