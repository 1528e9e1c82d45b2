"""Finds the pages of a web site, from its start page and its sitemaps, as far as its robots.txt allows."""

import asyncio
import hashlib
import html
import re
import time
import zlib
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from planhop.core.errors import ToolError
from planhop.http.messages import Response, StatusError
from planhop.knowledge.index import Source
from planhop.knowledge.indexing.files import Found, Listing, is_url
from planhop.knowledge.readers import suffix_for
from planhop.knowledge.report import OnProgress, Progress, Skipped

Visit = Callable[[str], Awaitable[Response]]

MOST_PAGES, MOST_SITEMAPS, MOST_BYTES, MOST_SECONDS = 500, 20, 200_000_000, 600
_AT_ONCE = 4
_AGENT = "planhop"
_READ = (".html", ".htm", ".xhtml", ".pdf", ".docx", ".md", ".txt")
_ASSET = re.compile(r"\.(?:css|js|json|xml|gz|zip|jpe?g|png|gif|webp|avif|svg|ico|mp[34]|webm|woff2?)$", re.I)
_SITEMAP = re.compile(r"sitemap[^/]*\.xml(?:\.gz)?$", re.IGNORECASE)
_LOCATION = re.compile(r"<loc>\s*(?:<!\[CDATA\[)?([^<\s\]]+)")


def is_site(source: str) -> bool:
    return is_url(source) and (source.endswith("*") or bool(_SITEMAP.search(source.partition("?")[0])))


def sites_in(sources: Iterable[object]) -> list[str]:
    """As a listing of them names them."""
    names = (n for each in sources for n in (each.found if isinstance(each, Listing) else [each]))
    urls = (each.partition("#")[0] for each in names if isinstance(each, str))
    return [*filter(is_site, urls)]


class Crawler:
    """For one call of `add`."""

    def __init__(self, visit: Visit | None) -> None:
        self._visit = visit
        self.pages: dict[str, tuple[bytes, str]] = {}
        """Each one's body and content type, so that it is fetched once."""
        self._crawls: dict[str, _Crawl | str] = {}
        """For each site, what was found, or why nothing was."""

    async def crawl(self, sites: Iterable[str], known: Collection[Source], tell: OnProgress | None) -> None:
        """Each once. It stores nothing, so no other change to the index need wait for it."""
        for site in (each for each in sites if self._visit and each not in self._crawls):
            assert self._visit
            stored = [source.key for source in known if source.root == site]
            try:
                self._crawls[site] = crawl = _Crawl(site, self._visit, stored, tell or (lambda _: None))
                await crawl.run()
            except (ToolError, ValueError) as error:
                self._crawls[site] = f"{error}{'. Its earlier pages stay' * bool(stored)}"

    async def expand(self, listing: Listing, known: Mapping[str, Source], tell: OnProgress) -> list[str]:
        """Puts each site's pages in its place in the listing, and gives the keys of those that are gone."""
        gone: list[str] = []
        await self.crawl(filter(is_site, listing.found), known.values(), tell)
        for site, crawl in self._crawls.items():
            del listing.found[site]
            if isinstance(crawl, str):
                listing.skipped.append(Skipped(name=site, reason=crawl))
                continue
            self.pages |= crawl.pages
            for url in sorted(crawl.pages):
                listing.found.setdefault(url, Found(url, url, site))
            listing.skipped += crawl.skipped
            gone += [key for key in crawl.stored if key in crawl.absent and key in known]
        return [key for key in gone if key not in listing.found]


