"""A conversation as a check sees it, read from the journal, and how two of its replies differ."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal

from planhop.core.answer import Answer
from planhop.core.blocks import CardsBlock
from planhop.core.events import Decided, Event, PlanMade, RunEnded, RunStarted, Said, Sent, WriteStarted
from planhop.core.record import Record
from planhop.core.tool import Arguments
from planhop.engine.state import SUPERSEDED, RunState
from planhop.knowledge.indexing.files import is_url
from planhop.shop.teaching.pages import ANSWER_TITLE

_MARK = re.compile(r" ?\[\d+\]")
_FIGURE = re.compile(r"[\w.+-]+@[\w.-]*\w|https?://[^\s()]*[^\s().,]|[$€£¥]?\d+(?:[.,\u00a0\u202f]\d+)*%?")
_INCIDENTAL = {"at", "handed_by"}
"""Of a write's arguments: the time of day, and a model's words for why it passed a task on."""


class Cited(Record):
    place: str
    """The file's name and the heading, without the folder, so that a copy of the pages compares as equal."""
    text: str


class Write(Record):
    tool: str
    arguments: Arguments
    state: Literal["proposed", "made"]
    """In a check, one that is `made` is recorded and never sent."""

    def __str__(self) -> str:
        return f"{self.state}: {self.tool.replace('_', ' ')} ({', '.join(_leaves('', self.arguments))})"


class Response(Record):
    text: str = ""
    """Without what a write said of its own result, which no check can know."""
    status: str = "none"
    sources: tuple[Cited, ...] = ()
    agents: tuple[str, ...] = ()
    products: tuple[str, ...] = ()
    writes: tuple[Write, ...] = ()
    fault: str = ""


class Exchange(Record):
    message: str = ""
    button: Literal["", "approve", "reject"] = ""
    """What was pressed, where no message was kept."""
    agent: str | None = None
    """The one that the message was sent straight to."""
    viewing: str = ""
    """The product on whose page the shopper was."""
    reply: Response = Response()
    sent: str = ""
    """What staff sent in place of the reply, which later messages answer."""


class Difference(Record):
    kind: Literal["outcome", "figures", "sources", "source text", "agents", "products", "writes"]
    before: tuple[str, ...]
    """What only the expected reply has."""
    after: tuple[str, ...]


def exchanges_in(events: Sequence[Event]) -> Iterator[tuple[float, Exchange]]:
    """Each with the time when it began. A run that waited has one for each time that it was answered."""
    asked, start, at = None, 0, 0.0
    sent = next((each.text for each in events if isinstance(each, Sent)), "")
    for place, event in enumerate(events):
        if isinstance(event, RunStarted) and not event.path:
            asked, at = (
                Exchange(message=event.question, agent=_named_agent(events), viewing=event.viewing),
                event.at,
            )
        elif isinstance(event, Decided) and not asked and event.text != SUPERSEDED:
            button: Literal["approve", "reject"] = "approve" if event.approved else "reject"
            is_said = event.approved and event.text
            asked, at = Exchange(message=event.text) if is_said else Exchange(button=button), event.at
        elif isinstance(event, RunEnded):
            if asked:
                reply = _response(events[start:place], event, RunState.of(events[: place + 1]))
                yield at, asked.model_copy(update={"reply": reply, "sent": sent})
            asked, start = None, place + 1


def _named_agent(events: Sequence[Event]) -> str | None:
    """Only a plan that the caller gave has no note."""
    given = next((each for each in events[1:2] if isinstance(each, PlanMade) and not each.note), None)
    return given.plan.steps[-1].use if given and given.source == "fixed" else None


def _response(events: Sequence[Event], ended: RunEnded, state: RunState) -> Response:
    answer = ended.answer
    made = [each for each in events if isinstance(each, WriteStarted)]
    proposed = (each for each in answer.requests if each.kind == "write")
    text = answer.answer
    if made:
        said = _apart_from({each.tool for each in made}, events, state)
        text = "\n\n".join(["".join(each.text for each in said), *map(str, answer.requests)])
    cards = (card for each in answer.blocks if isinstance(each, CardsBlock) for card in each.cards)
    return Response(
        text=_MARK.sub("", text).strip(),
        status=answer.status,
        sources=tuple(dict.fromkeys(_sources(answer))),
        agents=answer.agents,
        products=tuple(card.title for card in cards),
        writes=(
            *(Write(tool=each.tool, arguments=each.arguments, state="made") for each in made),
            *(Write(tool=each.tool or "", arguments=each.arguments, state="proposed") for each in proposed),
        ),
        fault=ended.fault,
    )


def _apart_from(writes: set[str], events: Sequence[Event], state: RunState) -> list[Said]:
    said = [each for each in events if isinstance(each, Said)]
    telling, dropped = defaultdict(list), set[int]()
    for each in said:
        telling[each.path].append(each.sequence)
        if each.told:
            step, pieces = state.tasks[each.path].steps.get(each.told), telling.pop(each.path)
            dropped.update(pieces if step and step.step.use in writes else ())
    return [each for each in said if each.sequence not in dropped]


def _sources(answer: Answer) -> Iterator[Cited]:
    passages = [each for each in answer.evidence if each.passage_id]
    for cited in answer.citations:
        for each in (p for p in passages if p.document == cited.document and cited.quote in p.text):
            name = each.document if is_url(each.document) else PurePosixPath(each.document).name
            name = each.title if each.title == ANSWER_TITLE else name
            heading = each.location.rpartition(" > ")[2]
            yield Cited(place=" · ".join(filter(None, [name, heading])), text=each.text)
            break


def differences(expected: Response, got: Response) -> list[Difference]:
    """What matters, beyond wording."""
    both = {each.place for each in expected.sources} & {each.place for each in got.sources}
    old, new = (
        {
            "outcome": {each.status: each.status.replace("_", " ")},
            "figures": {_value(figure): figure for figure in _FIGURE.findall(each.text)},
            "sources": {source.place: source.place for source in each.sources},
            "source text": {source.text: source.text for source in each.sources if source.place in both},
            "agents": {name: name.replace("_", " ") for name in each.agents},
            "products": {title: title for title in each.products},
            "writes": {str(write): str(write) for write in each.writes},
        }
        for each in (expected, got)
    )
    return [
        Difference.model_validate(
            {
                "kind": kind,
                "before": [shown for key, shown in old[kind].items() if key not in new[kind]],
                "after": [shown for key, shown in new[kind].items() if key not in old[kind]],
            }
        )
        for kind in old
        if old[kind].keys() != new[kind].keys()
    ]


def _value(figure: str) -> str:
    """So that $5.00 is $5, and 1,000 is 1000."""
    return re.sub(r"[.,]00$|[,\u00a0\u202f](?=\d{3}(?!\d))", "", figure)


def _leaves(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key in sorted(value.keys() - _INCIDENTAL):
            yield from _leaves(key, value[key])
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(name, each)
    elif value not in (None, ""):
        yield f"{name.replace('_', ' ')} {value}"
