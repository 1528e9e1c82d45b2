"""A guess at one fact in passages, for a later step to go on with."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from planhop.core.evidence import Evidence
from planhop.core.text import fold, sentence_around
from planhop.core.usage import Meter
from planhop.guards.citations import Checker, Claim
from planhop.knowledge.passage import Passage
from planhop.knowledge.terms import terms
from planhop.models.asking import ask_text
from planhop.models.chat import ChatModel, Message, Prompt
from planhop.models.encoders import SpanReader
from planhop.roles import prompts
from planhop.roles.sources import defused

_READ = 3
_RELEVANCE = 0.7
"""What a logit of the reranker counts for, beside one of the reader."""


@dataclass(frozen=True)
class Guess:
    value: JsonValue
    source: Evidence

    @property
    def subject(self) -> str:
        """In a list of people, that is the heading above the passage, and not the document's title."""
        heading = self.source.location.rpartition(" > ")[2] if " > " in self.source.location else ""
        return heading or self.source.title


async def guess_by_span(reader: SpanReader, question: str, passages: Sequence[Passage]) -> Guess | None:
    passages, asked = passages[:_READ], set(terms(question))
    guesses = []
    for passage, spans in zip(
        passages, await reader.read(question, [p.in_context for p in passages]), strict=True
    ):
        lead = len(passage.in_context) - len(passage.text)
        for span in spans:
            start = lead if span.start < lead < span.end else span.start
            value = passage.in_context[start : span.end].strip(' ,;:"“”')
            if not asked.issuperset(terms(value)):
                quote = sentence_around(passage.text, (max(start - lead, 0), max(span.end - lead, 1)))
                guesses.append(
                    (span.margin + _RELEVANCE * passage.score, Guess(value, passage.as_evidence(quote)))
                )
    return max(guesses, key=lambda each: each[0])[1] if guesses else None


async def guess_by_model(
    model: ChatModel, question: str, passages: Sequence[Passage], meter: Meter
) -> Guess | None:
    """Only a value that the passages bear out is given, since a tool is going to act on it."""
    passages = passages if model.capable else passages[:_READ]
    shown = defused("\n".join(passage.in_context for passage in passages))
    asking = Message("user", f"<evidence>\n{shown}\n</evidence>\n{question}")
    examples = prompts.load("guess")
    reply = await ask_text(model, Prompt((*examples, asking), 200, stable=len(examples)), meter)
    value, evidence = reply.text.strip().strip('"'), [passage.as_evidence() for passage in passages]
    if not value or fold(value).startswith("not found") or reply.truncated:
        return None
    if fold(value).strip(".") in ("yes", "no"):
        return Guess(fold(value).strip("."), evidence[0])
    items = [line.removeprefix("- ").strip() for line in value.splitlines() if line.strip()]
    checked = Checker(evidence, "").check(Claim(" ".join(items)))
    if checked.faults or not checked.quotes:
        return None
    return Guess([*items] if len(items) > 1 else items[0], checked.quotes[0])
