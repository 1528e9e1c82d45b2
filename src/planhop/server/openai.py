"""OpenAI's chat protocol, so that a chat front end can use planhop as a model.

The protocol keeps no state, so each reply names its run, and the client hands that back with the history.
"""

import json
import re
import secrets
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, JsonValue, PositiveInt, field_validator, model_validator

from planhop.core.answer import Answer, place_of
from planhop.core.events import Event, RunEnded, Said
from planhop.core.usage import Usage
from planhop.core.variation import Variation
from planhop.engine.guarding import storable
from planhop.integrations.exchanges import Exchange, next_move
from planhop.integrations.variation import model_names
from planhop.models.settings import ROLES
from planhop.server.access import User
from planhop.server.compatibility import Refusal, Route, role_with, unsupported, with_variation
from planhop.server.problems import Problem, as_problem
from planhop.server.runs import runs_of
from planhop.server.streams import EventStream, frame

LONGEST_MESSAGE = 20_000
LONGEST_INSTRUCTIONS = 8000
_LONGEST_EARLIER = 200_000
_MOST_MESSAGES = 2000
_MOST_PARTS = 200
_MOST_FIELDS = 200

_MARK = re.compile(
    r"^(?:Sources )?\(run ([0-9a-f]{16})(?:, request ([\w.-]{1,80}))?\):?[ \t\r]*$", re.MULTILINE
)
_CANNOT_BE_HONOURED: dict[str, tuple[JsonValue, ...]] = {
    "tool_choice": ("none", "auto"),
    "function_call": ("none", "auto"),
    "n": (1,),
    "response_format": ({"type": "text"},),
    "stop": ([], ""),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "modalities": (["text"],),
    "audio": (),
    "web_search_options": (),
}
"""Each with the values that ask for nothing."""

router = APIRouter(prefix="/v1", tags=["openai"], route_class=Route)
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}
_CORRECTION = "\n\n---\n\nThe text above is withdrawn.\n\n"


class _Lenient(BaseModel):
    model_config = ConfigDict(extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _few_fields(cls, data: object) -> object:
        if isinstance(data, dict) and len(data) > _MOST_FIELDS:
            raise ValueError(f"it has over {_MOST_FIELDS} fields; send fewer")
        return data


class ContentPart(_Lenient):
    type: str = Field(max_length=200)
    text: str = ""


class ChatMessage(_Lenient):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _few_parts(cls, content: object) -> object:
        if isinstance(content, list) and len(content) > _MOST_PARTS:
            raise ValueError(f"it has over {_MOST_PARTS} parts; send fewer")
        return content

    @property
    def text(self) -> str:
        parts = self.content or ""
        return storable(parts if isinstance(parts, str) else "\n".join(part.text for part in parts))


class StreamOptions(_Lenient):
    include_usage: bool | None = None


class ChatRequest(_Lenient):
    """Sampling parameters, and fields of a front end's own, are accepted and have no effect.

    So are tools, which Open WebUI offers unasked: a model that is not forced to may always call none.
    """

    model: str = Field(max_length=200)
    messages: list[ChatMessage] = Field(min_length=1, max_length=_MOST_MESSAGES)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: PositiveInt | None = None

    def check(self) -> None:
        for name, value in self:
            if name in _CANNOT_BE_HONOURED and value not in (None, *_CANNOT_BE_HONOURED[name]):
                raise unsupported(name)
        for place, message in enumerate(self.messages):
            if message.role in ("tool", "function") or getattr(message, "tool_calls", None):
                raise unsupported(f"a tool call (messages[{place}])", "planhop runs its own tools")
            for part in message.content if isinstance(message.content, list) else ():
                if part.type not in ("text", "refusal"):
                    raise unsupported(f"{part.type[:50]} content (messages[{place}])", "send only text")
            if len(message.text) > _LONGEST_EARLIER:
                raise Refusal(
                    "messages", f"messages[{place}] is over {_LONGEST_EARLIER:,} characters; shorten it"
                )
        if not self._spoken or self._spoken[-1].role != "user":
            raise Refusal("messages", "the last message is not the user's; end with the question")
        if len(self.question) > LONGEST_MESSAGE:
            raise Refusal("messages", f"the last message is over {LONGEST_MESSAGE:,} characters; shorten it")
        if len(self.instructions) > LONGEST_INSTRUCTIONS:
            most = f"{LONGEST_INSTRUCTIONS:,} characters"
            raise Refusal("messages", f"the system messages are over {most}; shorten them")

    @property
    def _spoken(self) -> list[ChatMessage]:
        return [message for message in self.messages if message.role in ("user", "assistant")]

    @property
    def question(self) -> str:
        return self._spoken[-1].text

    @property
    def instructions(self) -> str:
        return "\n\n".join(each.text for each in self.messages if each.role in ("system", "developer"))

    @property
    def earlier(self) -> list[Exchange]:
        exchanges, question, spoken = [], "", self._spoken[:-1]
        for message in spoken:
            if message.role == "user":
                question = message.text
            else:
                exchanges.append(_exchange(question, message.text))
        # After "no" and then "yes" with no reply between them, the yes answers nothing.
        return [*exchanges, Exchange(question, "")] if spoken and spoken[-1].role == "user" else exchanges


def _exchange(question: str, reply: str) -> Exchange:
    """The last mark is ours. One before it would be a document's."""
    if marks := list(_MARK.finditer(reply)):
        return Exchange(question, reply[: marks[-1].start()], marks[-1][1], marks[-1][2] or "")
    return Exchange(question, reply)


def closing(answer: Answer) -> str:
    """What follows the answer's text: how to go on, the run's mark, and the sources."""
    lines, mark = [], f"run {answer.run_id}"
    if answer.requests:
        first = answer.requests[0]
        mark += f", request {first.id}"
        if first.kind != "question" and not answer.draft:
            which = "the first of these" if answer.requests[1:] else "it"
            lines += [f"Reply yes to approve {which}, or no to reject it.", ""]
    lines.append(f"Sources ({mark}):" if answer.citations else f"({mark})")
    lines += [f"- [{each.number}] {' '.join(place_of(each).split())}" for each in answer.citations]
    return "\n\n" + "\n".join(lines)


def error_body(problem: Problem) -> object:
    """The JSON of every error under /v1/."""
    status, field = problem.status_code, problem.field if isinstance(problem, Refusal) else None
    return {
        "error": {
            "message": problem.message,
            "type": _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error"),
            "param": field,
            "code": "model_not_found" if field == "model" else _CODES.get(status),
        }
    }


@router.get("/models")
async def list_models(caller: User) -> dict[str, Any]:
    """`planhop` gives each role its own model. Any other name gives that model to them all."""
    return {"object": "list", "data": [_model(name) for name in model_names(caller.planhop)]}


@router.get("/models/{model}")
async def get_model(model: str, caller: User) -> dict[str, Any]:
    role_with(caller, model, "model")
    return _model(model)


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "planhop"}


