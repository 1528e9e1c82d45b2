from contextlib import AsyncExitStack

import pytest

from tests.scripts import over  # noqa: F401
from tests.server.kit import serving


@pytest.fixture
async def serve(make_app):
    """`client = await serve(make_app(...))`. Asking for `make_app` makes its stores close last."""
    async with AsyncExitStack() as servers:
        yield lambda planhop, settings=None: servers.enter_async_context(serving(planhop, settings))
