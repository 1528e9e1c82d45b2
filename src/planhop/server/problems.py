"""Every failure becomes a status and one line."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from planhop.core.errors import ConflictError, InputError, ModelError, PlanhopError, StoreError
from planhop.engine.guarding import storable
from planhop.guards.guardrails import Blocked

logger = logging.getLogger("planhop.server")

_LONGEST = 500
_STATUSES = {InputError: 400, Blocked: 400, ConflictError: 409, ModelError: 502, StoreError: 503}
_FRAMEWORK_MESSAGES = {
    404: "there is no such route; /api/openapi.json lists them",
    405: "this route does not take that method; /api/openapi.json lists those that it does",
}
CHALLENGE = {"WWW-Authenticate": "Bearer"}  # not Basic, which a browser would remember and send unasked


class Problem(HTTPException):
    """Raise it anywhere in a request. Its message is fit for whoever called, shoppers included."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        self.message = " ".join(storable(message).split())[:_LONGEST]
        super().__init__(status, self.message, headers)


def too_many(message: str, seconds: int = 1) -> Problem:
    return Problem(429, message, {"Retry-After": str(seconds)})


def as_problem(error: Exception, *, public: bool = False) -> Problem:
    """A `public` caller is not told of our faults, which may name files, tools and settings."""
    match error:
        case Problem():
            return error
        case HTTPException(status_code=status):
            return Problem(status, _FRAMEWORK_MESSAGES.get(status, error.detail), error.headers)
        case RequestValidationError():
            return Problem(422, _in_words(error.errors()[0]))
        case ClientDisconnect():
            return Problem(400, "the request was cut off; send it again")
        case PlanhopError():
            status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 502)
            if isinstance(error, Blocked) or not public:
                return Problem(status, str(error))
            logger.warning("a shopper's request failed: %s", error)
            return Problem(status, "that did not work just now; please try again")
    logger.error("a request failed", exc_info=error)
    return Problem(500, "planhop has a fault; the server's log has the details")


def _in_words(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"][1:])) or "the body"
    if fault["type"] == "json_invalid":
        return f"the body is not valid JSON at character {place}; mend it"
    if isinstance(fault.get("input"), bytes):
        return "the body was not sent as JSON; set Content-Type to application/json"
    if fault["type"] == "missing":
        return f"{place} is missing; add it"
    if fault["type"] == "string_too_short":
        return f"{place} is empty; fill it in"
    if fault["type"] == "string_too_long":
        return f"{place} is over {fault['ctx']['max_length']:,} characters; shorten it"
    if fault["type"] == "extra_forbidden":
        return f"there is no field {place}; leave it out"
    problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{place} is wrong: {problem}"
