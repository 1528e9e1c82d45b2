"""One streamed request, in Pydantic AI's terms."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, cast

from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from planhop.core.usage import Usage
from planhop.models.chat import Prompt, ToolCall, estimate_prompt, estimate_tokens, well_formed
from planhop.models.hosted.history import history, tool_definitions, wire_name
from planhop.models.hosted.terms import Terms
from planhop.models.settings import ChatSettings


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
            if isinstance(event, wire.PartStartEvent) and isinstance(event.part, wire.TextPart):
                on_piece(event.part.content)
            elif isinstance(event, wire.PartDeltaEvent) and isinstance(event.delta, wire.TextPartDelta):
                on_piece(event.delta.content_delta)
        response = stream.get()
    names = {wire_name(tool.name): tool.name for tool in prompt.tools}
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
        isinstance(part, wire.ThinkingPart) for part in response.parts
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


def _without_changing_system(prompt: Prompt) -> tuple[Prompt, list[wire.InstructionPart]]:
    """System messages are joined into one block, which one that changes would keep out of the cache."""
    system = list(takewhile(lambda message: message.role == "system", prompt.messages))
    changing = system[prompt.stable :] if prompt.stable else []
    kept = (*system[: len(system) - len(changing)], *prompt.messages[len(system) :])
    return replace(prompt, messages=kept), [wire.InstructionPart(m.text, dynamic=True) for m in changing]


def _arguments(part: wire.ToolCallPart) -> dict[str, Any]:
    """Empty unless they are a JSON object."""
    try:
        given = json.loads(part.args) if isinstance(part.args, str) else part.args
        arguments = json.loads(well_formed(json.dumps(given, ensure_ascii=False, allow_nan=False)))
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}
