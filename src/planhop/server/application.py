"""The one place where the server is put together."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from planhop.app.api import Internals, Planhop
from planhop.app.settings import ServerSettings
from planhop.app.sources.refresher import Refresher
from planhop.conversations.watching import Watcher
from planhop.server import api, inbox, openai, opensearch, pages, webhooks
from planhop.server.access import Gate
from planhop.server.embedding import Backlog
from planhop.server.fills import Fills
from planhop.server.metrics import Metrics
from planhop.server.middleware import RequestChecks
from planhop.server.problems import Problem, as_problem
from planhop.server.runs import Runs
from planhop.server.sites import SHOPPER_ROUTES
from planhop.server.uploads import Uploads

_ERROR_BODIES: dict[str, Callable[[Problem], object]] = {
    "/v1/": openai.error_body,
    "/_plugins/": opensearch.error_body,
    "": lambda problem: {"error": problem.message},
}


def create_app(planhop: Planhop, settings: ServerSettings | None = None) -> FastAPI:
    """`settings` overrule the `[server]` table. `planhop` stays yours to close, on the app's event loop."""
    internals = Internals.of(planhop)
    settings = settings or internals.components.settings.server
    gate, metrics = Gate(internals, settings), Metrics()
    runs = Runs(
        internals, settings.limits.runs, metrics, shared=len(settings.keys) > 1 or bool(settings.oidc)
    )
    responders = webhooks.responders_of(planhop)
    watcher = Watcher(internals.components.conversations)
    backlog = Backlog(internals.components, gate.brands, runs.is_busy)
    refresher = Refresher(internals.components, internals.teams, gate.brands, backlog.wake)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        is_shared = internals.components.store.shared
        taking_up = asyncio.create_task(runs.keep_taking_up()) if is_shared else asyncio.Future()
        keeping_up = asyncio.create_task(inbox.keep_up(internals, gate.brands))
        embedding = asyncio.create_task(backlog.keep_embedding())
        try:
            await runs.take_up_interrupted()
            async with webhooks.running(responders), refresher.running():
                yield
        finally:
            taking_up.cancel()
            keeping_up.cancel()
            embedding.cancel()
            await runs.stop()

    app = FastAPI(
        title="planhop",
        version=version("planhop"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # both of these pages load from a CDN
        redoc_url=None,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError), _handle),
        telemetry={
            "tracing": internals.components.settings.telemetry,
            "metrics": False,
            "logs": False,
            "auto_configure": False,
        },
    )
    app.state.gate, app.state.runs, app.state.metrics = gate, runs, metrics
    app.state.responders, app.state.uploads = responders, Uploads()
    app.state.refresher = refresher
    app.state.drawing = asyncio.Semaphore(2)  # each page that is drawn takes a process
    app.state.watcher = watcher
    app.state.fills = Fills(runs)
    app.state.backlog = backlog
    app.add_middleware(RequestChecks, settings, metrics, _refusal)
    for router in (*api.ROUTERS, openai.router, opensearch.router, webhooks.router, pages.router):
        app.include_router(router)
    return app


def _refusal(request: Request, error: Exception) -> Response:
    path: str = request.scope["path"]
    problem = as_problem(error, public=path.startswith((SHOPPER_ROUTES, webhooks.WEBHOOKS)))
    body = next(shape for prefix, shape in _ERROR_BODIES.items() if path.startswith(prefix))
    return JSONResponse(body(problem), problem.status_code, problem.headers)


async def _handle(request: Request, error: Exception) -> Response:
    return _refusal(request, error)
