"""A chat model that says what a test tells it to."""

import inspect
import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterable

from planhop.core.usage import Usage
from planhop.models.chat import Prompt, Reply, ToolCall, estimate_prompt, estimate_tokens

_Said = str | ToolCall | tuple[ToolCall, ...]
Responder = Callable[[Prompt], _Said | Awaitable[_Said]]
ScriptedReply = _Said | Exception | Responder


class ScriptedModel:
    """A chat model for tests, which gives the replies that you list, in order.

    A reply is a text, a tool call or a tuple of them, an exception to raise, or a function of the prompt. A
    single function in place of the list answers every prompt.
    """

    name = "scripted"

    def __init__(
        self, replies: Iterable[ScriptedReply] | Responder = (), *, capable: bool = True, window: int = 32000
    ) -> None:
        if isinstance(replies, str):
            replies = [replies]
        self.capable = capable
        self.window = window
        self.prompts: list[Prompt] = []
        self._always = replies if callable(replies) else None
        self._left: deque[ScriptedReply] = deque(() if callable(replies) else replies)
        self._extra_calls = 0

    async def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Reply:
        self.prompts.append(prompt)
        reply = self._always or self._next(prompt)
        if isinstance(reply, Exception):
            raise reply
        made = reply(prompt) if callable(reply) else reply
        said = await made if inspect.isawaitable(made) else made
        text = said if isinstance(said, str) else ""
        calls = () if isinstance(said, str) else (said,) if isinstance(said, ToolCall) else tuple(said)
        if on_text:
            for piece in re.findall(r"\S+\s*|\s+", text):
                on_text(piece)
        written = estimate_tokens(text + "".join(map(str, calls)))
        usage = Usage(model_calls=1, input_tokens=estimate_prompt(prompt), output_tokens=written)
        return Reply(text, usage, calls=calls)

    def assert_done(self) -> None:
        """Fails if a reply is left over, or if a call came after the last one and its error was swallowed."""
        if self._left or self._extra_calls:
            raise AssertionError(
                f"{len(self._left)} replies were not used; {self._extra_calls} calls had none"
            )

    async def close(self) -> None:
        pass

    def _next(self, prompt: Prompt) -> ScriptedReply:
        if not self._left:
            self._extra_calls += 1
            last = prompt.messages[-1].text if prompt.messages else ""
            raise AssertionError(f"the script has no reply for call {len(self.prompts)}: {last[-200:]!r}")
        return self._left.popleft()
