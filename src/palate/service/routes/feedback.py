"""Ratings, likes and events."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Request

from palate.data.events import EFFECTS, effect_of
from palate.data.schema import Opinion
from palate.errors import PalateError, unknown
from palate.ranking.live import LiveModel
from palate.service.bodies import FeedbackBodies, FeedbackBody, Id
from palate.service.metrics import count_liked
from palate.service.worker import worker_of
from palate.store.records import Event, Feedback

router = APIRouter(tags=["Users"])


@dataclass(frozen=True)
class Recorded:
    recorded: int
    skipped: list[str]
    """Why each of the others was not, after its place in the batch."""


@router.post("/v1/feedback")
def feedback(
    body: Annotated[FeedbackBodies, Body()], request: Request
) -> Feedback | Event | Recorded:
    """Say what a user made of a recipe, or did with it. A list of these is a batch.

    A rating or a like replaces an earlier one, and events add up.
    """
    worker = worker_of(request)
    accepted: list[tuple[FeedbackBody, Feedback | Event]] = []
    skipped = []
    for place, each in enumerate(body if isinstance(body, list) else [body]):
        try:
            if record := _record_of(each, worker.live):
                accepted.append((each, record))
            else:
                skipped.append(f"{place}: The event {each.event!r} is ignored.")
        except (HTTPException, PalateError) as error:
            if each is body:
                raise
            skipped.append(f"{place}: {getattr(error, 'detail', error)}")
    worker.store.record(*(record for _, record in accepted))
    if lists := {each.list_id for each, record in accepted if each.list_id and record.opinion > 0}:
        for list_id in worker.store.note_liked_lists(lists):
            count_liked(list_id)
    return Recorded(len(accepted), skipped) if isinstance(body, list) or skipped else accepted[0][1]


@router.delete("/v1/feedback", status_code=204)
def withdraw_feedback(user_id: Id, recipe_id: Id, request: Request) -> None:
    """Take back stored feedback and events. What training learned stays until the next one."""
    worker_of(request).store.withdraw(user_id, recipe_id)


def _record_of(body: FeedbackBody, live: LiveModel) -> Feedback | Event | None:
    """None for an event that is ignored."""
    snapshot, now = live.knowing(body.recipe_id), datetime.now(UTC)
    if body.recipe_id not in snapshot.pipeline.catalogue and body.recipe_id not in snapshot.dropped:
        raise HTTPException(404, f"No recipe has the id {body.recipe_id!r}.")
    pair, date = (body.user_id, body.recipe_id), min(body.date or now, now)
    if body.rating is not None:
        return Feedback.of_stars(*pair, body.rating, date)
    if body.event is None:
        return Feedback(*pair, Opinion.LIKE if body.liked else Opinion.DISLIKE, None, date)

    name = body.event.strip().lower()
    meanings = {word: word for word in EFFECTS} | dict(live.trained.model.events)
    if body.weight is None and name not in meanings:
        raise PalateError(
            f"{unknown('event', name, meanings)} Give its weight, or train with --event."
        )
    effect = effect_of(meanings[name] if body.weight is None else body.weight)
    if effect is None:
        return None
    # With neither an id nor a time, a retry cannot be told from a repeat. So an event that adds up
    # counts once a day. A decisive one is always kept, as it may undo another of the same day.
    moment = body.date or (now if effect.is_decisive else now.date())
    return Event(*pair, name, body.event_id or moment.isoformat(), *effect, date)
