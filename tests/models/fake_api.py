"""A chat API on a loopback port. Each event is first checked against the vendor's own types."""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import TypeAdapter


@dataclass
class Says:
    text: str = ""
    reasoning: str = ""
    reasoning_field: str = "reasoning_content"
    finish: str | None = "stop"
    read: int | None = 50
    cached: int = 0
    hidden: int = 0
    """Tokens of reasoning that are counted, and not shown."""
    calls: tuple = ()
    """Each a name, and its arguments as the model wrote them."""


@dataclass
class Fails:
    status: int
    message: str = "no"
    headers: dict = field(default_factory=dict)


class FakeApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.models, self.script, self.requests, self.headers = ["only"], deque(), [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def will(self, *replies):
        self.script.extend(replies)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        listed = [
            {"id": name, "object": "model", "created": 1, "owned_by": "me"} for name in self.server.models
        ]
        self.send(200, "application/json", json.dumps({"object": "list", "data": listed}))

    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.headers.append(self.headers)
        fault = fault_in_tools(self.server.requests[-1])
        reply = Fails(400, fault) if fault else self.server.script.popleft()
        if isinstance(reply, Fails):
            body = json.dumps({"error": {"message": reply.message, "type": "error"}})
            return self.send(reply.status, "application/json", body, reply.headers)
        write = {"completions": chat_events, "responses": responses_events, "messages": anthropic_events}
        events = write[self.path.partition("?")[0].rpartition("/")[2]](reply)
        lines = [": keep-alive\n\n"]
        for event in events:
            named = f"event: {event['type']}\n" if "type" in event else ""
            lines.append(f"{named}data: {json.dumps(event)}\n\n")
        return self.send(200, "text/event-stream", "".join(lines))

    def send(self, status, kind, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def objects(value):
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(inner)


def fault_in_tools(request):
    """The vendors' rules for tools' names, and for pairing calls with results."""
    turns = list(objects(request.get("messages") or request["input"]))
    made = [each for each in turns if each.get("type") in ("function", "function_call", "tool_use")]
    names = [each.get("function", each)["name"] for each in (*request.get("tools", ()), *made)]
    if not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) for name in names):
        return "a tool's name does not match the pattern"
    ids = [each.get("call_id") or each["id"] for each in made]
    answered = [each.get("tool_call_id") or each.get("tool_use_id") for each in turns]
    answered += [each["call_id"] for each in turns if each.get("type") == "function_call_output"]
    if len(set(ids)) < len(ids) or sorted(ids) != sorted(filter(None, answered)):
        return "each call needs an id of its own, and one result"
    return "calls need tools" if made and not request.get("tools") else None


def pieces(text):
    return [text[at : at + 3] for at in range(0, len(text), 3)]


def chat_events(reply):
    from openai.types.chat import ChatCompletionChunk

    head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "only"}
    deltas = [{"role": "assistant", "content": None}]
    deltas += [{reply.reasoning_field: piece} for piece in pieces(reply.reasoning)]
    deltas += [{"content": piece} for piece in pieces(reply.text)]
    for at, (name, arguments) in enumerate(reply.calls):
        first = {"index": at, "id": f"c{at}", "type": "function", "function": {"name": name, "arguments": ""}}
        rest = [{"index": at, "function": {"arguments": piece}} for piece in pieces(arguments)]
        deltas += [{"tool_calls": [call]} for call in (first, *rest)]
    events = [head | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    events.append(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish}]})
    if reply.read:
        usage = {"prompt_tokens": reply.read, "completion_tokens": 7, "total_tokens": reply.read + 7}
        usage["prompt_tokens_details"] = {"cached_tokens": reply.cached}
        usage["completion_tokens_details"] = {"reasoning_tokens": reply.hidden}
        events.append(head | {"choices": [], "usage": usage})
    return [checked(ChatCompletionChunk, event) for event in events]


def responses_events(reply):
    from openai.types import responses

    head = {"id": "r", "object": "response", "created_at": 1, "model": "gpt-4.1", "output": [], "tools": []}
    head |= {"parallel_tool_calls": False, "tool_choice": "auto"}
    usage = {"input_tokens": reply.read, "output_tokens": 7, "total_tokens": reply.read + 7}
    usage["input_tokens_details"] = {"cached_tokens": reply.cached, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": reply.hidden}
    delta = {"type": "response.output_text.delta", "item_id": "m", "output_index": 0, "content_index": 0}
    done = {"type": "response.completed", "response": head | {"status": "completed", "usage": usage}}
    events = [
        (responses.ResponseCreatedEvent, {"type": "response.created", "response": head}),
        *(
            (responses.ResponseTextDeltaEvent, delta | {"delta": p, "logprobs": []})
            for p in pieces(reply.text)
        ),
    ]
    for at, (name, arguments) in enumerate(reply.calls):
        item = {"type": "function_call", "id": f"f{at}", "call_id": f"c{at}", "name": name, "arguments": ""}
        added = {"type": "response.output_item.added", "output_index": at + 1, "item": item}
        more = {"type": "response.function_call_arguments.delta", "output_index": at + 1, "item_id": f"f{at}"}
        events.append((responses.ResponseOutputItemAddedEvent, added))
        kind = responses.ResponseFunctionCallArgumentsDeltaEvent
        events += [(kind, more | {"delta": piece}) for piece in pieces(arguments)]
    events.append((responses.ResponseCompletedEvent, done))
    return [checked(kind, event | {"sequence_number": at}) for at, (kind, event) in enumerate(events)]


def anthropic_events(reply):
    from anthropic.types import RawMessageStreamEvent

    usage = {"input_tokens": reply.read - reply.cached, "cache_read_input_tokens": reply.cached}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": []}
    delta = {"type": "content_block_delta", "index": 0}
    events = [
        {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *(delta | {"delta": {"type": "text_delta", "text": piece}} for piece in pieces(reply.text)),
        {"type": "content_block_stop", "index": 0},
    ]
    for at, (name, arguments) in enumerate(reply.calls, 1):
        block = {"type": "tool_use", "id": f"c{at - 1}", "name": name, "input": {}}
        events.append({"type": "content_block_start", "index": at, "content_block": block})
        parts = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(arguments)]
        events += [delta | {"index": at, "delta": part} for part in parts]
        events.append({"type": "content_block_stop", "index": at})
    reason = "max_tokens" if reply.finish == "length" else "tool_use" if reply.calls else "end_turn"
    written = {"output_tokens": 7, "output_tokens_details": {"thinking_tokens": reply.hidden}}
    events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": written})
    events.append({"type": "message_stop"})
    return [checked(RawMessageStreamEvent, event) for event in events]


def checked(kind, event):
    TypeAdapter(kind).validate_json(json.dumps(event, ensure_ascii=False).encode(errors="replace"))
    return event
