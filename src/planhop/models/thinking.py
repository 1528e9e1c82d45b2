"""Takes a leading `<think>` block out of a reply, whole or as it streams."""

from collections.abc import Callable, Sequence
from typing import Literal

from planhop.models.chat import well_formed

_OPEN, CLOSE = "<think>", "</think>"

Unopened = Literal["never", "maybe", "likely"]
"""Whether a reply begins inside a block, as it does where the chat template writes the opening tag."""


def without_thinking(text: str) -> str:
    """Only a leading block counts: later on, the tag may be a quotation from a document."""
    if not text.lstrip().startswith(_OPEN):
        return text
    return text.partition(CLOSE)[2].lstrip()


class ReplyStream:
    """Collects a reply's pieces, and passes on what comes after any reasoning and before any stop text.

    `shown` is what an earlier try has passed on. Only a reply that begins with it adds to it.
    """

    def __init__(
        self,
        on_text: Callable[[str], None] | None,
        stop: Sequence[str] = (),
        *,
        unopened: Unopened = "never",
        shown: str = "",
    ) -> None:
        self._on_text, self._stop, self._unopened = on_text, [text for text in stop if text], unopened
        self._raw = self._half = ""
        self._shown_before = self.shown = shown
        self.was_unopened = False

    @property
    def reasoned(self) -> bool:
        return self._raw.lstrip().startswith(_OPEN)

    def add(self, piece: str) -> None:
        piece = self._half + piece
        self._half = piece[-1] if "\ud800" <= piece[-1:] <= "\udbff" else ""  # its pair may come next
        self._raw += well_formed(piece.removesuffix(self._half))
        if self._unopened != "never" and not self.was_unopened and _closes_unopened(self._raw):
            self._raw, self.shown, self.was_unopened = _OPEN + self._raw, self._shown_before, True
        waiting = self._unopened == "likely" and not self.reasoned
        if self._on_text and not waiting and not _OPEN.startswith(self._raw.lstrip()):
            text = self._text()
            marks = self._stop if self._unopened == "never" else (*self._stop, CLOSE)
            begun = (size for mark in marks for size in range(len(mark)) if text.endswith(mark[:size]))
            self._release(text[: len(text) - max(begun, default=0)])

    def finish(self) -> str:
        self._release(text := self._text())
        return text

    def _text(self) -> str:
        text = without_thinking(self._raw).lstrip()
        return text[: min((text.index(stop) for stop in self._stop if stop in text), default=None)]

    def _release(self, text: str) -> None:
        if self._on_text and text.startswith(self.shown) and (fresh := text[len(self.shown) :]):
            self.shown = text
            self._on_text(fresh)


def _closes_unopened(text: str) -> bool:
    """A tag after a space or a quotation mark is being spoken of."""
    before, close, _ = text.partition(CLOSE)
    return bool(close) and _OPEN not in before and not before.endswith(("`", '"', "'", " "))
