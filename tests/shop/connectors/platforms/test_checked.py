"""A check that confirms a cancellation sends nothing to the platform."""

import pytest

from tests.shop.connectors.platforms.kit import ADA, FAKES
from tests.shop.order_kit import CANCEL, SECRET
from tests.shop.taught_kit import models


@pytest.mark.parametrize("kind", FAKES)
async def test_a_check_reads_the_platform_and_never_writes_to_it(served, make_app, monkeypatch, kind):
    monkeypatch.setenv("PLANHOP_SHOP_SECRET", SECRET)
    first, untouched = await served(kind), await served(kind)
    config = [
        {"shop": {"platform": each.table, "agents": ["order_management"]}} for each in (first, untouched)
    ]
    app = make_app(models(), config=config[0])
    await app.shop.sign_in("c", await app.shop.token(ADA))
    await app.ask(CANCEL[0], conversation="c")
    await app.checks.save((await app.ask("yes", conversation="c")).run_id)

    [result] = (await app.checks.run(against=config[1])).results
    assert [(each.tool, each.state) for each in result.exchanges[1].got.writes] == [("make_changes", "made")]
    assert (result.verdict, len(first.writes), untouched.writes) == ("same", 1, [])
