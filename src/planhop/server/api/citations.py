"""What a citation opens: its passage, its table, its page and its file. A caller names only documents."""

import asyncio
from pathlib import PurePath
from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Request, Response
from pydantic import Field, StringConstraints

from planhop.core.evidence import Span
from planhop.core.record import Record
from planhop.knowledge.originals.files import NoOriginalError
from planhop.knowledge.originals.pages import DrawnPage, draw_page
from planhop.knowledge.originals.places import CitedTable, as_quote, quoted_in, table_around
from planhop.knowledge.passage import Passage
from planhop.server.access import Caller, User, gate_of
from planhop.server.api.bodies import Body, routes
from planhop.server.api.documents import DocumentName, no_such_document
from planhop.server.problems import Problem

router = routes("/api", "documents")

_NEIGHBOURS = 121
"""Enough for a page of table rows before the cited one."""

_Short = Annotated[str, StringConstraints(max_length=4096)]
_PageNumber = Annotated[int, Field(ge=1, le=1_000_000)]


class Citing(Body):
    """A citation as an answer gives it. With an evidence's `passage_id` it is found sooner."""

    document: Annotated[_Short, StringConstraints(min_length=1)]
    quote: Annotated[str, StringConstraints(max_length=500_000)]
    page: _PageNumber | None = None
    location: _Short = ""
    passage_id: _Short | None = None
    start: int = Field(default=0, ge=0, le=500_000)
    """Where in the passage to look for the quote from."""
    number: int = 0
    title: _Short = ""


class Showing(Body):
    citation: Citing
    page: _PageNumber | None = None
    """Left out, the one that the quote is on."""
    width: int = Field(default=1200, ge=100, le=3000)
    """In pixels."""


class CitedPlace(Record):
    passage: Passage
    span: Span
    before: str
    after: str
    """The passages on either side."""
    table: CitedTable | None
    """For a row."""
    has_pages: bool
    """`/api/pages` can draw it."""
    no_original: str
    """Why the file can't be had, if it can't."""


@router.post("/citations")
async def open_citation(body: Citing, caller: User, request: Request) -> CitedPlace:
    """404 if the document no longer says it."""
    async with gate_of(request).searches[caller.scope]:
        passage, span, neighbours = await _cited(body, caller)
        try:
            await caller.components.knowledge.original(passage, caller.scope)
            no_original = ""
        except NoOriginalError as error:
            no_original = str(error)
    at = neighbours.index(passage)
    return CitedPlace(
        passage=passage,
        span=span,
        before=neighbours[at - 1].text if at else "",
        after="".join(each.text for each in neighbours[at + 1 : at + 2]),
        table=table_around(passage, span, neighbours) if passage.cells else None,
        has_pages=_is_of_a_pdf(passage) and not no_original,
        no_original=no_original,
    )


@router.post("/pages")
async def show_page(body: Showing, caller: User, request: Request) -> DrawnPage:
    """A page of the PDF that a citation names, and where its quote stands."""
    async with gate_of(request).searches[caller.scope], request.app.state.drawing:
        passage, span, neighbours = await _cited(body.citation, caller)
        if not _is_of_a_pdf(passage):
            raise Problem(400, f"{passage.document} is not a PDF; /api/original gives its file")
        data = await caller.components.knowledge.original(passage, caller.scope)
        quoted = as_quote(passage, span, neighbours)
        return await draw_page(data, passage.page or 1, quoted, body.page, body.width)


@router.get("/original", response_class=Response)
async def download_original(
    caller: User,
    request: Request,
    document: DocumentName,
    passage_id: Annotated[str, Query(max_length=4096, description="Tells namesakes apart.")] = "",
) -> Response:
    """The file that a document was read from, as it was then."""
    knowledge = caller.components.knowledge
    async with gate_of(request).searches[caller.scope]:
        if not (found := await knowledge.around(document, caller.scope, passage_id, 1)):
            raise no_such_document(document)
        data = await knowledge.original(found[0], caller.scope)
    name = quote(PurePath(found[0].metadata["path"]).name, safe="")
    headers = {
        "content-disposition": f"attachment; filename*=UTF-8''{name}",
        "content-security-policy": "sandbox; default-src 'none'",
    }
    return Response(data, headers=headers, media_type="application/octet-stream")


async def _cited(citing: Citing, caller: Caller) -> tuple[Passage, Span, list[Passage]]:
    """The passage, the quote's place in it, and the passages around it."""
    knowledge, passage_id = caller.components.knowledge, citing.passage_id
    if not passage_id:
        whole = await knowledge.passages(citing.document, caller.scope)
        found = await asyncio.to_thread(quoted_in, whole, citing.page, citing.location, citing.quote)
        passage_id = found.id if found else None
    neighbours = (
        await knowledge.around(citing.document, caller.scope, passage_id, _NEIGHBOURS) if passage_id else []
    )
    for passage in (each for each in neighbours if each.id == passage_id):
        start = passage.text.find(citing.quote, citing.start)  # a guardrail may have masked some of it
        span = (start, start + len(citing.quote)) if start >= 0 else (0, len(passage.text))
        return passage, span, neighbours
    raise Problem(404, f"{citing.document} has been changed or removed; ask again")


def _is_of_a_pdf(passage: Passage) -> bool:
    """A PDF that is attached to an e-mail has pages too, but is not its file."""
    path = passage.metadata.get("path", "")
    return bool(passage.page) and path.lower().endswith(".pdf")
