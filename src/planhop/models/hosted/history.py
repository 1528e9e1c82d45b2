"""A prompt's messages and tools in Pydantic AI's terms, in a form that every provider takes."""

import hashlib
import json
import re
from dataclasses import replace
from itertools import count
from typing import Any

from pydantic_ai import messages as wire
from pydantic_ai.tools import ToolDefinition

from planhop.models.chat import Message, Prompt, ToolCall

_SAFE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")


def wire_name(name: str) -> str:
    """The digest keeps `a.b` apart from `a_b`, whichever other tools are offered."""
    if _SAFE_NAME.fullmatch(name):
        return name
    plain = re.sub(r"[^A-Za-z0-9_]", "_", name)
    stem = plain if plain[:1].isalpha() else f"tool_{plain}"
    return f"{stem[:57]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def tool_definitions(prompt: Prompt) -> list[ToolDefinition]:
    return [
        ToolDefinition(
            name=wire_name(tool.name),
            description=tool.description,
            parameters_json_schema={"type": "object", "properties": {}, **_plain(tool.parameters)},
            strict=False,  # strict modes refuse optional arguments, and much else of JSON Schema
        )
        for tool in prompt.tools
    ]


def history(prompt: Prompt) -> list[wire.ModelMessage]:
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
            turns.request(wire.SystemPromptPart(message.text))
        elif message.role == "tool":
            turns.result(message)
        else:
            text = message.text
            turns.request(wire.UserPromptPart([text, wire.CachePoint()] if at == cached else text))
    return turns.finish()


class _Turns:
    """Providers want each call's result in the very next turn, ahead of any text, under a unique id."""

    def __init__(self) -> None:
        self._done: list[wire.ModelMessage] = []
        self._open: list[tuple[ToolCall, wire.ToolReturnPart]] = []
        self._results: list[wire.ToolReturnPart] = []
        self._parts: list[wire.ModelRequestPart] = []
        self._ids = (f"call{number:05}" for number in count(1))  # Mistral takes nine letters and digits

    def respond(self, message: Message) -> None:
        self.finish()
        parts: list[wire.ModelResponsePart] = []
        if message.text.strip() or not message.calls:
            parts.append(wire.TextPart(message.text))
        for call in message.calls:
            name, call_id = wire_name(call.name), next(self._ids)
            parts.append(wire.ToolCallPart(name, _plain(call.arguments), call_id))
            self._results.append(wire.ToolReturnPart(name, "(no result)", call_id))
            self._open.append((call, self._results[-1]))
        self._done.append(wire.ModelResponse(parts))

    def result(self, message: Message) -> None:
        answered = [(call.id, call.name) for call in message.calls]
        for at, (call, part) in enumerate(self._open):
            if (call.id, call.name) in answered:
                part.content = message.text or part.content
                del self._open[at]
                return
        self.request(wire.UserPromptPart(_in_words(message).text))

    def request(self, part: wire.ModelRequestPart) -> None:
        self._parts.append(part)

    def finish(self) -> list[wire.ModelMessage]:
        if parts := [*self._results, *self._parts]:
            self._done.append(wire.ModelRequest(parts))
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
