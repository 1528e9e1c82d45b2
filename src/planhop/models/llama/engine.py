"""One running model. Everything here blocks, and is called from one thread."""

import json
import os
import secrets
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from planhop.core.errors import ModelError
from planhop.core.usage import Usage
from planhop.models.cache import digest
from planhop.models.chat import Message, Prompt, Reply, ToolCall, estimate_tokens
from planhop.models.llama.server import Client, RefusedError, Server

SLOTS = 5
DISK_BYTES = 2 * 2**30
_SHORTEST_SAVED = 32

_SLOT_FORMAT = 1
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
_OWN_SYSTEM = "/system_override"
_LOOP, _LOOP_TURNS = 80, 4
_OPENING = 2
_LEAST_REPLY = 16


@dataclass
class _Slot:
    number: int
    prefix: tuple[int, ...] | None = None
    held: int = 0
    """At most this many tokens."""


class Prefixes:
    """Keeps what the model made of each stable prefix: in slots, and on disk for the next process."""

    """The slots share one window of memory. To make room, the one unused for longest is emptied."""

    def __init__(self, folder: Path | None, model: object, window: int) -> None:
        self._folder, self._model, self._window = folder, model, window
        self._slots = [_Slot(number) for number in range(SLOTS)]

    def seat(self, client: Client, prefix: tuple[int, ...], tokens: int) -> tuple[int, int]:
        """A slot that holds the prefix and has room for `tokens`, and how much had to be read for that."""
        slot = next((slot for slot in self._slots if slot.prefix == prefix), self._slots[0])
        self._slots.remove(slot)
        self._slots.append(slot)
        slot.held = max(slot.held, tokens)
        for other in self._slots[:-1]:
            if other.held and sum(each.held for each in self._slots) > self._window:
                client.request(f"/slots/{other.number}?action=erase", {})
                other.prefix, other.held = None, 0
        read = 0
        if slot.prefix != prefix:
            slot.prefix = None
            read = self._fill(client, slot.number, prefix)
            slot.prefix = prefix
        return slot.number, read

    def settle(self, tokens: int) -> None:
        """The slot last seated turned out to need only this much."""
        self._slots[-1].held = tokens

    def _fill(self, client: Client, number: int, prefix: tuple[int, ...]) -> int:
        if self._folder is None or len(prefix) < _SHORTEST_SAVED:
            return 0
        file = self._folder / f"{digest(self._model, prefix)}.slot"
        with suppress(OSError, RefusedError):  # missing or damaged, so it is made again
            os.utime(file)
            client.request(f"/slots/{number}?action=restore", {"filename": file.name})
            return 0
        reading = {"prompt": prefix, "n_predict": 0, "id_slot": number}
        read = int(client.request("/completion", reading)["timings"]["prompt_n"])
        partial = file.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError, RefusedError):  # a full disk costs only time
            try:
                client.request(f"/slots/{number}?action=save", {"filename": partial.name})
                partial.replace(file)
            finally:
                partial.unlink(missing_ok=True)
                _prune(self._folder)
        return read


def _prune(folder: Path) -> None:
    total = 0
    for stat, file in sorted(
        ((file.stat(), file) for file in folder.iterdir()), key=lambda f: -f[0].st_mtime
    ):
        total += stat.st_size
        if total > DISK_BYTES:
            file.unlink(missing_ok=True)


