"""One streamed request in Pydantic AI's terms, with messages and tools in a form that all providers take."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any, cast

from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from planhop.core.usage import Usage
from planhop.models.chat import Message, Prompt, ToolCall, estimate_prompt, estimate_tokens, well_formed
from planhop.models.hosted.terms import Terms
from planhop.models.settings import ChatSettings

_SAFE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")


def api_name(name: str) -> str:
    """The digest keeps `a.b` apart from `a_b`, whichever other tools are offered."""
    if _SAFE_NAME.fullmatch(name):
        return name
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)
    stem = plain if plain[:1].isalpha() else f"tool_{plain}"
    return f"{stem[:57]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def tool_definitions(prompt: Prompt) -> list[ToolDefinition]:
    return [
        ToolDefinition(
            name=api_name(tool.name),
            description=tool.description,
            parameters_json_schema={"type": "object", "properties": {}, **_plain(tool.parameters)},
            strict=False,  # strict modes refuse optional arguments, and much else of JSON Schema
        )
        for tool in prompt.tools
    ]


def history(prompt: Prompt) -> list[ai.ModelMessage]:
    """A cache point can only follow a user's text, so it goes after the last stable one."""
    messages = [message if prompt.tools else _in_words(message) for message in prompt.messages]
    if prompt.schema:  # a server may ignore the parameter, and some models never see it
        note = f"Reply with only JSON that fits this schema:\n{json.dumps(dict(prompt.schema))}"
        messages[-1] = replace(messages[-1], text=f"{messages[-1].text}\n\n{note}")
    cached = max((at for at, m in enumerate(messages[: prompt.stable]) if m.role == "user"), default=None)
    turns = _Turns()
    for at, message in enumerate(messages):
        if message.role == "assistant":
            turns.respond(message)
        elif message.role == "system":
            turns.request(ai.SystemPromptPart(message.text))
        elif message.role == "tool":
            turns.result(message)
        else:
            text = message.text
            turns.request(ai.UserPromptPart([text, ai.CachePoint()] if at == cached else text))
    return turns.finish()


class _Turns:
    """Providers want each call's result in the very next turn, ahead of any text, under a unique id."""

    def __init__(self) -> None:
        self._done: list[ai.ModelMessage] = []
        self._open: list[tuple[ToolCall, ai.ToolReturnPart]] = []
        self._results: list[ai.ToolReturnPart] = []
        self._parts: list[ai.ModelRequestPart] = []
        self._ids = (f"call{number:05}" for number in count(1))  # Mistral takes nine letters and digits

    def respond(self, message: Message) -> None:
        self.finish()
        parts: list[ai.ModelResponsePart] = []
        if message.text.strip() or not message.calls:
            parts.append(ai.TextPart(message.text))
        for call in message.calls:
            name, call_id = api_name(call.name), next(self._ids)
            parts.append(ai.ToolCallPart(name, _plain(call.arguments), call_id))
            self._results.append(ai.ToolReturnPart(name, "(no result)", call_id))
            self._open.append((call, self._results[-1]))
        self._done.append(ai.ModelResponse(parts))

    def result(self, message: Message) -> None:
        answered = [(call.id, call.name) for call in message.calls]
        for at, (call, part) in enumerate(self._open):
            if (call.id, call.name) in answered:
                part.content = message.text or part.content
                del self._open[at]
                return
        self.request(ai.UserPromptPart(_in_words(message).text))

    def request(self, part: ai.ModelRequestPart) -> None:
        self._parts.append(part)

    def finish(self) -> list[ai.ModelMessage]:
        if parts := [*self._results, *self._parts]:
            self._done.append(ai.ModelRequest(parts))
        self._open, self._results, self._parts = [], [], []
        return self._done


def _in_words(message: Message) -> Message:
    """Some providers refuse earlier calls in a request that offers no tools."""
    calls = [
        f"{call.name}({json.dumps(_plain(call.arguments), ensure_ascii=False)})" for call in message.calls
    ]
    if message.role == "tool":
        return Message("user", f"Result of {', '.join(calls) or 'a tool'}:\n{message.text}")
    if calls:
        return Message(message.role, f"{message.text}\n\nI called {', '.join(calls)}.".lstrip())
    return message


def _plain(value: object) -> dict[str, Any]:
    plain: dict[str, Any] = json.loads(json.dumps(value, default=dict))
    return plain


