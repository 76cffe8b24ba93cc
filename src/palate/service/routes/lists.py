"""Recommendations, similar recipes, search and a newcomer's first dishes."""

from fastapi import APIRouter, Request, Response

from palate.ranking.pipeline import Pipeline
from palate.service.answers import AnswerBody, body_of
from palate.service.bodies import RecommendationBody, SearchBody, SimilarBody
from palate.service.worker import worker_of

router = APIRouter(tags=["Lists"])


@router.post("/v1/recommendations", response_model=AnswerBody)
async def recommendations(query: RecommendationBody, request: Request) -> Response:
    """A list for one person, under their saved restrictions and with their feedback."""
    return _json(await worker_of(request).answers.recommend(query))


@router.post("/v1/similar", response_model=AnswerBody)
def similar(query: SimilarBody, request: Request) -> Response:
    """Recipes like one recipe or, with `healthier`, healthier ones of the same kind."""
    return _json(body_of(Pipeline.similar(*worker_of(request).live.prepare(query, may_lag=True))))


@router.post("/v1/search", response_model=AnswerBody)
def search(query: SearchBody, request: Request) -> Response:
    """The recipes that match what a cook typed. `understood` says how the text was read."""
    return _json(body_of(Pipeline.search(*worker_of(request).live.prepare(query, may_lag=True))))


@router.post("/v1/starters", response_model=AnswerBody)
def starters(query: RecommendationBody, request: Request) -> Response:
    """Dishes for a newcomer to pick from: one of each cuisine or kind, and unlike each other."""
    return _json(body_of(Pipeline.starters(*worker_of(request).live.prepare(query, may_lag=True))))


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json")
