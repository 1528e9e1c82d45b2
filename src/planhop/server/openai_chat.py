"""A chat request as an exchange of messages, and an answer as a message.

The protocol keeps no state, so each reply names its run, and the client hands that back with the history.
"""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, PositiveInt, field_validator, model_validator

from planhop.core.answer import Answer, place_of
from planhop.engine.guarding import storable
from planhop.integrations.exchanges import Exchange
from planhop.server.openai_models import Refusal, unsupported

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
