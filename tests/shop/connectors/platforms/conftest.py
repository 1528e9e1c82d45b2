from types import SimpleNamespace

import pytest

from planhop.http.client import HttpClient
from planhop.http.settings import HttpSettings
from planhop.shop.connectors.platforms.factory import open_platform
from planhop.shop.settings import ShopSettings
from tests.shop.connectors.platforms.kit import FAKES


@pytest.fixture
def served(serve, monkeypatch):
    """Starts a fake, with its secrets in the environment and its settings as `table`."""

    async def start(kind, *shop, tls=None):
        fake = FAKES[kind](*shop)
        fake.server = await serve(fake, tls=tls)
        fake.table = fake.settings(fake.server.url)
        for name, value in fake.environment.items():
            monkeypatch.setenv(name, value)
        return fake

    return start


@pytest.fixture
async def connect(open_store):
    """Each call is as a new process on the same store."""
    opened = []

    def open_(fake, *, brand="default", timeout=30, **more):
        settings = ShopSettings(platform=fake.table | more)
        http = HttpClient(HttpSettings(timeout=timeout))
        services = SimpleNamespace(store=open_store(), brand=brand, http=http)
        opened.extend([shop := open_platform(settings.platform, services, settings.currency), http])
        return shop

    yield open_
    for each in opened:
        await each.close()
