"""What the routes take."""

import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query
from pydantic import (
    AfterValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    StringConstraints,
    Tag,
    model_validator,
)

from planhop.core.decision import Approve, Decision, Edit, Reject, Reply
from planhop.core.record import Record
from planhop.knowledge.within import Within, has_wildcard

_LAST_POSITION = 2**31
_MOST = {"collections": 1000, "documents": 10_000, "fields": 50, "values": 10_000, "path patterns": 32}
_LONGEST_VALUE = 4096
_LONGEST_PATTERN = 256

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=_LAST_POSITION)]
After = Annotated[int, Query(ge=-1, le=_LAST_POSITION, description="The last event that you have.")]
LastEventId = Annotated[int | None, Header(ge=-1, le=_LAST_POSITION, description="Overrules `after`.")]


def _bounded(within: Within) -> Within:
    fields = [*within.where.items(), *within.about.items()]
    values = [value for _, wanted in fields for value in wanted]
    paths = [path for name, wanted in fields if name.lower() == "path" for path in wanted]
    patterns = [*filter(has_wildcard, paths)]
    lists = (
        within.collections,
        (*within.documents, *within.without),
        [name for name, _ in fields],
        values,
        patterns,
    )
    for (what, most), items in zip(_MOST.items(), lists, strict=True):
        longest = _LONGEST_PATTERN if items is patterns else _LONGEST_VALUE
        if len(items) > most:
            raise ValueError(f"it has {len(items):,} {what}; send at most {most:,}")
        if any(len(item) > longest for item in items):
            raise ValueError(f"one of its {what} is over {longest:,} characters; shorten it")
    return within


Reach = Annotated[Within, AfterValidator(_bounded)]


class Failure(Record):
    error: str
    """One line: the cause, and the mend."""


def routes(prefix: str, tag: str) -> APIRouter:
    failure: dict[str, Any] = {"model": Failure, "description": "The cause and the mend, in one line."}
    return APIRouter(prefix=prefix, tags=[tag], responses={"4XX": failure, "5XX": failure})


class Body(Record):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a body that is built late

    @model_validator(mode="before")
    @classmethod
    def _storable(cls, data: object) -> object:
        """Python reads NaN and half a surrogate pair as JSON, and no store takes them."""
        try:
            json.dumps(data, ensure_ascii=False, allow_nan=False, default=str).encode()
        except (ValueError, RecursionError):
            raise ValueError("it should hold only Unicode text and finite numbers") from None
        return data


class Rating(Body):
    good: bool | None
    """null takes the rating back."""


class _Deciding(Body):
    request: Name | None = None
    """Needed only when several are open."""


class Approval(_Deciding):
    type: Literal["approve"]

    def decision(self) -> Decision:
        return Approve(self.request)


class Editing(_Deciding):
    type: Literal["edit"]
    change: Annotated[
        Annotated[Text, Tag("text")]
        | Annotated[dict[Name, JsonValue], Field(max_length=200), Tag("arguments")],
        Discriminator(lambda change: "arguments" if isinstance(change, dict) else "text"),
    ]
    """A plan's new text, or the arguments of a write that are to differ."""

    def decision(self) -> Decision:
        return Edit(self.change, self.request)


class Rejection(_Deciding):
    type: Literal["reject"]
    reason: Annotated[str, StringConstraints(max_length=20_000)] = ""

    def decision(self) -> Decision:
        return Reject(self.reason, self.request)


class Replying(_Deciding):
    type: Literal["reply"]
    text: Text

    def decision(self) -> Decision:
        return Reply(self.text, self.request)


Deciding = Annotated[Approval | Editing | Rejection | Replying, Field(discriminator="type")]
