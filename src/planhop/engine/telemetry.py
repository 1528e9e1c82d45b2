"""OpenTelemetry spans. They hold names, statuses and counts, and never a prompt, an argument or a result."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from urllib.parse import urlsplit

from planhop.core.errors import SettingsError
from planhop.core.usage import Usage
from planhop.models.hosted.target import find_target
from planhop.models.settings import ChatSettings

Attributes = Mapping[str, str | int]

# Where the GenAI conventions have another name for a provider than Pydantic AI has.
_PROVIDERS = {
    "azure": "azure.ai.openai",
    "azure-responses": "azure.ai.openai",
    "bedrock": "aws.bedrock",
    "bedrock-mantle": "aws.bedrock",
    "google": "gcp.gemini",
    "google-cloud": "gcp.vertex_ai",
    "google-interactions": "gcp.gemini",
    "mistral": "mistral_ai",
    "openai-chat": "openai",
    "openai-responses": "openai",
    "xai": "x_ai",
}


class Telemetry:
    def __init__(self, enabled: bool = False) -> None:
        self._enabled = enabled

    def chat(self, model: str) -> AbstractContextManager[Callable[[Attributes], None]]:
        attributes = _model_attributes(model) if self._enabled else {}
        return self.span("chat", str(attributes.get("gen_ai.request.model", "")), attributes)

    @contextmanager
    def span(
        self, operation: str, subject: str, attributes: Attributes
    ) -> Iterator[Callable[[Attributes], None]]:
        """Gives a function that adds attributes. An `error.type` among them marks the span as failed."""
        if not self._enabled:
            yield lambda _: None
            return
        from opentelemetry import trace

        # An exception's message may quote anything, so only its type is recorded.
        with trace.get_tracer("planhop").start_as_current_span(
            f"{operation} {subject}".rstrip(),
            kind=trace.SpanKind.CLIENT if operation == "chat" else trace.SpanKind.INTERNAL,
            attributes={"gen_ai.operation.name": operation, **attributes},
            record_exception=False,
            set_status_on_exception=False,
        ) as span:

            def note(more: Attributes) -> None:
                span.set_attributes(more)
                if "error.type" in more:
                    span.set_status(trace.StatusCode.ERROR)

            try:
                yield note
            except Exception as error:
                note({"error.type": type(error).__name__})
                raise


def _model_attributes(name: str) -> Attributes:
    target = None
    with suppress(SettingsError):  # a program's own model may have any name
        target = find_target(ChatSettings(name=name))
    if target is None:
        return {"gen_ai.provider.name": "local", "gen_ai.request.model": name}
    provider = (target.provider or "openai").removeprefix("gateway/")
    found: dict[str, str | int] = {"gen_ai.provider.name": _PROVIDERS.get(provider, provider)}
    if target.model:
        found["gen_ai.request.model"] = target.model
    if not target.provider:
        url = urlsplit(target.address)
        found["server.address"] = url.hostname or ""
        found["server.port"] = url.port or (443 if url.scheme == "https" else 80)
    return found


def status_attributes(status: str) -> Attributes:
    return {"planhop.status": status, **({"error.type": status} if status == "failed" else {})}


def usage_attributes(usage: Usage) -> Attributes:
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
    }
