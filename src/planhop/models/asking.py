"""Metered calls to a chat model, for text or for checked JSON."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from planhop.core.errors import BadReplyError
from planhop.core.usage import Meter
from planhop.models.chat import ChatModel, Message, Prompt, Reply, well_formed
from planhop.models.thinking import without_thinking

Shape = TypeVar("Shape", bound=BaseModel)

_FENCED = re.compile(r"^[ \t]*```[\w+-]*[ \t]*\r?\n(.*?)(?:```[ \t]*\r?$|\Z)", re.DOTALL | re.MULTILINE)
_FENCED_INLINE = re.compile(r"```(?:json\b)?(.*)```", re.DOTALL)
_MOST_OBJECTS_TRIED = 20


async def ask_text(
    model: ChatModel, prompt: Prompt, meter: Meter, on_text: Callable[[str], None] | None = None
) -> Reply:
    meter.require_tokens()
    reply = await model.complete(prompt, (lambda piece: on_text(well_formed(piece))) if on_text else None)
    meter.record(reply.usage)
    return replace(reply, text=well_formed(reply.text))


async def ask_json(model: ChatModel, prompt: Prompt, shape: type[Shape], meter: Meter) -> Shape:
    """Validates here, since a server may ignore the schema. One repair, then `BadReplyError`."""
    prompt = replace(prompt, schema=shape.model_json_schema())
    reply = await ask_text(model, prompt, meter)
    try:
        return _parse(reply.text, shape)
    except ValidationError as error:
        reply = await ask_text(model, _repair(prompt, reply, error), meter)
    try:
        return _parse(reply.text, shape)
    except ValidationError as error:
        raise BadReplyError(
            f"{model.name} did not reply in the form asked for ({_faults(error)}); try another model"
        ) from None


def unfence(text: str) -> str:
    """What is inside a reply's first code fence, or else the whole reply, without any reasoning."""
    text = without_thinking(text).strip()
    fenced = _FENCED.search(text) or _FENCED_INLINE.fullmatch(text)
    return fenced[1].strip() if fenced else text


def _parse(text: str, shape: type[Shape]) -> Shape:
    faults = []
    for candidate in list(_json_values(without_thinking(text))) or [unfence(text)]:
        try:
            return shape.model_validate_json(candidate)
        except ValidationError as error:
            faults.append(error)
    raise faults[0]


def _json_values(text: str) -> Iterator[str]:
    """The outermost JSON objects and arrays in a text, whatever fences and chatter surround them."""
    end = 0
    openings = (match.start() for match in re.finditer(r"[{\[]", text) if match.start() >= end)
    for start in islice(openings, _MOST_OBJECTS_TRIED):
        try:
            _, end = json.JSONDecoder().raw_decode(text, start)
        except json.JSONDecodeError as error:
            end = error.pos  # a whole part of a broken value is not the reply
        except (RecursionError, ValueError):
            return
        else:
            yield text[start:end]


def _repair(prompt: Prompt, reply: Reply, error: ValidationError) -> Prompt:
    fault = "it was too long and was cut off" if reply.truncated else _faults(error)
    request = (
        f"That reply can't be used: {fault}. Reply again with only JSON that fits this schema:\n"
        f"{json.dumps(prompt.schema, separators=(',', ':'))}"
    )
    said = Message("assistant", reply.text.strip() or "(nothing)")
    return replace(prompt, messages=(*prompt.messages, said, Message("user", request)))


def _faults(error: ValidationError) -> str:
    named = (f"{'.'.join(map(str, fault['loc'])) or 'reply'}: {fault['msg']}" for fault in error.errors()[:3])
    return " ".join("; ".join(named).split())