@dataclass(frozen=True)
class Outcome:
    reasoning: str
    reasoned: bool
    finish: str | None
    calls: tuple[ToolCall, ...]
    usage: Usage
    counted: bool
    """Whether the server counted the tokens, or we had to estimate them."""


async def exchange(
    model: Model, spec: ChatSettings, prompt: Prompt, terms: Terms, on_piece: Callable[[str], None]
) -> Outcome:
    parameters = ModelRequestParameters(function_tools=tool_definitions(prompt))
    if prompt.schema and terms.schema and model.profile.get("supports_json_schema_output"):
        shape = OutputObjectDefinition(dict(prompt.schema), name="reply")
        parameters = replace(parameters, output_mode="native", output_object=shape)
    sent, settings = prompt, _settings(model, spec, prompt, terms)
    if model.system == "anthropic":
        sent, changing = _without_changing_system(prompt)
        parameters = replace(parameters, instruction_parts=changing or None)
    async with model_request_stream(
        model, history(sent), model_settings=settings, model_request_parameters=parameters
    ) as stream:
        async for event in stream:
            if isinstance(event, ai.PartStartEvent) and isinstance(event.part, ai.TextPart):
                on_piece(event.part.content)
            elif isinstance(event, ai.PartDeltaEvent) and isinstance(event.delta, ai.TextPartDelta):
                on_piece(event.delta.content_delta)
        response = stream.get()
    names = {api_name(tool.name): tool.name for tool in prompt.tools}
    calls = tuple(
        ToolCall(names.get(part.tool_name, well_formed(part.tool_name)), _arguments(part), part.tool_call_id)
        for part in response.tool_calls
    )
    used, reasoning = response.usage, response.thinking or ""
    written = reasoning + (response.text or "") + "".join(map(str, calls))
    usage = Usage(
        model_calls=1,
        input_tokens=used.input_tokens or estimate_prompt(prompt),
        cached_tokens=used.cache_read_tokens,
        output_tokens=used.output_tokens or estimate_tokens(written),
    )
    # Claude and Gemini may show none of their reasoning, and only count it.
    reasoned = bool(used.output_reasoning_tokens or used.details.get("reasoning_tokens")) or any(
        isinstance(part, ai.ThinkingPart) for part in response.parts
    )
    return Outcome(reasoning, reasoned, response.finish_reason, calls, usage, counted=used.input_tokens > 0)


def _settings(model: Model, spec: ChatSettings, prompt: Prompt, terms: Terms) -> ModelSettings:
    settings: dict[str, Any] = {"timeout": spec.timeout, "max_retries": 0}
    settings |= spec.model_dump(include={"temperature", "top_p"}, exclude_none=True)
    if terms.limit and terms.renamed:
        settings["extra_body"] = {"max_completion_tokens": terms.limit}
    elif terms.limit:
        settings["max_tokens"] = terms.limit
    if effort := spec.reasoning_effort:
        if terms.compatible:  # `thinking` is dropped for any model that Pydantic AI does not know to reason
            settings["openai_reasoning_effort"] = effort
        else:
            settings["thinking"] = effort != "none" and effort
    stops = [stop for stop in prompt.stop if stop.strip()][:4]  # the most that every provider takes
    if stops and terms.stop:
        settings["stop_sequences"] = stops
    if prompt.stable or prompt.tools:
        settings["cache"] = {"messages": bool(prompt.tools)}  # a tool loop rereads all its turns
    taken = {name: value for name, value in settings.items() if name not in model.unsupported_settings}
    return cast(ModelSettings, taken)


def _without_changing_system(prompt: Prompt) -> tuple[Prompt, list[ai.InstructionPart]]:
    """System messages are joined into one block, which one that changes would keep out of the cache."""
    system = list(takewhile(lambda message: message.role == "system", prompt.messages))
    changing = system[prompt.stable :] if prompt.stable else []
    kept = (*system[: len(system) - len(changing)], *prompt.messages[len(system) :])
    return replace(prompt, messages=kept), [ai.InstructionPart(m.text, dynamic=True) for m in changing]


def _arguments(part: ai.ToolCallPart) -> dict[str, Any]:
    """Empty unless they are a JSON object."""
    try:
        given = json.loads(part.args) if isinstance(part.args, str) else part.args
        arguments = json.loads(well_formed(json.dumps(given, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
