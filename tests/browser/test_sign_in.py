"""The page's sign-in with OpenID Connect."""

import pytest
from playwright.async_api import expect

from tests.app.test_access import ACCESS, stocked
from tests.server.provider import SECRET, Provider

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_signing_in_leads_back_to_the_screen_and_shows_the_groups_documents(visit, stack, monkeypatch):
    await (provider := Provider()).start(None)
    stack.push_async_callback(provider.stop)
    monkeypatch.setenv("CLIENT_SECRET", SECRET)
    oidc = {
        "issuer": provider.url,
        "client_id": "planhop",
        "client_secret_env": "CLIENT_SECRET",
        "name": "Acme",
    }
    config = {"access": ACCESS, "server": {"oidc": oidc | {"roles": {"user": ["hr"]}}}}
    tab = await visit(config=config, path="/?code=planted&state=another")
    tab.origins.append(provider.url)
    await stocked(tab.app)
    await expect(tab.page.get_by_role("alert")).to_contain_text("not begun in this tab")
    await tab.page.goto(f"{tab.client.address}/#/documents")
    for choice, said in (("Deny", "did not sign you in"), ("guests", "in no group that may use this server")):
        await tab.button("Sign in with Acme").click()
        await tab.page.get_by_role("link", name=choice).click()
        await expect(tab.page.get_by_role("alert")).to_contain_text(said)
    await tab.button("Sign in with Acme").click()
    await tab.page.get_by_role("link", name="hr").click()
    await expect(tab.page.get_by_text("pay.csv").first).to_be_visible()
    await tab.page.reload()
    await expect(tab.page.get_by_text("pay.csv").first).to_be_visible()
    await expect(tab.page.get_by_text("board.csv")).to_have_count(0)
    assert (tab.page.url, await tab.page.context.cookies()) == (f"{tab.client.address}/#/documents", [])
    await tab.button("Sign out").click()
    await expect(tab.button("Sign in with Acme")).to_be_visible()