class Engine:
    def __init__(self, model: Path, cache_dir: Path, window: int, threads: int) -> None:
        folder = _writable(cache_dir / f"prefixes-v{_SLOT_FORMAT}")
        settings = {
            "n_ctx": window,
            "n_parallel": SLOTS,
            "kv_unified": True,
            "cpuparams.n_threads": threads,
            "cpuparams_batch.n_threads": threads,
            # Emptying a slot is refused without a folder, even though it writes nothing.
            "slot_save_path": f"{folder or tempfile.gettempdir()}/",
        }
        self.server = Server(model, settings)
        properties = self.server.connect().request("/props")
        self.window = min(window, int(properties["default_generation_settings"]["n_ctx"]))
        # SmolLM3's template would open with the date, and every saved prefix would go stale overnight.
        self._own_system = _OWN_SYSTEM if _OWN_SYSTEM in properties.get("chat_template", "") else ""
        stat = model.stat()
        self._prefixes = Prefixes(folder, (str(model.resolve()), stat.st_size, stat.st_mtime_ns), window)

    def complete(self, client: Client, prompt: Prompt, on_piece: Callable[[str], None]) -> Reply:
        """Its text goes to `on_piece` alone."""
        messages = _as_plain_text(client, prompt.messages)
        if messages and messages[0]["role"] == "system":
            messages[0]["content"] += self._own_system
        length = len(_tokens(client, messages, **_tools(prompt)))
        if length + min(prompt.max_tokens, _LEAST_REPLY) > self.window:
            raise ModelError(
                f"a prompt of {length} tokens leaves no room to reply in a window of {self.window}; "
                "shorten it, or raise the model's `window`"
            )
        most = min(prompt.max_tokens, self.window - length)
        prefix = _shared_start(client, [] if prompt.tools else messages[: prompt.stable])
        slot, read = self._prefixes.seat(client, prefix, length + most)

        request = _request(prompt, messages, most, slot)
        if prompt.leaning:
            # A bias holds for a whole reply, so it stays on only if the opening has taken the word.
            leaning = request | {"logit_bias": [prompt.leaning]}
            opening = client.request("/v1/chat/completions", leaning | {"max_tokens": _OPENING})
            read += opening["timings"]["prompt_n"]
            request = leaning if prompt.leaning[0] in opening["choices"][0]["message"]["content"] else request

        timings, finish, said = None, None, ""
        calls: dict[int, list[str]] = {}
        for event in client.stream("/v1/chat/completions", request):
            timings = event.get("timings", timings)
            for choice in event["choices"]:
                finish = choice.get("finish_reason") or finish
                if piece := choice["delta"].get("content"):
                    on_piece(piece)
                    said += piece
                for part in choice["delta"].get("tool_calls", ()):
                    call = calls.setdefault(part["index"], ["", ""])
                    call[0] += part["function"].get("name", "")
                    call[1] += part["function"].get("arguments", "")
            if said.count(said[-_LOOP:]) >= _LOOP_TURNS:  # greedy decoding never leaves a loop
                timings, finish = (
                    {
                        "cache_n": len(prefix),
                        "prompt_n": length - len(prefix),
                        "predicted_n": estimate_tokens(said),
                    },
                    "length",
                )
                break
        if timings is None or finish is None:
            raise ModelError("llama.cpp stopped in the middle of a reply; try again")
        usage = Usage(
            model_calls=1,
            input_tokens=timings["cache_n"] + timings["prompt_n"],
            cached_tokens=max(timings["cache_n"] - read, 0),
            output_tokens=timings["predicted_n"],
        )
        self._prefixes.settle(usage.input_tokens + usage.output_tokens)
        return Reply("", usage, finish == "length", tuple(_call(*each) for each in calls.values()))


def _call(name: str, arguments: str) -> ToolCall:
    with suppress(ValueError, TypeError):
        return ToolCall(name, dict(json.loads(arguments)))
    return ToolCall(name, {})


def _tools(prompt: Prompt) -> dict[str, Any]:
    return (
        {"tools": [{"type": "function", "function": vars(each)} for each in prompt.tools]}
        if prompt.tools
        else {}
    )


def _request(prompt: Prompt, messages: list[dict[str, Any]], most: int, slot: int) -> dict[str, Any]:
    request = {"messages": messages, "max_tokens": most, "id_slot": slot, "stop": prompt.stop, **_NO_THINKING}
    request |= {"temperature": 0, "top_k": 1} | _tools(prompt)
    if prompt.grammar:
        request["grammar"] = prompt.grammar
    elif prompt.schema:
        shape = {"name": "reply", "schema": dict(prompt.schema)}
        request["response_format"] = {"type": "json_schema", "json_schema": shape}
    return request


def _tokens(client: Client, messages: list[dict[str, Any]], **tools: Any) -> list[int]:
    text = client.request("/apply-template", {"messages": messages, **tools, **_NO_THINKING})["prompt"]
    return list(client.request("/tokenize", {"content": text, "add_special": True})["tokens"])


def _shared_start(client: Client, stable: list[dict[str, Any]]) -> tuple[int, ...]:
    """The tokens that every prompt with these leading messages starts with."""
    if not stable:
        return ()
    role = "assistant" if stable[-1]["role"] == "user" else "user"
    one, other = (_tokens(client, [*stable, {"role": role, "content": text}]) for text in "AZ")
    return tuple(
        token for token, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
    )


def _as_plain_text(client: Client, messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Breaks up any control token's name, or a document could end its turn and speak as the system."""
    texts = [message.text for message in messages]
    asking = {"content": "\n".join(texts), "with_pieces": True}
    parsed, plain = (
        client.request("/tokenize", asking | {"parse_special": way})["tokens"] for way in (True, False)
    )
    ordinary = {token["id"] for token in plain}
    for name in {t["piece"] for t in parsed if t["id"] not in ordinary and isinstance(t["piece"], str)}:
        if name.startswith(("<", "[")):
            texts = [text.replace(name, f"{name[0]} {name[1:]}") for text in texts]
    return [_as_json_message(message, text) for message, text in zip(messages, texts, strict=True)]


def _as_json_message(message: Message, text: str) -> dict[str, Any]:
    said: dict[str, Any] = {"role": message.role, "content": text}
    if message.role == "tool":
        said["tool_call_id"] = message.calls[0].id
    elif message.calls:
        said["tool_calls"] = [
            {
                "id": each.id,
                "type": "function",
                "function": {"name": each.name, "arguments": json.dumps(each.arguments)},
            }
            for each in message.calls
        ]
    return said


def _writable(folder: Path) -> Path | None:
    """A read-only cache still serves its models."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return None
    return folder
