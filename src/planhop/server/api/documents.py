"""Documents and search. A caller names only what is in the index, never a path or a URL to read."""

import asyncio
import json
from collections.abc import AsyncGenerator
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field
from starlette.datastructures import FormData, UploadFile

from planhop.core.record import Record
from planhop.knowledge.files import Supplied
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.passage import Passage
from planhop.knowledge.report import Progress
from planhop.knowledge.within import EVERYTHING, Within
from planhop.server.access import Admin, User
from planhop.server.api.bodies import Body, Limit, Name, Offset, Text, routes
from planhop.server.problems import Problem
from planhop.server.runs import runs_of
from planhop.server.streams import EventStream, frame
from planhop.server.uploads import upload_name

router = routes("/api", "documents")

DocumentName = Annotated[str, Query(min_length=1, max_length=4096, description="As it is listed or cited.")]
_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"schema": {"type": "object", "properties": {"files": _FILES}, "required": ["files"]}}


class Documents(Record):
    total: int
    documents: tuple[StoredDocument, ...]


class Passages(Record):
    total: int
    offset: int
    passages: tuple[Passage, ...]


class Searching(Body):
    query: Text
    k: int = Field(default=5, ge=1, le=100)
    within: Within = EVERYTHING


@router.post(
    "/documents",
    response_class=EventStream,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": _FORM}}},
)
async def upload_documents(caller: Admin, request: Request, collection: Name = "default") -> Response:
    """Streams `progress` events and then a `report`. Indexing goes on if the client leaves."""
    runs_of(request).require_room()
    news: asyncio.Queue[Progress | None] = asyncio.Queue()
    async with request.form(max_fields=0) as form:  # read here, so that no stranger's files reach the disk
        files = await _files_in(form, collection)
    indexing = runs_of(request).spawn(
        caller.parts.knowledge.add(
            files,
            caller.scope,
            collection=collection,
            on_progress=news.put_nowait,
            workers=caller.parts.indexers,
        )
    )
    indexing.add_done_callback(lambda _: news.put_nowait(None))

    async def frames() -> AsyncGenerator[str]:
        while progress := await news.get():
            yield _frame("progress", progress)
        if indexing.cancelled():
            raise Problem(503, "the server is stopping; upload the files again when it is back")
        yield _frame("report", indexing.result())

    return EventStream(frames())


@router.get("/documents")
async def list_documents(
    caller: User, collection: Name | None = None, offset: Offset = 0, limit: Limit = 1000
) -> Documents:
    stored = await caller.planhop.documents(collection=collection)
    return Documents(total=len(stored), documents=tuple(stored[offset : offset + limit]))


@router.delete("/documents", status_code=204)
async def remove_document(caller: Admin, document: DocumentName, collection: Name | None = None) -> None:
    """Nothing else is kept of an uploaded file, so it goes with the last of its documents."""
    if all(each.name != document for each in await caller.planhop.documents(collection=collection)):
        raise _no_such(document)
    await caller.planhop.remove(document, collection=collection)


@router.get("/passages")
async def list_passages(
    caller: User,
    document: DocumentName,
    around: Annotated[
        str | None, Query(max_length=4096, description="A passage's id, to put mid-page.")
    ] = None,
    offset: Offset = 0,
    limit: Limit = 200,
) -> Passages:
    """A document's text, in reading order. An evidence's `span` lies in the passage with its `passage_id`."""
    passages = await caller.parts.knowledge.passages(document, caller.scope)
    if not passages:
        raise _no_such(document)
    offset = next((max(0, at - limit // 2) for at, each in enumerate(passages) if each.id == around), offset)
    return Passages(total=len(passages), offset=offset, passages=tuple(passages[offset : offset + limit]))


@router.post("/search")
async def search(body: Searching, caller: User) -> list[Passage]:
    """Best first."""
    return await caller.planhop.search(body.query, k=body.k, within=body.within)


async def _files_in(form: FormData, collection: str) -> list[Supplied]:
    files = [each for each in form.getlist("files") if isinstance(each, UploadFile)]
    if not files:
        raise Problem(422, "there are no files; send them as multipart/form-data, in the field `files`")
    return [Supplied(upload_name(each.filename or "", collection), await each.read()) for each in files]


def _frame(kind: str, record: Record) -> str:
    return frame(json.dumps({"type": kind, **record.model_dump(mode="json")}), kind)


def _no_such(document: str) -> Problem:
    return Problem(404, f"there is no document {document!r}; /api/documents lists them")
