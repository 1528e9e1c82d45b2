"""A chat model behind an HTTP API. Making one is instant; it connects at its first call."""

from __future__ import annotations

import asyncio
import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING

from planhop.core.errors import ModelError
from planhop.http.retry import retrying
from planhop.models.chat import Message, Prompt, Reply, estimate_prompt, estimate_tokens
from planhop.models.hosted.target import Target
from planhop.models.hosted.terms import Terms
from planhop.models.settings import ChatSettings
from planhop.models.thinking import CLOSE, ReplyStream, Unopened

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from planhop.models.hosted.exchange import Outcome

_REASONING_TOKENS = 16_000
_MORE_REASONING_TOKENS = 48_000
_LEAST_TOKENS = 256  # the estimate of a prompt is high, so one that seems to fill the window leaves some room
_AGAIN = "That reply was cut off. Write it again in full, beginning with exactly the same text."


class HostedModel:
    def __init__(self, target: Target, spec: ChatSettings) -> None:
        self.name = target.label
        self.window = spec.window or target.usual_window
        self.capable = spec.capable is not False
        self._target, self._spec = target, spec
        self._clients: dict[asyncio.AbstractEventLoop, Model] = {}  # a connection belongs to its loop
        # What the server's replies and refusals have shown so far.
        self._cap = spec.max_tokens or self.window
        self._renamed = False
        self._unopened: Unopened = "maybe"

    async def load(self) -> Model:
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            model = await asyncio.to_thread(self._connect)
            self._clients = {other: kept for other, kept in self._clients.items() if not other.is_closed()}
            if self._clients.setdefault(loop, model) is model:
                await model.__aenter__()
        return self._clients[loop]

    async def ping(self) -> None:
        await self._ask(Prompt((Message("user", "Say OK."),)), 16, None)

    async def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Reply:
        limit = self._limit(prompt, 0 if self._spec.reasoning_effort == "none" else _REASONING_TOKENS)
        reply, reasoned = await self._reply(prompt, limit, on_text)
        if reply.truncated and reasoned and estimate_tokens(reply.text) < prompt.max_tokens:
            reply = await self._with_more_room(prompt, limit, reply, on_text)
            if reply.truncated and not reply.text.strip() and not reply.calls:
                raise ModelError(
                    f"{self.name} used all its room for reasoning, and gave no reply; "
                    "lower its `reasoning_effort`, or raise its `window` or `max_tokens`"
                )
        return reply

    async def close(self) -> None:
        if model := self._clients.pop(asyncio.get_running_loop(), None):
            await model.__aexit__(None, None, None)

    def _connect(self) -> Model:
        from planhop.models.hosted.connect import connect

        import_module("planhop.models.hosted.exchange")
        return connect(self._target)

    def _limit(self, prompt: Prompt, to_reason: int) -> int:
        left = max(self.window - estimate_prompt(prompt), _LEAST_TOKENS)
        return min(prompt.max_tokens + to_reason, left, self._cap)

    async def _with_more_room(
        self, prompt: Prompt, had: int, cut: Reply, on_text: Callable[[str], None] | None
    ) -> Reply:
        """Text that the caller has been given can't be taken back, so the new reply must begin with it."""
        shown = cut.text if on_text else ""
        if shown:
            again = (Message("assistant", shown), Message("user", _AGAIN))
            prompt = replace(prompt, messages=(*prompt.messages, *again))
        limit = self._limit(prompt, _MORE_REASONING_TOKENS)
        if limit <= had:
            return cut
        reply, _ = await self._reply(prompt, limit, on_text, shown)
        return replace(reply if reply.text.startswith(shown) else cut, usage=cut.usage + reply.usage)

    async def _reply(
        self, prompt: Prompt, limit: int, on_text: Callable[[str], None] | None, shown: str = ""
    ) -> tuple[Reply, bool]:
        """Also says whether the model reasoned."""
        stream, outcome = await self._ask(prompt, limit, on_text, shown)
        self._check(prompt, outcome)
        cut = outcome.finish == "length"
        if stream.was_unopened:
            self._unopened = "likely"
        elif self._unopened == "likely" and cut and not stream.reasoned:
            return Reply("", outcome.usage, truncated=True), True
        elif not stream.reasoned:
            self._unopened = "maybe"
        text = stream.finish()
        if not (text.strip() or cut or outcome.calls):
            stream.add(outcome.reasoning)  # some servers file the whole reply as reasoning
            text = stream.finish()
        # The last call of a cut reply is not whole, though what came of it may parse.
        calls = outcome.calls[:-1] if cut else outcome.calls
        return Reply(text, outcome.usage, cut, calls), outcome.reasoned or stream.reasoned

    async def _ask(
        self, prompt: Prompt, limit: int, on_text: Callable[[str], None] | None, shown: str = ""
    ) -> tuple[ReplyStream, Outcome]:
        """Tries again after a passing failure, unless the caller has already been given some text."""
        model = await self.load()
        from pydantic_ai.exceptions import AgentRunError, UserError

        from planhop.models.hosted.exchange import exchange
        from planhop.models.hosted.failures import eased, explain, pause_before_retry

        compatible = self._target.provider in (None, "ollama", "vllm")
        terms = Terms(limit, bool(prompt.schema), bool(prompt.stop), compatible, self._renamed)
        quotable = any(CLOSE in message.text for message in prompt.messages)
        unopened = "never" if quotable and self._unopened == "maybe" else self._unopened
        stream: ReplyStream
        easings = 0

        async def attempt() -> tuple[ReplyStream, Outcome]:
            nonlocal stream
            stream = ReplyStream(on_text, prompt.stop, unopened=unopened, shown=shown)
            return stream, await exchange(model, self._spec, prompt, terms, stream.add)

        def pause_after(error: Exception, retries: int) -> float | None:
            nonlocal terms, easings
            if not isinstance(error, AgentRunError | UserError) or stream.shown != shown:
                return None
            if easier := eased(terms, error):
                terms, easings = easier, easings + 1
                return 0
            return pause_before_retry(error, retries - easings)

        try:
            answered = await retrying(attempt, pause_after)
        except (AgentRunError, UserError) as error:
            raise explain(error, self._target) from None
        self._renamed = terms.renamed
        if terms.capped and terms.limit:
            self._cap = terms.limit
        return answered

    def _check(self, prompt: Prompt, outcome: Outcome) -> None:
        if outcome.finish in ("content_filter", "error"):
            raise ModelError(f"{self.name} broke off its reply ({outcome.finish}); try another model")
        least = round(sum(_fewest_tokens(run) for message in prompt.messages for run in message.text.split()))
        if outcome.counted and outcome.usage.input_tokens < 0.9 * least - 200:
            mend = (
                "OLLAMA_CONTEXT_LENGTH" if self._target.provider == "ollama" else "the server's context size"
            )
            raise ModelError(
                f"{self.name} cut the prompt: it read {outcome.usage.input_tokens} tokens of at least "
                f"{least}; raise {mend}, or lower the model's `window`"
            )


def _fewest_tokens(run: str) -> float:
    """Of text without spaces. No tokenizer gets by with much less than a token a word, in any script."""
    if run.isascii():
        return len(re.findall(r"\w+", run))
    letters = [character for character in run if character.isalnum()]
    wide = sum(unicodedata.east_asian_width(letter) == "W" for letter in letters)
    return max(bool(letters), wide / 3 + (len(letters) - wide) / 10)
