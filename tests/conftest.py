import gc
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

from planhop import Planhop, ScriptedModel
from planhop.store import opening
from planhop.store.location import location_of
from tests.fakes import fake_models
from tests.servers import new_database

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_stores") and "location" in metafunc.fixturenames:
        metafunc.parametrize("location", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def location(request, tmp_path):
    """Where the test's one store is: a `Path`, or else a URL."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield tmp_path / "store"
    else:
        with new_database() as url:
            yield url


@pytest.fixture
async def open_store(location):
    """Each call opens that store afresh, as another process would."""
    opened = []

    def open_():
        opened.append(opening.open_store(location_of(location)))
        return opened[-1]

    yield open_
    for store in opened:
        await store.close()


@pytest.fixture
def store(open_store):
    return open_store()


@pytest.fixture
async def make_app(location):
    """Builds a `Planhop` on a scripted model and word-overlap encoders. All of a test's share one store."""
    made = []

    def make(model=(), *, config=None, capable=False, **options):
        chat = model if isinstance(model, ScriptedModel | dict) else ScriptedModel(model, capable=capable)
        made.append(Planhop(location, config=config or {}, model=fake_models(chat), **options))
        return made[-1]

    yield make
    for app in made:
        await app.close()


def pytest_terminal_summary(terminalreporter):
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count} skipped: {reason.removeprefix('Skipped: ')}", yellow=True)


def pytest_collection_finish():
    """Sweeping all that the suite imports can stall the event loop for longer than a test's time-out."""
    gc.freeze()
