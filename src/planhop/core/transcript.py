"""The earlier messages of a conversation."""

from typing import Literal

from planhop.core.record import Record

History = tuple[dict[str, str], ...]

MESSAGE_EXAMPLE = '{"role": "user", "content": "..."}'


class HistoryMessage(Record):
    role: Literal["user", "assistant"]
    content: str


def history_of(value: object) -> History:
    """A row's `history`, which may be left out. Raises `ValueError`."""
    if value is None:
        return ()
    if not isinstance(value, list):
        raise ValueError(f'its "history" is not a list; write it as in [{MESSAGE_EXAMPLE}]')
    messages = []
    for number, item in enumerate(value, 1):
        try:
            messages.append(message_of(item))
        except ValueError as fault:
            raise ValueError(f'message {number} of its "history": {fault}') from None
    return tuple(messages)


def message_of(item: object) -> dict[str, str]:
    """Other fields are dropped. Raises `ValueError`."""
    if not isinstance(item, dict):
        raise ValueError(f"it is not a JSON object; write it as in {MESSAGE_EXAMPLE}")
    if item.get("role") not in ("user", "assistant"):
        raise ValueError('its "role" must be "user" or "assistant"')
    if not isinstance(item.get("content"), str):
        raise ValueError(f'it has no "content" text; write it as in {MESSAGE_EXAMPLE}')
    return {"role": item["role"], "content": item["content"].encode(errors="replace").decode()}
