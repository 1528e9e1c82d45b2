"""planhop as an MCP server, with the tools `search` and `ask`."""

import asyncio
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from importlib.metadata import version
from itertools import count
from typing import Annotated, Any
from weakref import WeakValueDictionary

from pydantic import Field

from planhop.app.api import Planhop
from planhop.app.awaitables import RunCall
from planhop.core import events as e
from planhop.core.answer import Answer, Citation, Request, Status, place_of
from planhop.core.decision import Reply
from planhop.core.errors import PlanhopError, missing_extra
from planhop.core.record import Record
from planhop.engine.state import RunState
from planhop.integrations.exchanges import new_conversation
from planhop.knowledge.within import Within

try:
    from mcp.server import MCPServer
    from mcp.server.mcpserver import Context
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import CallToolResult, TextContent, ToolAnnotations
except ImportError:
    raise missing_extra("the MCP server", "mcp") from None

LONGEST_QUESTION = 20_000
MOST_PASSAGES = 50

_Text = Annotated[str, Field(max_length=LONGEST_QUESTION)]
_Collections = Annotated[
    tuple[Annotated[str, Field(max_length=200)], ...],
    Field(max_length=1000, description="Only these collections. By default, all."),
]
_Conversation = Annotated[
    str, Field(max_length=200, description="From an earlier result, to follow it up or to reply to it.")
]


class Found(Record):
    document: str
    page: int | None
    location: str
    title: str
    collection: str
    text: str
    score: float


class SearchResult(Record):
    passages: tuple[Found, ...]


class AskResult(Record):
    run_id: str
    conversation: str
    status: Status
    answer: str
    short_answer: str
    citations: tuple[Citation, ...]
    unknown: tuple[str, ...]
    requests: tuple[Request, ...]


def mcp_server(app: Planhop) -> MCPServer[Any]:
    """It has no way to approve a plan or a write: whoever calls it is a model, and a person decides those."""
    tools = _Tools(app)
    server: MCPServer[Any] = MCPServer("planhop", version=version("planhop"), log_level="WARNING")
    server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))(tools.search)
    server.tool()(tools.ask)
    return server


class _Tools:
    def __init__(self, app: Planhop) -> None:
        self._app = app
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def search(
        self,
        query: _Text,
        k: Annotated[int, Field(ge=1, le=MOST_PASSAGES, description="How many passages.")] = 5,
        collections: _Collections = (),
    ) -> Annotated[CallToolResult, SearchResult]:
        """Finds the passages of the user's documents that best match a query, best first."""
        with _reported():
            passages = await self._app.search(query, k=k, within=Within(collections=collections))
        found = tuple(Found(**each.model_dump(include=set(Found.model_fields))) for each in passages)
        text = "\n\n".join(f"{place_of(each.as_evidence())}\n{each.text}" for each in passages)
        return _result(text or "Nothing was found.", SearchResult(passages=found))

    async def ask(
        self,
        question: _Text,
        context: Context[Any, Any],
        conversation: _Conversation = "",
        collections: _Collections = (),
    ) -> Annotated[CallToolResult, AskResult]:
        """Answers a question from the user's documents and tools, step by step, with citations.

        The status `waiting` means that the run needs the user: pass on what it says.
        """
        conversation = conversation or new_conversation()
        async with self._turns.setdefault(conversation, asyncio.Lock()):
            with _reported():
                answer = await self._answer(question, conversation, Within(collections=collections), context)
        shown = {name: value for name, value in answer if name in AskResult.model_fields}
        result = AskResult(**shown, conversation=conversation)
        text = "\n\n".join([str(answer), _what_next(answer, conversation)])
        return _result(text, result, failed=answer.status == "failed")

    async def _answer(
        self, question: str, conversation: str, within: Within, context: Context[Any, Any]
    ) -> Answer:
        for latest in await self._app.runs(limit=1, conversation=conversation):
            state = RunState.of(await self._app.events(latest.run_id))
            if state.answer and state.answer.requests:
                request = state.answer.requests[0]
                if request.kind != "question":
                    return state.answer  # a team would take a "yes" for the person's
                return await _followed(self._app.resume(latest.run_id, Reply(question, request.id)), context)
        return await _followed(self._app.ask(question, conversation=conversation, within=within), context)


async def _followed(run: RunCall, context: Context[Any, Any]) -> Answer:
    """No total is given, since a replan can always add steps."""
    progress = count(1)
    async with aclosing(aiter(run)) as events:
        async for event in events:
            if isinstance(event, e.RunEnded):
                answer = event.answer
            elif not event.path and (message := _news(event)):
                await context.report_progress(next(progress), message=message)
    return answer


def _news(event: e.Event) -> str:
    match event:
        case e.RunStarted():
            return "Planning"
        case e.PlanMade(plan=plan) | e.Reviewed(plan=plan) if plan:
            return f"Plan:\n{plan}"
        case e.StepEnded():
            return f"{event.step}: {event.status.replace('_', ' ')}"
    return ""


def _what_next(answer: Answer, conversation: str) -> str:
    if not answer.requests:
        return f"Status: {answer.status}. Conversation: {conversation}"
    if answer.requests[0].kind == "question":
        return f"Status: waiting. Ask the user, and send their reply in the conversation {conversation}"
    return (
        f"Status: waiting. Only the user can decide this, with `planhop resume {answer.run_id}`. "
        "Until then, ask other questions without this conversation."
    )


def _result(text: str, structured: Record, *, failed: bool = False) -> CallToolResult:
    return CallToolResult(
        content=[TextContent(type="text", text=text)],
        structured_content=structured.model_dump(mode="json"),
        is_error=failed,
    )


@contextmanager
def _reported() -> Iterator[None]:
    """The SDK hides the message of any other error."""
    try:
        yield
    except PlanhopError as error:
        raise ToolError(str(error)) from error
