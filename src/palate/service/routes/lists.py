"""Recommendations, similar recipes and search."""

from dataclasses import dataclass

from fastapi import APIRouter, Request, Response
from pydantic import TypeAdapter

from palate.ranking.answer import Answer, Recommendation
from palate.service.bodies import RecommendationBody, SearchBody, SimilarBody
from palate.service.worker import worker_of

router = APIRouter(tags=["Lists"])


@dataclass(frozen=True)
class Listing:
    recipes: list[Recommendation]
    avoided: tuple[str, ...]
    notes: tuple[str, ...]


_LISTING = TypeAdapter(Listing)


@router.post("/v1/recommendations", response_model=Listing)
async def recommendations(query: RecommendationBody, request: Request) -> Response:
    """A list for one person, under their saved restrictions and with their feedback."""
    return _response(await worker_of(request).recommend(query))


@router.post("/v1/similar", response_model=Listing)
def similar(query: SimilarBody, request: Request) -> Response:
    """Recipes like one recipe or, with `healthier`, healthier ones of the same kind."""
    return _response(worker_of(request).live.answer_similar(query))


@router.post("/v1/search", response_model=Listing)
def search(query: SearchBody, request: Request) -> Response:
    """The recipes with these words in their name or ingredients."""
    return _response(worker_of(request).live.answer_search(query))


def _response(answer: Answer) -> Response:
    listing = Listing(answer.recipes, answer.avoided, answer.notes)
    return Response(_LISTING.dump_json(listing), media_type="application/json")
