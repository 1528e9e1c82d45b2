"""What the embedder reads for a passage, and how its vector is made of that.

On a report's pages, nearly half of the text is rows of figures, and most of a row is its table's headings.
So such a row is read in two parts: the headings, which its neighbours share, and its own words. An embedder
makes little of the figures themselves, and keywords still find them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from planhop.models.encoders import Embedder

_BETWEEN_PARTS = "\x1f"
"""ASCII's unit separator. The parts travel as one text, also in the workers' queue."""
_WEIGHTS = np.array([2, 1, -0.3], np.float32)
"""Of the headings, the row's words, and no text at all.

A sum of vectors leans to what all texts share, so it is near every query, and rows would crowd out prose.
"""


def embedded_text(context: str, text: str, cells: Sequence[tuple[str, int, int]], page: int | None) -> str:
    values = [text[start:end] for _, start, end in cells] if page else []
    labels = [value for value in values if any(map(str.isalpha, value))]
    if not 0 < 2 * len(labels) <= len(values):
        return (context + text).replace(_BETWEEN_PARTS, " ")
    headings = context + text[: cells[0][1]] + "; ".join(column for column, _, _ in cells[1:] if column)
    return _BETWEEN_PARTS.join([headings, "; ".join(labels)])


def batch_order(text: str) -> tuple[int, str]:
    """Texts of a like length need little padding, and a table's rows belong together."""
    return (0, text) if _BETWEEN_PARTS in text else (len(text), "")


class PassageVectors:
    """It embeds no part twice, so it should live no longer than a page of passages."""

    def __init__(self, embedder: Embedder) -> None:
        self.name, self._embedder = embedder.name, embedder
        self._known: dict[str, NDArray[np.float32]] = {}

    async def of(self, texts: Sequence[str]) -> NDArray[np.float32]:
        split = [[*text.split(_BETWEEN_PARTS, 1), *[""] * (_BETWEEN_PARTS in text)] for text in texts]
        if new := [*dict.fromkeys(part for parts in split for part in parts if part not in self._known)]:
            self._known.update(zip(new, await self._embedder.embed(new, "passage"), strict=True))
        return np.stack([self._joined(parts) if parts[1:] else self._known[parts[0]] for parts in split])

    def _joined(self, parts: Sequence[str]) -> NDArray[np.float32]:
        vector = _WEIGHTS @ np.stack([self._known[part] for part in parts])
        return (vector / np.linalg.norm(vector)).astype(np.float32)
