"""A source's record of its refreshes."""

import asyncio
import copy

import fsspec

from planhop.app.api import Internals
from planhop.app.settings import Settings
from planhop.app.sources.refresher import Refresher
from planhop.core.scope import Scope

BRAND = "sourced"
"""Its own, so that no other brand's documents change."""
SETTINGS = {"sources": {"wiki": {"path": "memory://release-wiki"}}, "refresh_minutes": 0}


def _refresher(app):
    internals = Internals.of(app)
    components = copy.copy(internals.components)
    components.settings = Settings.model_validate({"brands": {BRAND: SETTINGS}})
    return Refresher(components, internals.teams, [BRAND])


async def fill(app):
    fsspec.filesystem("memory").pipe_file("release-wiki/dyes.md", b"# Dyes\n\nWoad gives blue.\n")
    refresher = _refresher(app)
    async with refresher.running(), asyncio.timeout(60):
        await refresher.request(BRAND, "sources/wiki")
        while (await refresher.standings(Scope(brand=BRAND)))[0].state == "refreshing":
            await asyncio.sleep(0.05)


async def check(app):
    (wiki,) = await _refresher(app).standings(Scope(brand=BRAND))
    assert (wiki.state, wiki.changes.added.names) == ("current", ("memory://release-wiki/dyes.md",))
