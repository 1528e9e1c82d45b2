"""Adding a whole site, from a server of the test's own."""

import gzip

import pytest

from planhop.knowledge.indexing import crawling
from tests import loopback
from tests.loopback import LOOPBACK, Reply, redirect
from tests.shop.talk import Talk

serve, own_ports = loopback.serve, loopback.own_ports

HTTP = {"http": {"private": [LOOPBACK], "retries": 0}}


def page(text, *links, head=""):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    body = f"<head>{head}</head><nav>{anchors}</nav><p>{text}</p>"
    return Reply(body, headers={"Content-Type": "text/html"})


@pytest.fixture
async def site(serve):
    other = await serve(page("Another site."))
    pages = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /*/internal\n"),
        "/help": redirect("/help/"),
        "/help/": page(
            "Welcome.", "returns#top", "returns?from=menu", "faq", "internal", "../cart", "/helpers"
        ),
        "/help/returns": page("Returns take 30 days.", "deep/gifts", "logo.png", f"{other.url}/help/"),
        "/help/deep/gifts": page("Gifts are wrapped."),
        "/help/faq": page("Draft.", head='<meta name="robots" content="noindex">'),
    }
    server = await serve(lambda request: pages.get(request.path, Reply("no", 404)))
    server.pages, server.source, server.other = pages, f"{server.url}/help*", other
    yield server
    assert not other.requests


async def paths(app, site):
    return sorted(each.name.removeprefix(site.url) for each in await app.documents())


@pytest.mark.both_stores
async def test_a_site_is_read_within_its_path_and_kept_in_line_with_it(site, make_app):
    app = make_app(config=HTTP)
    report = await app.add(site.source)
    assert await paths(app, site) == ["/help/", "/help/deep/gifts", "/help/returns"]
    assert not any(each.failed for each in report.skipped)
    asked = [request.target for request in site.requests]
    assert len(asked) == len(set(asked))
    assert {"/help/internal", "/cart", "/helpers", "/help/logo.png"}.isdisjoint(asked)

    site.pages["/help/returns"] = page("Returns take 60 days.")
    del site.pages["/help/deep/gifts"]
    report = await app.add(site.source)
    assert (report.updated, report.removed) == (
        (f"{site.url}/help/returns",),
        (f"{site.url}/help/deep/gifts",),
    )
    assert "60" in (await app.search("returns"))[0].text
    assert len(await app.remove(site.source)) == 2


@pytest.mark.parametrize(
    ("reply", "robots_too"),
    [
        (Reply("down", 503), True),
        (Reply("down", 503), False),
        (Reply("no", 404), True),
        (page("Back soon."), True),
        (redirect("/maintenance"), False),
        (lambda request: None, True),
    ],
)
async def test_a_site_that_is_down_loses_nothing(site, make_app, reply, robots_too):
    app = make_app(config=HTTP)
    await app.add(site.source)
    site.pages["/maintenance"] = page("Back soon.")
    for path in [
        path for path in site.pages if path.startswith("/help") or (robots_too and "robots" in path)
    ]:
        site.pages[path] = None if callable(reply) else reply
    report = await app.add(site.source)
    (skipped,) = report.skipped
    assert skipped.failed
    assert skipped.reason.endswith("Its earlier pages stay")
    assert len(await paths(app, site)) == 3
    assert "30 days" in (await app.search("returns"))[0].text


async def test_a_page_that_fails_keeps_its_copy_and_those_behind_it(site, make_app):
    app = make_app(config=HTTP)
    await app.add(site.source)
    site.pages["/help/returns"] = Reply("down", 500)
    report = await app.add(site.source)
    assert "HTTP 500. The earlier copy stays" in next(each.reason for each in report.skipped if each.failed)
    assert len(await paths(app, site)) == 3


@pytest.mark.parametrize("start", ["/pages/*", "/sitemap.xml"])
async def test_a_sitemap_leads_to_pages_that_nothing_links_to(site, make_app, start):
    listed = f"<urlset><loc>{site.url}/pages/a</loc><loc>{site.other.url}/pages/b</loc></urlset>"
    site.pages |= {
        "/sitemap.xml": Reply(f"<sitemapindex><loc>{site.url}/more.xml.gz</loc></sitemapindex>"),
        "/more.xml.gz": Reply(gzip.compress(listed.encode())),
        "/pages/a": page("We open at nine."),
    }
    app = make_app(config=HTTP)
    await app.add(site.url + start)
    assert await paths(app, site) == ["/pages/a"]


async def test_an_endless_site_stops_at_the_limit_and_says_so(serve, make_app, monkeypatch):
    monkeypatch.setattr(crawling, "MOST_PAGES", 6)
    server = await serve(lambda request: page(request.path, f"{request.path}x"))
    report = await make_app(config=HTTP).add(f"{server.url}/*")
    assert len(report.added) == 6
    assert "6 pages" in report.skipped[0].reason


async def test_a_private_address_is_refused_unless_it_is_listed(site, make_app):
    report = await make_app().add(site.source)
    assert "http.private" in report.skipped[0].reason
    assert not site.requests


async def test_a_teams_documents_may_be_a_site(site, make_app):
    talk = Talk()
    config = {"shop": {}, "team": {"documents": {"help": [site.source]}}, **HTTP}
    talk.app = make_app(talk.models, config=config)
    assert not [check for check in await talk.app.check() if check.state == "problem"]
    assert not site.requests
    await talk.say("hello", 'say(text="Hello")')
    assert len(await paths(talk.app, site)) == 3


@pytest.mark.parametrize(
    "reply",
    [
        page("Draft.", head='<META NAME="ROBOTS" CONTENT="NOINDEX">'),
        page("Draft.", head='<meta name="robots" content="none">'),
        Reply("<!-- cut short", headers={"Content-Type": "text/html"}),
    ],
)
async def test_a_page_that_is_unwanted_or_broken_is_left_out_of_the_rest(site, make_app, reply):
    site.pages["/help/faq"] = reply
    await (app := make_app(config=HTTP)).add(site.source)
    assert await paths(app, site) == ["/help/", "/help/deep/gifts", "/help/returns"]
