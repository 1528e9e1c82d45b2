"""Web search, and the text of a page."""

import asyncio
import html
import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from pydantic import JsonValue

from planhop.core.errors import ToolError, UnreadableFileError
from planhop.core.evidence import Evidence
from planhop.core.tool import Outcome, Tool
from planhop.http.client import HttpClient
from planhop.http.messages import Response, Service, StatusError
from planhop.http.secrets import Secrets, read_token
from planhop.knowledge.readers import can_read, suffix_for
from planhop.tools.file_text import read_as_outcome
from planhop.tools.function import tool
from planhop.tools.settings import SearchSettings

_LONGEST_SNIPPET = 2000
_LONGEST_QUERY = 400  # Brave and Tavily refuse more
_HIGHLIGHT = re.compile(r"</?(?:strong|b|em)>")


def search_tool(settings: SearchSettings, http: HttpClient) -> Tool:
    service = _service(settings)

    async def web_search(query: str) -> Outcome:
        """Search the web for news and for facts that are not in the documents."""
        if not query.strip():
            raise ToolError("the search query is empty; say what to look for")
        try:
            results = await _results(settings, service, http, query)
            hits = [_hit(result) for result in results if result.get("url")][: settings.results]
        except (AttributeError, TypeError):
            raise ToolError(f"the reply is not from {settings.provider}; check tools.search.url") from None
        if not hits:
            return Outcome(found=False, note="the web search found nothing")
        value: JsonValue = [{"title": hit.title, "url": hit.document, "snippet": hit.text} for hit in hits]
        return Outcome(value=value, evidence=tuple(hits))

    fields = {name: {"type": "string"} for name in ("title", "url", "snippet")}
    return replace(
        tool(web_search, examples=("What is the latest news about this company?", "Look this up online")),
        returns={"type": "array", "items": {"type": "object", "properties": fields}},
    )


def fetch_tool(http: HttpClient) -> Tool:
    async def fetch(url: str) -> Outcome:
        """Read the web page or online file at a URL."""
        try:
            response = await http.get(url)
        except StatusError as error:
            if error.status in (404, 410):
                return Outcome(found=False, note=f"there is no page at {url}")
            raise
        try:
            return await asyncio.to_thread(read_as_outcome, response.body, _file_name(response), response.url)
        except UnreadableFileError as error:
            raise ToolError(f"{url} can't be read ({error})") from None

    return tool(fetch, examples=("What does the page at https://example.com/about say?",))


def _service(settings: SearchSettings) -> Service:
    if settings.provider == "searxng" and not settings.api_key_env:
        return Service(settings.url or "")
    key = read_token(settings.api_key_env or f"{settings.provider.upper()}_API_KEY")
    if settings.provider == "brave":
        url, headers = "https://api.search.brave.com", {"X-Subscription-Token": key}
    else:
        url, headers = "https://api.tavily.com", {"Authorization": f"Bearer {key}"}
    return Service(settings.url or url, {**headers, "Accept": "application/json"}, secrets=Secrets([key]))


async def _results(settings: SearchSettings, service: Service, http: HttpClient, query: str) -> Any:
    reply: Any
    if settings.provider == "brave":
        short = _shortened(" ".join(query.split()[:50]))
        asked = {"q": short, "count": settings.results, "text_decorations": "false"}
        reply = (await http.call(service, "GET", "res/v1/web/search", query=asked)).json()
        return (reply.get("web") or {}).get("results") or []
    if settings.provider == "tavily":
        asked = {"query": _shortened(query), "max_results": settings.results}
        reply = (await http.call(service, "POST", "search", json=asked, writes=False)).json()
        return reply.get("results") or []
    try:
        reply = (await http.call(service, "GET", "search", query={"q": query, "format": "json"})).json()
    except StatusError as error:
        if error.status == 403:
            raise ToolError(
                "SearXNG refused the search; add json to search.formats in its settings"
            ) from None
        raise
    if not reply.get("results") and (dead := reply.get("unresponsive_engines")):
        raise ToolError(f"SearXNG's engines did not answer ({str(dead)[:200]}); try again later")
    return reply.get("results") or []


def _shortened(query: str) -> str:
    return " ".join(query.split())[:_LONGEST_QUERY]


def _hit(result: dict[str, Any]) -> Evidence:
    title = _clean(result.get("title"))
    snippet = _clean(result.get("content") or result.get("description"))
    return Evidence(document=str(result["url"])[:_LONGEST_SNIPPET], title=title, text=snippet or title)


def _clean(text: str | None) -> str:
    return " ".join(html.unescape(_HIGHLIGHT.sub("", text or "")).split())[:_LONGEST_SNIPPET]


def _file_name(response: Response) -> str:
    if suffix := suffix_for(response.content_type):
        return f"page{suffix}"
    name = PurePosixPath(urlsplit(response.url).path).name
    return name if can_read(name) else "page.html"
