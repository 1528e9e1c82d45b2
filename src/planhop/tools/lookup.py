"""The passages for one fact, and a guess at it where a later step needs one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from planhop.core.errors import BadReplyError, ToolError
from planhop.core.plan import LOOKUP, READ, SEARCH
from planhop.core.tool import Arguments, Outcome, Tool, ToolContext
from planhop.knowledge.passage import Passage
from planhop.models.chat import ChatModel
from planhop.models.encoders import SpanReader
from planhop.roles.guessing import Guess, guess_by_model, guess_by_span
from planhop.tools.library import Library
from planhop.tools.search import fetched, searched, where_parameter

_STEERED = {LOOKUP, SEARCH, READ}
"""A wrong guess costs these only a poor search, which the last call can see and overrule."""
_SECONDS = 600  # it may wait its turn at a local model
_ABOUT = "The passages for one fact. Later steps get a guess at it."


@dataclass(frozen=True)
class Lookup:
    library: Library
    reader: SpanReader
    executor: ChatModel
    tables: Tool | None

    def tool(self, fields: dict[str, list[str]]) -> Tool:
        text = {"type": "string"}
        properties = {"question": text, "where": where_parameter(fields), "document": text}
        parameters = {"type": "object", "properties": properties, "required": ["question"]}
        return Tool(LOOKUP, _ABOUT, parameters, self._look_up, timeout=_SECONDS)

    async def _look_up(self, arguments: Arguments, context: ToolContext) -> Outcome:
        question = str(arguments["question"])
        passages = await searched(self.library, arguments, context)
        if arguments.keys() == {"question"} and (queried := await self._queried(question, passages, context)):
            return queried
        outcome = fetched(passages)
        if not (passages and context.feeds):
            return outcome
        if (guess := await self._guess(question, passages, context)) is None:
            return outcome.model_copy(update={"found": False, "value": None})
        # For "When was #E1 born?" it stays the film that E1 asked about: a comparison names that.
        inherited = [each.subject for each in context.inputs.get("question", ())]
        others = (each for each in outcome.evidence if each.passage_id != guess.source.passage_id)
        return Outcome(
            value=guess.value,
            subject=next(filter(None, [*inherited, guess.subject]), ""),
            evidence=(guess.source, *others),
        )

    async def _queried(
        self, question: str, passages: Sequence[Passage], context: ToolContext
    ) -> Outcome | None:
        """A search gives a few rows of a spreadsheet, and the question may well be about all of them."""
        if not (self.tables and passages and passages[0].cells):
            return None
        tables = await self.library.knowledge.tables(context.scope, self.library.within)
        if any(table.document == passages[0].document for table in tables):
            with suppress(ToolError, BadReplyError):
                outcome = await self.tables.call({"question": question}, context)
                return outcome if outcome.found else None
        return None

    async def _guess(self, question: str, passages: Sequence[Passage], context: ToolContext) -> Guess | None:
        if _STEERED.issuperset(context.feeds) and (
            guess := await guess_by_span(self.reader, question, passages)
        ):
            return guess
        return await guess_by_model(self.executor, question, passages, context.meter)