@router.post("/chat/completions", responses={200: {"content": {EventStream.media_type: {}}}})
async def complete_chat(body: ChatRequest, caller: User, request: Request) -> Response:
    body.check()
    role = role_with(caller, body.model, "model")
    move = await next_move(caller.planhop, body.earlier, body.question)
    variation = Variation(
        models=dict.fromkeys(ROLES, role) if role else {},
        instructions={"solver": body.instructions},  # the one role that chooses no tool
    )
    caller, runs = with_variation(caller, variation), runs_of(request)
    if move.resumes:
        started = await runs.resume(caller, move.resumes, move.decision)
    else:
        asking = caller.planhop.ask(
            body.question, conversation=move.conversation, history=move.history or None
        )
        started = await runs.start(caller, asking)
    completion = _Completion(body.model, runs.follow(caller, started.run_id, started.after))
    if body.stream:
        with_usage = bool(body.stream_options and body.stream_options.include_usage)
        return EventStream(completion.frames(with_usage), _error_frame)
    return JSONResponse(await completion.whole())


def _error_frame(error: Exception) -> str:
    return frame(json.dumps(error_body(as_problem(error))))


class _Completion:
    """One stretch of a run, from this request's message until the run ends or waits."""

    def __init__(self, model: str, batches: AsyncGenerator[Sequence[Event]]) -> None:
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        self._batches = batches
        self._usage = Usage()
        self._ended: Answer | None = None

    async def whole(self) -> dict[str, Any]:
        async for _ in self._said():
            pass
        answer = self._answer()
        message = {"role": "assistant", "content": answer.answer + closing(answer), "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": _finish(answer)}
        return {**self._head, "object": "chat.completion", "choices": [choice], "usage": self._counted()}

    async def frames(self, with_usage: bool) -> AsyncGenerator[str]:
        head = {**self._head, "object": "chat.completion.chunk", **({"usage": None} if with_usage else {})}

        def chunk(finish: str | None = None, **delta: str) -> str:
            choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
            return frame(json.dumps({**head, "choices": [choice]}))

        yield chunk(role="assistant", content="")
        sent = ""
        async with aclosing(self._said()) as pieces:
            async for piece in pieces:
                sent += piece
                yield chunk(content=piece)
        answer = self._answer()
        # They differ if a source changed, or a guard tripped, while the answer was being said.
        rest = answer.answer[len(sent) :] if answer.answer.startswith(sent) else _CORRECTION + answer.answer
        yield chunk(content=rest + closing(answer))
        yield chunk(_finish(answer))
        if with_usage:
            yield frame(json.dumps({**head, "choices": [], "usage": self._counted()}))
        yield frame("[DONE]")

    async def _said(self) -> AsyncGenerator[str]:
        async with aclosing(self._batches) as batches:
            async for batch in batches:
                for event in batch:
                    self._usage += event.usage
                    if isinstance(event, Said):
                        yield event.text
                    elif isinstance(event, RunEnded):
                        self._ended = event.answer

    def _answer(self) -> Answer:
        answer = self._ended
        assert answer, "a run is followed until it ends"
        if answer.status == "failed":
            # A client that tried again unasked would start a second run, and repeat its writes.
            raise Problem(502, f"run {answer.run_id} failed: {answer.answer}", {"x-should-retry": "false"})
        return answer

    def _counted(self) -> dict[str, Any]:
        usage = self._usage
        return {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens + usage.output_tokens,
            "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        }


def _finish(answer: Answer) -> str:
    return "content_filter" if answer.status == "refused" else "length" if answer.cut_short else "stop"
