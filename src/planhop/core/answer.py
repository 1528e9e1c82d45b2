"""What a run gives back."""

from typing import Literal

from pydantic import JsonValue

from planhop.core.blocks import Block
from planhop.core.evidence import Evidence
from planhop.core.record import Record
from planhop.core.usage import Usage

Status = Literal["answered", "partial", "not_found", "waiting", "refused", "failed", "cancelled"]


class Citation(Record):
    """`[number]` in the answer's text. `quote` is an exact span of the source."""

    number: int
    document: str
    page: int | None = None
    location: str = ""
    title: str = ""
    quote: str


class Request(Record):
    """Something that a run needs from a person before it can go on."""

    id: str
    kind: Literal["plan", "write", "question"]
    text: str
    """The plan's text form, the write in words, or the question."""
    step: str | None = None
    tool: str | None = None
    arguments: dict[str, JsonValue] = {}
    details: dict[str, str] = {}
    """For a write, what the person is agreeing to, such as the items, the amount and how it is paid."""
    choices: tuple[str, ...] = ()
    """For a question, replies to offer."""

    def __str__(self) -> str:
        lines = [*(f"{label}: {text}" for label, text in self.details.items()), *self.choices]
        return "\n".join([self.text, *(f"- {line}" for line in lines)])


class Answer(Record):
    """The result of a run. `str()` gives the text with its sources."""

    run_id: str
    """Names the run, for `resume`, `events` and `rate`."""
    status: Status
    """`answered`, `partial`, `not_found`, `waiting`, `refused`, `cancelled` or `failed`."""
    answer: str
    """Markdown, with numbered citations."""
    short_answer: str = ""
    """The bare value, where there is one."""
    citations: tuple[Citation, ...] = ()
    """The sources that the numbers in `answer` stand for."""
    evidence: tuple[Evidence, ...] = ()
    """What the run read, best first."""
    blocks: tuple[Block, ...] = ()
    """Tables, cards and images, for a page to draw."""
    unknown: tuple[str, ...] = ()
    """The sub-questions that stayed open."""
    cut_short: str | None = None
    """Which budget ran out, if one did."""
    requests: tuple[Request, ...] = ()
    """What the run waits for, when its status is `waiting`."""
    agents: tuple[str, ...] = ()
    """In a team, the agents that worked on it, in order."""
    draft: bool = False
    """In a team, whether staff must check and send it."""
    usage: Usage = Usage()
    """The model calls and tokens that it took."""
    seconds: float = 0.0
    """The time that it took."""

    def __str__(self) -> str:
        sources = "\n".join(f"[{c.number}] {place_of(c)}" for c in self.citations)
        return f"{self.answer}\n\n{sources}" if sources else self.answer


def place_of(source: Citation | Evidence) -> str:
    """A source as a reader would look it up: "report.pdf, page 4, Outlook"."""
    page = f"page {source.page}" if source.page else ""
    return ", ".join(part for part in (source.document, page, source.location) if part)
