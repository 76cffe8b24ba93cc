"""Errors as responses. Each is `{"detail": "what is wrong, and what to do"}`."""

import logging
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

from palate.errors import PalateError
from palate.store.database import UnavailableError
from palate.store.households import NoHouseholdError

log = logging.getLogger(__name__)
RETRY_SOON = {"Retry-After": "1"}


class ErrorBody(BaseModel):
    detail: str


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    printable = detail.encode(errors="replace").decode()  # It may quote half a surrogate pair.
    body = ErrorBody(detail=printable).model_dump_json()
    return Response(body, status, headers, "application/json")


async def _mistaken(_: Request, error: PalateError) -> Response:
    return problem(422, str(error))


async def _unknown(_: Request, error: NoHouseholdError) -> Response:
    return problem(404, str(error))


async def _unavailable(_: Request, error: UnavailableError) -> Response:
    log.error("%s", error)
    return problem(503, "The database is unavailable. Try again.", RETRY_SOON)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    place = (
        ".".join(str(each) for each in first["loc"][1:] if each not in ("one", "batch"))
        or "The body"
    )
    if first["type"] == "json_invalid":
        return problem(422, f"The body is not JSON, at character {place}: {first['ctx']['error']}.")
    if isinstance(first.get("input"), bytes):
        return problem(415, "Send the body with `Content-Type: application/json`.")
    if first["type"] == "extra_forbidden":
        return problem(422, f"Unknown field {place!r:.80}. The fields are in /openapi.json.")
    return problem(422, f"{place:.80}: {first['msg'].removeprefix('Value error, ')}.")


HANDLERS: dict[int | type[Exception], Callable[[Request, Any], Coroutine[Any, Any, Response]]] = {
    PalateError: _mistaken,
    NoHouseholdError: _unknown,
    UnavailableError: _unavailable,
    RequestValidationError: _invalid,
}
