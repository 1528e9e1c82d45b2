from contextlib import AsyncExitStack
from datetime import timedelta

import pytest

from tests.cluster.kit import Processes
from tests.server.conftest import serve  # noqa: F401
from tests.servers import new_database, server


@pytest.fixture
def location():
    with new_database() as url:
        yield url


@pytest.fixture
def temporal():
    """The settings that send work to the workers. Each store has its own queue."""
    return {"temporal": {"url": server("temporal")}}


@pytest.fixture
async def start_worker(make_app):
    """`name = await start_worker(make_app(config=temporal))` runs one in the test's own process."""
    from planhop.worker.service import running_worker

    async with AsyncExitStack() as workers:
        yield lambda app, slots=None: workers.enter_async_context(running_worker(app, slots, timedelta()))


@pytest.fixture
async def processes(location, tmp_path):
    async with Processes(location, tmp_path) as started:
        yield started
