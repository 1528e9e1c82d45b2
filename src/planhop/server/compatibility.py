"""What the OpenAI and OpenSearch routes share: the names of models, and how a request is refused."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute

from planhop.app.api import Internals
from planhop.core.errors import did_you_mean
from planhop.core.variation import Variation
from planhop.integrations.variation import model_names, varied
from planhop.models.settings import Role
from planhop.server.access import Caller
from planhop.server.problems import Problem, as_problem


class Refusal(Problem):
    """A problem with one field of the request."""

    def __init__(self, field: str, message: str, status: int = 400) -> None:
        super().__init__(status, message)
        self.field = field


def unsupported(field: str, mend: str = "leave it out") -> Refusal:
    return Refusal(field, f"{field} is not supported; {mend}")


class Route(APIRoute):
    """Both protocols answer a malformed body with 400, where FastAPI has 422."""

    def get_route_handler(self) -> Callable[[Request], Awaitable[Response]]:  # type: ignore[override]
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                raise Problem(400, as_problem(error).message) from None

        return handler


def role_with(caller: Caller, model: str, field: str) -> Role | None:
    """A role that has this model. `None` stands for each role's own."""
    names = model_names(caller.planhop)
    if model not in names:
        mend = did_you_mean(model[:200], names)
        raise Refusal(field, f"{field}: there is no model {model[:100]!r} in /v1/models; {mend}", 404)
    return names[model]


def with_variation(caller: Caller, variation: Variation) -> Caller:
    return replace(caller, internals=Internals.of(varied(caller.internals.planhop, variation)))
