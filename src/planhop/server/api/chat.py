"""A run as a shopper sees it. Fields are copied by name, so that a new one stays hidden."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from planhop.conversations.records import Deed, Entry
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
_NOTICES: dict[Deed, str] = {
    "taken_over": "One of our staff has joined the conversation.",
    "handed_back": "You are talking to the assistant again.",
    "closed": "Our staff have closed this conversation. Write again if you need anything.",
    "resolved": "Our staff have closed this conversation. Write again if you need anything.",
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

    def __str__(self) -> str:
        return str(Request(**dict(self)))


class Part(Record):
    text: str
    block: Block | None = None


class _Seen(Record):
    sequence: int
    at: float
    """Seconds since the epoch. Staff may answer an earlier message, so order a transcript by this."""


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
    speaker: Literal["assistant", "staff", "notice"] = "assistant"
    """What staff send comes whole. A notice says that they have joined or left."""
    parts: tuple[Part, ...] = ()
    """For what staff send: `text` in pieces, with the cards and tables that they have left in it."""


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
        """`assist` is for runs that don't say whether they are drafts."""
        self._assist = assist
        self._drafted: list[e.Said] = []
        self._last_draft: list[e.Said] = []
        self._questions: set[str] = set()
        self._cited, self._called_off = 0, False
        self._writes: dict[str, str] = {}

    def see(self, events: Iterable[e.Event]) -> Iterator[ChatEvent]:
        events = list(events)
        for each in events:
            if isinstance(each, e.RunStarted) and not each.path and each.draft is not None:
                self._assist = each.draft
        # A draft stays one, even if the brand has left Agent Assist since.
        self._assist |= any(isinstance(each, e.RunEnded) and each.answer.draft for each in events)
        return filter(None, [self._shown(event) or self._unless_assisted(event) for event in events])

    def _shown(self, event: e.Event) -> ChatEvent | None:
        match event:
            case e.RunStarted(path=()):
                return Heard(sequence=event.sequence, at=event.at, text=event.question)
            case e.Sent():
                return _as_sent(event, self._last_draft)
            case e.Said():
                self._drafted.append(event)
            case e.Asked(request=request) if request.kind == "question":
                self._questions.add(request.id)
            case e.Rated():
                return Judged(sequence=event.sequence, at=event.at, good=event.good)
            case e.Decided(by="") if (
                self._assist and event.request in self._questions and event.text != SUPERSEDED
            ):
                return Heard(sequence=event.sequence, at=event.at, text=event.text or "Decline")
            case e.Decided(approved=False, text=reason):
                self._called_off = reason == SUPERSEDED
            case e.RunEnded() if self._assist:
                self._last_draft, self._drafted = self._drafted, []
                if self._called_off:
                    return Ended(sequence=event.sequence, at=event.at, status="done")
                if event.answer.draft:
                    return Ended(sequence=event.sequence, at=event.at, status="with_staff")
                return Ended(sequence=event.sequence, at=event.at, status="failed", text=_BROKE_OFF)
        return None

    def _unless_assisted(self, event: e.Event) -> ChatEvent | None:
        match None if self._assist else event:
            case e.Said() as said:
                numbered = enumerate(said.sources, self._cited + 1)
                self._cited += len(said.sources)
                citations = tuple(_source(number, source) for number, source in numbered)
                return Told(
                    sequence=said.sequence, at=said.at, text=said.text, block=said.block, citations=citations
                )
            case e.Decided() as decided if decided.approved or decided.text != SUPERSEDED:
                text = decided.text or ("Confirm" if decided.approved else "Decline")
                return Heard(sequence=decided.sequence, at=decided.at, text=text)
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
            return Ended(sequence=event.sequence, at=event.at, status="waiting", requests=prompts)
        broke_off = answer.status in ("failed", "cancelled") or (
            answer.status == "refused" and not answer.agents
        )
        if not broke_off:
            return Ended(sequence=event.sequence, at=event.at, status="done")
        # The engine's own account of such an ending names faults and calls. A guardrail's line comes first.
        opening = answer.answer.partition("\n")[0] if answer.status == "refused" else _BROKE_OFF
        text = " ".join([opening, *(words for result, words in _WRITES.items() if result in writes.values())])
        return Ended(
            sequence=event.sequence,
            at=event.at,
            status="done" if answer.status == "refused" else "failed",
            text=text,
        )


def told_by_staff(entry: Entry) -> Told | None:
    """What the shopper is shown of something that staff did outside any run."""
    if entry.kind == "message":
        return Told(sequence=0, at=entry.at, text=entry.text, speaker="staff")
    notice = _NOTICES.get(entry.kind)
    return Told(sequence=0, at=entry.at, text=notice, speaker="notice") if notice else None


def _as_sent(sent: e.Sent, draft: Sequence[e.Said]) -> Told:
    """A source or a block stays for as long as staff have left its mark or its plain form in the text."""
    sources = enumerate((source for each in draft for source in each.sources), 1)
    parts, rest = [], sent.text
    for said in (each for each in draft if each.block and each.text.strip()):
        before, plain, after = rest.partition(said.text.strip())
        if plain:
            parts += [Part(text=before), Part(text=plain, block=said.block)]
            rest = after
    return Told(
        sequence=sent.sequence,
        at=sent.at,
        text=sent.text,
        speaker="staff",
        parts=tuple(each for each in (*parts, Part(text=rest)) if each.text.strip()),
        citations=tuple(_source(number, source) for number, source in sources if f"[{number}]" in sent.text),
    )


def _source(number: int, source: Evidence) -> Source:
    """A tool's result is titled with its call, and holds more than was said of it."""
    if source.kind in ("passage", "row"):
        return Source(number=number, title=source.title or source.location, quote=source.quote)
    return Source(number=number, title="Our records", quote="")
