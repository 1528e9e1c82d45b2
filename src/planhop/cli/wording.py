"""How statuses, costs and sources read, in the live view and in `show` alike."""

from collections.abc import Iterable
from datetime import datetime

from planhop.cli.terminal import Part, Stream, counted, one_line
from planhop.core.answer import Citation, place_of
from planhop.core.usage import Usage

_STYLES = {
    "green": ("done", "answered"),
    "yellow": ("partial", "not_found", "waiting", "interrupted", "declined", "blocked", "unknown"),
    "red": ("failed", "refused"),
    "cyan": ("running",),
}


def style_of(status: str) -> str:
    return next((style for style, statuses in _STYLES.items() if status in statuses), "dim")


def status_of(status: str) -> Part:
    return status.replace("_", " "), style_of(status)


def moment(at: float) -> str:
    return datetime.fromtimestamp(at).strftime("%Y-%m-%d %H:%M")


def cost(usage: Usage, seconds: float) -> str:
    if not usage.model_calls:
        return f"{seconds:.1f} s, no model call"
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    tokens = f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out"
    return f"{seconds:.1f} s, {counted(usage.model_calls, 'model call')}, {tokens}"


def quoted(text: str) -> str:
    return f"“{one_line(text, 400)}”"


def say_sources(stream: Stream, citations: Iterable[Citation], indent: int = 0) -> None:
    for citation in citations:
        mark = f"[{citation.number}] "
        stream.say((mark, "cyan"), one_line(place_of(citation)), indent=indent)
        stream.say((quoted(citation.quote), "dim"), indent=indent + len(mark))
