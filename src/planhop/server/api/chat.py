"""A run as a shopper sees it. Fields are copied by name, so that a new one stays hidden."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from pydantic import Field

from planhop.core import events as e
from planhop.core.answer import Request
from planhop.core.blocks import Block
from planhop.core.evidence import Evidence
from planhop.core.record import Record
from planhop.engine.state import SUPERSEDED

_BROKE_OFF = "Sorry, I could not finish that."
_WRITES = {
    "done": "The change that was asked for has been made.",
    "unknown": "I could not confirm whether the change went through. Please have it checked.",
}


class Source(Record):
    """`[number]` in the text."""

    number: int
    title: str
    quote: str


class Prompt(Record):
    id: str
    kind: Literal["write", "question"]
    text: str
    details: dict[str, str]
    choices: tuple[str, ...]


class _Seen(Record):
    sequence: int


class Heard(_Seen):
    """What the shopper wrote or chose."""

    type: Literal["heard"] = "heard"
    text: str


class Told(_Seen):
    """The next piece of the reply. With a `block`, `text` is its plain form: show one or the other."""

    type: Literal["said"] = "said"
    text: str
    block: Block | None = None
    citations: tuple[Source, ...] = ()


class Ended(_Seen):
    type: Literal["ended"] = "ended"
    status: Literal["done", "waiting", "with_staff", "failed"]
    text: str = ""
    """To show after what was said, where that does not tell how it ended."""
    requests: tuple[Prompt, ...] = ()


class Judged(_Seen):
    type: Literal["rated"] = "rated"
    good: bool | None


ChatEvent = Annotated[Heard | Told | Ended | Judged, Field(discriminator="type")]


def public_id(request: Request) -> str:
    """A request's own id names a step."""
    return hashlib.sha256(request.id.encode()).hexdigest()[:16]


class Chat:
    """Give it a run's events in order, from the first. Each gives at most one, under the same number."""

    def __init__(self, *, assist: bool) -> None:
        self._assist = assist
        self._cited, self._called_off = 0, False
        self._writes: dict[str, str] = {}

    def see(self, events: Iterable[e.Event]) -> Iterator[ChatEvent]:
        events = list(events)
        # A draft stays one, even if the brand has left Agent Assist since.
        self._assist |= any(isinstance(each, e.RunEnded) and each.answer.draft for each in events)
        return filter(None, [self._shown(event) or self._unless_assisted(event) for event in events])

    def _shown(self, event: e.Event) -> ChatEvent | None:
        match event:
            case e.RunStarted(path=()):
                return Heard(sequence=event.sequence, text=event.question)
            case e.Sent():
                return Told(sequence=event.sequence, text=event.text)
            case e.Rated():
                return Judged(sequence=event.sequence, good=event.good)
            case e.Decided(approved=False, text=reason):
                self._called_off = reason == SUPERSEDED
            case e.RunEnded() if self._assist:
                if self._called_off:
                    return Ended(sequence=event.sequence, status="done")
                if event.answer.draft:
                    return Ended(sequence=event.sequence, status="with_staff")
                return Ended(sequence=event.sequence, status="failed", text=_BROKE_OFF)
        return None

    def _unless_assisted(self, event: e.Event) -> ChatEvent | None:
        match None if self._assist else event:
            case e.Said() as said:
                numbered = enumerate(said.sources, self._cited + 1)
                self._cited += len(said.sources)
                citations = tuple(_source(number, source) for number, source in numbered)
                return Told(sequence=said.sequence, text=said.text, block=said.block, citations=citations)
            case e.Decided() as decided if decided.approved or decided.text != SUPERSEDED:
                text = decided.text or ("Confirm" if decided.approved else "Decline")
                return Heard(sequence=decided.sequence, text=text)
            case e.WriteStarted(key=key):
                self._writes[key] = "unknown"
            case e.WriteEnded(key=key, result=result):
                self._writes[key] = result
            case e.RunEnded() as ended:
                return self._ending(ended)
        return None

    def _ending(self, event: e.RunEnded) -> Ended:
        answer, writes = event.answer, self._writes
        self._cited, self._writes = 0, {}
        if answer.status == "waiting":
            prompts = tuple(
                Prompt(id=public_id(r), kind=r.kind, text=r.text, details=r.details, choices=r.choices)
                for r in answer.requests
                if r.kind != "plan"
            )
            return Ended(sequence=event.sequence, status="waiting", requests=prompts)
        broke_off = answer.status in ("failed", "cancelled") or (
            answer.status == "refused" and not answer.agents
        )
        if not broke_off:
            return Ended(sequence=event.sequence, status="done")
        # The engine's own account of such an ending names faults and calls. A guardrail's line comes first.
        opening = answer.answer.partition("\n")[0] if answer.status == "refused" else _BROKE_OFF
        text = " ".join([opening, *(words for result, words in _WRITES.items() if result in writes.values())])
        return Ended(
            sequence=event.sequence, status="done" if answer.status == "refused" else "failed", text=text
        )


def _source(number: int, source: Evidence) -> Source:
    """A tool's result is titled with its call, and holds more than was said of it."""
    if source.kind in ("passage", "row"):
        return Source(number=number, title=source.title or source.location, quote=source.quote)
    return Source(number=number, title="Our records", quote="")
