"""What there is to choose from, to narrow the documents that a run may read."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Annotated

from fastapi import Request
from pydantic import Field, StringConstraints

from planhop.core.record import Record
from planhop.core.text import fold
from planhop.knowledge.index import StoredDocument
from planhop.knowledge.within import EVERYTHING, as_within, date_in
from planhop.server.access import User, gate_of
from planhop.server.api.bodies import Body, Reach, routes

router = routes("/api", "documents")

_MOST_FIELDS = 20


class Choosing(Body):
    within: Reach = EVERYTHING
    query: Annotated[str, StringConstraints(max_length=200)] = ""
    """Words that a listed document's name or title must have."""
    limit: int = Field(default=50, ge=0, le=1000)


class DateField(Record):
    name: str
    documents: int
    first: str
    last: str


class Choices(Record):
    collections: dict[str, int | None]
    """With their numbers of documents, but for an index of your own."""
    date_fields: tuple[DateField, ...]
    """The metadata fields that hold dates or years."""
    in_scope: int
    """The stored documents that pass `within`."""
    total: int
    documents: tuple[StoredDocument, ...]
    """The first of `total` that fit `query`, and all of `within` but its `documents`."""


@router.post("/scope")
async def list_choices(body: Choosing, caller: User, request: Request) -> Choices:
    """For a form that makes a `within`."""
    knowledge, scope, within = caller.components.knowledge, caller.scope, as_within(body.within)
    async with gate_of(request).searches[scope]:
        everything = await knowledge.in_reach(scope, EVERYTHING)
        offered = await knowledge.in_reach(scope, within.model_copy(update={"documents": ()}))
        return await asyncio.to_thread(
            _choices, body, await knowledge.collections(scope), everything, offered
        )


def _choices(
    asked: Choosing,
    collections: Sequence[str],
    everything: Sequence[StoredDocument],
    offered: Sequence[StoredDocument],
) -> Choices:
    sizes, by_name = Counter(each.collection for each in everything), {each.name: each for each in offered}
    words = fold(asked.query).split()
    texts = ((each, fold(f"{each.name} {each.title}")) for each in by_name.values())
    fitting = [each for each, text in texts if all(word in text for word in words)]
    return Choices(
        collections={name: sizes.get(name) for name in collections},
        date_fields=_date_fields(everything),
        in_scope=len(by_name.keys() & (asked.within.documents or by_name)),
        total=len(fitting),
        documents=tuple(fitting[: asked.limit]),
    )


def _date_fields(documents: Sequence[StoredDocument]) -> tuple[DateField, ...]:
    """The commonest first. One of ids or prices, of which a few look like years, is left out."""
    values = defaultdict(list)
    for document in documents:
        for name in document.metadata.keys() - {"path", "title"}:
            values[name].append(date_in(document.metadata[name]))
    fields = [
        DateField(name=name, documents=len(dates), first=min(dates), last=max(dates))
        for name, found in sorted(values.items())
        if 2 * len(dates := [*filter(None, found)]) > len(found)
    ]
    return tuple(sorted(fields, key=lambda field: -field.documents)[:_MOST_FIELDS])
