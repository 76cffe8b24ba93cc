"""A user's feedback and restrictions, and the export and deletion of their data."""

from dataclasses import dataclass
from datetime import UTC, datetime

from fastapi import APIRouter, Request

from palate.data.schema import Opinion
from palate.ranking.query import Options, Query, parse
from palate.ranking.recommender import Recommender
from palate.service.bodies import FeedbackBody, Id, RestrictionsBody
from palate.service.routes.recipes import edition_with
from palate.service.worker import worker_of
from palate.store.records import Feedback, Restrictions

router = APIRouter(tags=["Users"])


@dataclass(frozen=True)
class UserData:
    user_id: str
    restrictions: Restrictions
    feedback: list[Feedback]
    trained_on: dict[str, Opinion]


@router.post("/v1/feedback")
def feedback(body: FeedbackBody, request: Request) -> Feedback:
    """Say what a user made of a recipe. It replaces whatever they said of it before."""
    edition_with(body.recipe_id, request)
    if body.rating is None:
        opinion = Opinion.LIKE if body.liked else Opinion.DISLIKE
        given = Feedback(body.user_id, body.recipe_id, opinion, None, datetime.now(UTC))
    else:
        given = Feedback.of_stars(body.user_id, body.recipe_id, body.rating, datetime.now(UTC))
    worker_of(request).store.record(given)
    return given


@router.delete("/v1/feedback", status_code=204)
def withdraw_feedback(user_id: Id, recipe_id: Id, request: Request) -> None:
    """Take back stored feedback. What the model was trained on stays until it is retrained."""
    worker_of(request).store.withdraw(user_id, recipe_id)


@router.put("/v1/users/{user_id:path}/restrictions")
def save_restrictions(user_id: Id, body: RestrictionsBody, request: Request) -> Restrictions:
    """Replace the diet and allergens that apply to every answer for this user."""
    worker = worker_of(request)
    # A misspelt allergen is refused now. One that is already saved need be in no recipe.
    saved = worker.store.person(user_id).restrictions.avoid
    typed = {"diet": body.diet, "avoid": [term for term in body.avoid if term not in saved]}
    worker.live.current().recommender.select(parse(Options, typed))
    restrictions = Restrictions(body.diet, body.avoid)
    worker.store.restrict(user_id, restrictions)
    return restrictions


@router.get("/v1/users/{user_id:path}")
def export_user(user_id: Id, request: Request) -> UserData:
    """All that is held on a user. An opinion is 1 for a like, 0 for seen and -1 for a dislike."""
    worker = worker_of(request)
    person = worker.store.person(user_id)
    trained_on = {} if person.deleted else _history(worker.live.edition.recommender, user_id)
    return UserData(user_id, person.restrictions, worker.store.feedback_of(user_id), trained_on)


@router.delete("/v1/users/{user_id:path}", status_code=204)
def delete_user(user_id: Id, request: Request) -> None:
    """Erase their feedback and restrictions, and hide what the model learned of them."""
    worker_of(request).store.delete_user(user_id)


def _history(recommender: Recommender, user_id: str) -> dict[str, Opinion]:
    history = recommender.person(parse(Query, {"user": user_id})).histories
    pairs = zip(history.rows.items.tolist(), history.opinions.tolist(), strict=True)
    return {recommender.catalogue.ids[recipe]: Opinion(opinion) for recipe, opinion in pairs}
