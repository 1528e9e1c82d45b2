"""OpenAI's chat protocol, so that a chat front end can use planhop as a model."""

import json
import secrets
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from planhop.core.answer import Answer
from planhop.core.events import Event, RunEnded, Said
from planhop.core.usage import Usage
from planhop.core.variation import Variation
from planhop.integrations.exchanges import next_move
from planhop.integrations.variation import model_names
from planhop.models.settings import ROLES
from planhop.server.access import User
from planhop.server.openai_chat import ChatRequest, closing
from planhop.server.openai_models import Refusal, Route, role_with, with_variation
from planhop.server.problems import Problem, as_problem
from planhop.server.runs import runs_of
from planhop.server.streams import EventStream, frame

router = APIRouter(prefix="/v1", tags=["openai"], route_class=Route)

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_CODES = {401: "invalid_api_key", 429: "rate_limit_exceeded"}
_CORRECTION = "\n\n---\n\nThe text above is withdrawn.\n\n"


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