@dataclass
class _Crawl:
    """A stored page is asked for whether or not anything links to it, so only the site can say it is gone."""

    site: str
    visit: Visit
    stored: list[str]
    tell: OnProgress
    pages: dict[str, tuple[bytes, str]] = field(default_factory=dict)
    absent: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._start = self.site.removesuffix("*")
        path = unquote(urlsplit(self._start).path)
        self._folder = (path.rpartition("/")[0] if PurePosixPath(path).suffix else path.rstrip("/")) + "/"
        self._host = _host(self._start)
        self._seen: set[str] = set()
        self._queue: list[str] = []
        self._digests: dict[bytes, str] = {}
        self._copies: set[str] = set()
        self._why_none = "it has no page to read; check the address"
        self._deadline = time.monotonic() + MOST_SECONDS

    async def run(self) -> None:
        """Raises `ToolError` for a site that is down."""
        from protego import Protego

        self._robots = Protego.parse(await self._robots_file())
        self._delay = self._robots.crawl_delay(_AGENT) or 0
        is_sitemap = not self.site.endswith("*")
        self._meet([*[self._start] * (not is_sitemap), *self.stored])
        named = [*self._robots.sitemaps] or [urljoin(self._start, "/sitemap.xml")]
        await self._read_sitemaps([self._start] if is_sitemap else named)
        asked = 0
        while self._queue and asked < MOST_PAGES and self._has_room():
            self._queue.sort(key=lambda url: "?" in url)  # filters and searches have no end
            batch = self._queue[: min(1 if self._delay else _AT_ONCE, MOST_PAGES - asked)]
            del self._queue[: len(batch)]
            self.tell(Progress(stage="files", done=asked, total=len(self._seen), name=batch[0]))
            asked += len(batch)
            for url, reply in zip(batch, await asyncio.gather(*map(self._get, batch)), strict=True):
                await asyncio.to_thread(self._take, url, reply)
        if not self.pages:
            raise ToolError(self._why_none)
        if len(self.pages) == 1 and len(self.stored) > 1 and self._copies.intersection(self.stored):
            raise ToolError("all of its addresses give the same page; add it again when it is back")
        if self._queue:
            limits = f"{MOST_PAGES} pages, {MOST_BYTES // 10**6} MB or {MOST_SECONDS // 60} minutes"
            reason = f"a site is read for {limits}, and more addresses were left; name a narrower path"
            self.skipped.append(Skipped(name=self.site, reason=reason))

    def _has_room(self) -> bool:
        size = sum(len(body) for body, _ in self.pages.values())
        return size < MOST_BYTES and time.monotonic() + self._delay < self._deadline

    async def _robots_file(self) -> str:
        """By RFC 9309, a missing one allows everything, and one that is out of reach nothing."""
        try:
            return (await self.visit(urljoin(self._start, "/robots.txt"))).text[:500_000]
        except StatusError as error:
            if 400 <= error.status < 500 and error.status != 429:
                return ""
            raise ToolError(_reason(error)) from None

    async def _get(self, url: str) -> Response | ToolError:
        await asyncio.sleep(self._delay)
        try:
            return await self.visit(url)
        except ToolError as error:
            return error

    async def _read_sitemaps(self, sitemaps: list[str]) -> None:
        for url in islice(sitemaps, MOST_SITEMAPS):  # an index adds to the list
            if not (self._is_here(url) and self._robots.can_fetch(url, _AGENT) and self._has_room()):
                continue
            if isinstance(reply := await self._get(url), ToolError):
                self._why_none = _reason(reply) if url == self._start else self._why_none
                continue
            body = reply.body
            with suppress(zlib.error):  # most are not packed
                body = zlib.decompressobj(31).decompress(body, 50_000_000)
            found = [html.unescape(each) for each in _LOCATION.findall(body.decode(errors="replace"))]
            if b"<sitemapindex" in body[:2000]:
                sitemaps += found
            else:
                self._meet(found)

    def _is_here(self, url: str) -> bool:
        with suppress(ValueError):
            return is_url(url) and _host(url) == self._host
        return False

    def _is_within(self, url: str) -> bool:
        path = unquote(urlsplit(url).path) + "/" if self._is_here(url) else ""
        return path.startswith(self._folder) and "/../" not in path

    def _meet(self, urls: Iterable[str]) -> None:
        for url in (each.partition("#")[0] for each in urls):
            if url in self._seen or not self._is_within(url) or _ASSET.search(urlsplit(url).path):
                continue
            self._seen.add(url)
            if self._robots.can_fetch(url, _AGENT):
                self._queue.append(url)
            else:
                self._pass(url, "robots.txt does not allow it")

    def _pass(self, url: str, reason: str) -> None:
        self.absent.add(url)
        self.skipped.append(Skipped(name=url, reason=reason, failed=False))
        if url == self._start:
            self._why_none = reason

    def _take(self, url: str, reply: Response | ToolError) -> None:
        if isinstance(reply, StatusError) and reply.status in (404, 410):
            return self._pass(url, "there is no such page")
        if isinstance(reply, ToolError):
            stays = ". The earlier copy stays" * (url in self.stored)
            self._why_none = _reason(reply) if url == self._start else self._why_none
            return self.skipped.append(Skipped(name=url, reason=_reason(reply) + stays))
        final = urldefrag(reply.url).url
        if not (self._is_within(final) and self._robots.can_fetch(final, _AGENT)):
            return self._pass(url, f"it leads to {final}, which is not read")
        if (suffix := suffix_for(reply.content_type)) not in _READ:
            return self._pass(url, "it is not a page")
        page = _parsed(reply) if suffix in _READ[:3] else None
        wishes = _wishes(reply, page)
        if page is not None and "nofollow" not in wishes:
            base = _joined(final, "".join(page.xpath("//base/@href")[:1]))
            self._meet(
                _joined(base, link) for link in page.xpath("//a[not(contains(@rel, 'nofollow'))]/@href")
            )
        if "noindex" in wishes:
            return self._pass(url, "it asks not to be indexed")
        text = reply.body if page is None else " ".join(page.text_content().split()).encode(errors="replace")
        self._seen.add(final)
        if (kept := self._digests.setdefault(hashlib.sha256(text).digest(), final)) == final:
            self.pages[final] = reply.body, reply.content_type
        if kept != url:
            self._copies.add(url)
            self.absent.add(url)
        return None


def _host(url: str) -> tuple[str, int | None]:
    parts = urlsplit(url)
    return (parts.hostname or "").removeprefix("www."), parts.port


def _joined(base: str, link: str) -> str:
    with suppress(ValueError):
        return urljoin(base, link.strip())
    return ""


def _reason(error: ToolError) -> str:
    """Without the text of an error page."""
    return (
        f"{error.response.url} answers HTTP {error.status}" if isinstance(error, StatusError) else str(error)
    )


def _wishes(reply: Response, page: Any) -> set[str]:
    tags = [] if page is None else page.iter("meta")
    marks = [tag.get("content", "") for tag in tags if tag.get("name", "").lower() in ("robots", _AGENT)]
    said = ",".join([reply.headers.get("x-robots-tag", ""), *marks]).lower()
    is_none = "none" in map(str.strip, said.split(","))  # which `max-image-preview: none` is not
    return {wish for wish in ("noindex", "nofollow") if is_none or wish in said}


def _parsed(reply: Response) -> Any:
    from lxml import etree
    from lxml.html import HTMLParser, document_fromstring

    # lxml refuses a page with no element, such as one that breaks off in a comment.
    page = document_fromstring(b"<html>" + reply.text.encode(errors="replace"), HTMLParser(encoding="utf-8"))
    etree.strip_elements(page, "script", "style", with_tail=False)
    return page
