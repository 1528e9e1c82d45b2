"""What stands between a run and the outside: guardrails that fail closed, and masking of all that leaves."""

import os
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from planhop.core.errors import PlanhopError
from planhop.core.scope import Scope
from planhop.core.tool import Arguments, Tool
from planhop.engine.telemetry import Telemetry, usage_attributes
from planhop.guards.guardrails import Blocked, Guardrails
from planhop.guards.personal_data import masked
from planhop.http.secrets import Secrets
from planhop.models.chat import ChatModel, Prompt, Reply

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL", re.IGNORECASE)
_SECRET_IN_URL = re.compile(r"(?<=://)[^\s/]{1,500}(?=@)|(?<=[\w/]\?)[\w.-]{1,100}=[^\s'\"]*")
_SHORTEST_SECRET = 8  # so that TOKENIZERS_PARALLELISM=false does not hide every "false"


class GuardrailError(PlanhopError):
    """A guardrail broke, so what it was to check did not go through."""


class FailClosed(Guardrails):
    async def on_input(self, text: str, scope: Scope) -> str:
        with _contained():
            return await super().on_input(text, scope)

    async def on_tool_call(self, tool: Tool, arguments: Arguments, scope: Scope) -> None:
        with _contained():
            await super().on_tool_call(tool, arguments, scope)

    async def on_output(self, text: str, scope: Scope) -> str:
        with _contained():
            return await super().on_output(text, scope)

    def mask(self, text: str) -> str:
        with _contained():
            return super().mask(text)


@contextmanager
def _contained() -> Iterator[None]:
    try:
        yield
    except Blocked:
        raise
    except PlanhopError as error:
        raise GuardrailError(str(error)) from error
    except Exception as error:
        # Not its message, which may quote the very text that was to be kept back.
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise GuardrailError(
            f"a guardrail raised {type(error).__name__} in {place.name}, line {place.lineno}; "
            "mend it and try again"
        ) from error


class WatchedModel:
    """Masks each prompt, whichever role or tool wrote it, and traces each call."""

    def __init__(self, model: ChatModel, mask: Callable[[str], str], telemetry: Telemetry) -> None:
        self._model, self._mask, self._telemetry = model, mask, telemetry

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def window(self) -> int:
        return self._model.window

    @property
    def capable(self) -> bool:
        return self._model.capable

    async def complete(self, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Reply:
        # The arguments of an earlier call are masked already, since they come from the journal.
        messages = tuple(replace(message, text=self._mask(message.text)) for message in prompt.messages)
        with self._telemetry.chat(self.name) as note:
            reply = await self._model.complete(replace(prompt, messages=messages), on_text)
            note(usage_attributes(reply.usage))
        return reply

    async def close(self) -> None:
        await self._model.close()


def without_secrets(message: str) -> str:
    """For a tool's exception, since libraries quote the URL or header that failed."""
    secrets = Secrets(
        value
        for name, value in os.environ.items()
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET
    )
    return masked(_SECRET_IN_URL.sub("[secret]", secrets.hide(message)), ["api_key"])


def storable(text: str) -> str:
    """Without lone surrogates, which UTF-8 can't hold."""
    return text.encode(errors="replace").decode()
