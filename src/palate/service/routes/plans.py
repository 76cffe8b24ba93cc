"""Meal plans. The solver has one thread on each worker, so that lists never wait for it."""

from collections.abc import Callable
from typing import TypeVar

from anyio import to_thread
from fastapi import APIRouter, HTTPException, Request

from palate.planning.plan import Plan
from palate.planning.planner import make_plan
from palate.ranking.recommender import Recommender
from palate.service.bodies import PlanBody
from palate.service.problems import RETRY_SOON
from palate.service.settings import MOST_PLANS
from palate.service.worker import Worker, worker_of

router = APIRouter(tags=["Plans"])
T = TypeVar("T")


@router.post("/v1/plans")
async def plans(query: PlanBody, request: Request) -> Plan:
    """Meals and their shopping list. To change one meal, pin the others and exclude its recipe."""
    worker = worker_of(request)
    return await solving(worker, lambda: make_plan(Recommender(worker.live), query))


async def solving(worker: Worker, work: Callable[[], T]) -> T:
    """Do some work on the solver's thread, unless too much is waiting for it."""
    if worker.plans >= MOST_PLANS:
        raise HTTPException(429, "Too many plans are being made. Try again.", RETRY_SOON)
    worker.plans += 1
    try:
        return await to_thread.run_sync(work, limiter=worker.solver)
    finally:
        worker.plans -= 1
