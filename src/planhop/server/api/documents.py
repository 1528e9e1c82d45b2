"""Documents and search. A caller names only what is in the index, never a path or a URL to read."""

import asyncio
import json
from collections.abc import AsyncGenerator
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from pydantic import Field
from starlette.datastructures import FormData, UploadFile

from planhop.core.record import Record
from planhop.knowledge.index import StoredDocument, StoredFile
from planhop.knowledge.indexing.files import Supplied
from planhop.knowledge.passage import Passage
from planhop.knowledge.report import Progress
from planhop.knowledge.within import EVERYTHING
from planhop.server.access import Admin, Caller, User, gate_of
from planhop.server.api.bodies import Body, Limit, Name, Offset, Reach, Text, routes
from planhop.server.api.teaching import add_uploads, in_use, removed_for_good
from planhop.server.embedding import Backlog, Embedding
from planhop.server.problems import Problem
from planhop.server.runs import runs_of
from planhop.server.streams import EventStream, frame
from planhop.server.uploads import Upload, sorted_out, upload_name, uploads_of

router = routes("/api", "documents")

DocumentName = Annotated[str, Query(min_length=1, max_length=4096, description="As it is listed or cited.")]
_FILES = {"type": "array", "items": {"type": "string", "format": "binary"}}
_FORM = {"schema": {"type": "object", "properties": {"files": _FILES}, "required": ["files"]}}


class Documents(Record):
    total: int
    documents: tuple[StoredDocument, ...]


class Files(Record):
    total: int
    files: tuple[StoredFile, ...]


class Taken(Record):
    """Files that were left out, as others have their names."""

    places: tuple[int, ...]
    """In the request, from 0."""


class Passages(Record):
    total: int
    offset: int
    passages: tuple[Passage, ...]


class Searching(Body):
    query: Text
    k: int = Field(default=5, ge=1, le=100)
    within: Reach = EVERYTHING


@router.post(
    "/documents",
    response_class=EventStream,
    openapi_extra={"requestBody": {"required": True, "content": {"multipart/form-data": _FORM}}},
)
async def upload_documents(
    caller: Admin,
    request: Request,
    collection: Name = "default",
    existing: Annotated[
        Literal["replace", "keep_both", "ask"], Query(description="For a name that another file has.")
    ] = "replace",
) -> Response:
    """Streams `progress` events, and a `report` once the text can be searched, even if the client leaves."""
    runs_of(request).require_room()
    caller.components.knowledge.require_may_add(caller.scope, collection)
    async with request.form(max_fields=0) as form:  # read here, so that no stranger's files reach the disk
        files = await _files_in(form, collection, gate_of(request).settings.limits.reading_seconds)
    held = {} if existing == "replace" else await _held(caller, request, collection)
    free, taken = await asyncio.to_thread(sorted_out, files, held, rename=existing == "keep_both")
    if taken and existing == "replace":
        raise Problem(400, f"two different files are named {files[taken[0]].name}; rename one of them")
    upload = Upload(collection, [each.name for each in free])
    news: asyncio.Queue[Progress | None] = asyncio.Queue()

    def on_progress(progress: Progress) -> None:
        upload.progress = progress
        news.put_nowait(progress)

    indexing = runs_of(request).spawn(add_uploads(free, caller, collection, on_progress))
    uploads_of(request).add(upload, caller.scope)
    indexing.add_done_callback(upload.end)
    indexing.add_done_callback(lambda _: request.app.state.backlog.wake(caller.scope))
    indexing.add_done_callback(lambda _: news.put_nowait(None))

    async def frames() -> AsyncGenerator[str]:
        if taken:
            yield _frame("taken", Taken(places=tuple(taken)))
        while progress := await news.get():
            yield _frame("progress", progress)
        if upload.report is None:
            raise Problem(503, upload.error)
        yield _frame("report", upload.report)

    return EventStream(frames())


@router.get("/uploads")
async def list_uploads(caller: Admin, request: Request) -> list[Upload]:
    """Yours that this process is indexing or has lately indexed, oldest first."""
    return uploads_of(request).of(caller.scope)


@router.get("/embedding")
async def embedding_status(caller: Admin, request: Request) -> Embedding:
    """How much the server has still to embed. Keywords find those passages meanwhile."""
    backlog: Backlog = request.app.state.backlog
    return await backlog.of(caller.scope)


@router.get("/files")
async def list_files(
    caller: User, collection: Name | None = None, offset: Offset = 0, limit: Limit = 1000
) -> Files:
    """One entry for each file, however many documents it holds."""
    among = await _among(caller, collection)
    page = await in_use(caller.components.index.page_of_files, caller, among, offset, limit)
    return Files(total=page.total, files=tuple(page.items))


@router.get("/documents")
async def list_documents(
    caller: User, collection: Name | None = None, offset: Offset = 0, limit: Limit = 1000
) -> Documents:
    among = await _among(caller, collection)
    page = await in_use(caller.components.index.page_of_documents, caller, among, offset, limit)
    return Documents(total=page.total, documents=tuple(page.items))


@router.delete("/documents", status_code=204)
async def remove_document(caller: Admin, document: DocumentName, collection: Name | None = None) -> None:
    """Takes a document's name, or a file's for all of its documents."""
    index, among = caller.components.index, await _among(caller, collection)
    is_document = (await index.page_of_passages(document, caller.scope, among, 0, 1)).total
    if not is_document and all(
        each.name != document for each in await index.sources(caller.scope, collection)
    ):
        raise no_such_document(document)
    if not await removed_for_good(document, caller, collection):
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
    among = await _among(caller, None)
    page = await caller.components.index.page_of_passages(
        document, caller.scope, among, around or offset, limit
    )
    if page.total:
        return Passages(total=page.total, offset=page.offset, passages=tuple(page.items))
    passages = await caller.components.knowledge.passages(document, caller.scope)  # of the user's own indices
    if not passages:
        raise no_such_document(document)
    offset = next((max(0, at - limit // 2) for at, each in enumerate(passages) if each.id == around), offset)
    return Passages(total=len(passages), offset=offset, passages=tuple(passages[offset : offset + limit]))


@router.post("/search")
async def search(body: Searching, caller: User, request: Request) -> list[Passage]:
    """Best first."""
    async with gate_of(request).searches[caller.scope]:
        return await caller.planhop.search(body.query, k=body.k, within=body.within)


async def _among(caller: Caller, collection: str | None) -> list[str]:
    return [collection] if collection else await caller.components.index.collections(caller.scope)


async def _held(caller: Caller, request: Request, collection: str) -> dict[str, str]:
    """The digest of each file that is stored, by key. One that is still being indexed has none yet."""
    awaited = uploads_of(request).awaited(caller.scope.brand, collection)
    stored = await caller.components.index.sources(caller.scope, collection)
    return {each.key: each.digest for each in stored} | {Supplied(name, b"").key: "" for name in awaited}


async def _files_in(form: FormData, collection: str, seconds: float) -> list[Supplied]:
    files = [each for each in form.getlist("files") if isinstance(each, UploadFile)]
    if not files:
        raise Problem(422, "there are no files; send them as multipart/form-data, in the field `files`")
    return [
        Supplied(upload_name(each.filename or "", collection), await each.read(), seconds) for each in files
    ]


def _frame(kind: str, record: Record) -> str:
    return frame(json.dumps({"type": kind, **record.model_dump(mode="json")}), kind)


def no_such_document(document: str) -> Problem:
    return Problem(404, f"there is no document {document!r}; /api/documents lists them")
