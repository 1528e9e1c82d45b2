"""Draws a page of a PDF, and finds where a quote stands on it. It runs as a process of its own."""

import io
import json
import math
import sys
from base64 import b64encode
from collections.abc import Iterator
from statistics import mode
from typing import Any

import pypdfium2
from pypdfium2 import raw

from planhop.knowledge.originals.marking import Quote, find_quote

Box = tuple[float, float, float, float]

_LONGEST_SIDE = 4000
_MOST_CHARACTERS = 100_000
_MOST_BYTES = 2 << 30
_GRID = 100_000


class _Text:
    """A page's characters, with their boxes in the page's own space."""

    def __init__(self, page: Any) -> None:
        self._page, self._text = page, page.get_textpage()
        # pdfium gives lines in their order only on a page that is turned so that they are upright.
        count, rotation = self._text.count_chars(), page.get_rotation()
        upright = -90 * mode(self._turns(count * share // 8) for share in range(8)) % 360
        if upright != rotation:
            page.set_rotation(upright)
            self._text = page.get_textpage()
            page.set_rotation(rotation)
        codes = (
            raw.FPDFText_GetUnicode(self._text, at)
            for at in range(min(self._text.count_chars(), _MOST_CHARACTERS))
        )
        self.written = "".join(chr(min(code, sys.maxunicode)) for code in codes)

    def band(self, at: int) -> tuple[float, float]:
        left, bottom, right, top = self._text.get_charbox(at, loose=True)
        return (left, right) if self._turns(at) % 2 else (bottom, top)

    def _turns(self, at: int) -> int:
        return round(max(float(raw.FPDFText_GetCharAngle(self._text, at)), 0) / (math.pi / 2))

    def marks(self, start: int, end: int) -> Iterator[Box]:
        """One for each line: left, top, right and bottom, as shares of the page as it is shown."""
        lines: list[list[int]] = []
        for at in (at for at in range(start, end) if not self.written[at].isspace()):
            low, high = self.band(lines[-1][0]) if lines else (1, 0)
            if low <= sum(self.band(at)) / 2 <= high:
                lines[-1].append(at)
            else:
                lines.append([at])
        # pdfium turns and crops the points just as it does the page.
        shown = pypdfium2.PdfPosConv(self._page, (0, 0, _GRID, _GRID, 0)).to_bitmap
        for line in lines:
            boxes = [self._text.get_charbox(at, loose=True) for at in line]
            corners = [shown(*corner) for box in boxes for corner in (box[:2], box[2:])]
            xs, ys = ([min(max(v / _GRID, 0), 1) for v in values] for values in zip(*corners, strict=True))
            if min(xs) < max(xs) and min(ys) < max(ys):
                yield min(xs), min(ys), max(xs), max(ys)


def marks_of(document: Any, cited: int, quote: Quote) -> dict[int, list[Box]]:
    """By page. A paragraph or a table that runs over to the next page is cited by its first."""
    texts = [_Text(document[index]) for index in range(cited - 1, min(cited + 1, len(document)))]
    if not texts:
        return {}
    first, turn = texts[0], len(texts[0].written) + 1

    def band(at: int) -> tuple[float, float]:
        low, high = first.band(at) if at < turn else texts[1].band(at - turn)
        return (low, high) if at < turn else (low + _GRID, high + _GRID)

    marks: dict[int, list[Box]] = {}
    for start, end in find_quote(quote, "\n".join(text.written for text in texts), band):
        for page, (text, offset) in enumerate(zip(texts, (0, turn), strict=False), cited):
            if boxes := [*text.marks(max(start - offset, 0), min(end - offset, len(text.written)))]:
                marks.setdefault(page, []).extend(boxes)
    return marks


def draw(data: bytes, cited: int, quote: Quote, number: int | None, width: int) -> dict[str, object]:
    document = pypdfium2.PdfDocument(data)
    document.init_forms()
    marks = marks_of(document, cited, quote)
    number = min(number or min(marks, default=cited), len(document))
    page = document[number - 1]
    picture = page.render(scale=min(width / page.get_width(), _LONGEST_SIDE / max(page.get_size()))).to_pil()
    picture.save(file := io.BytesIO(), "PNG", compress_level=3)
    return {
        "page": number,
        "pages": len(document),
        "width": picture.width,
        "height": picture.height,
        "png": b64encode(file.getvalue()).decode(),
        "marks": marks.get(number, []),
        "marked": sorted(marks),
    }


def main() -> None:
    """Reads a line of JSON and then the file, and writes JSON."""
    asked = json.loads(sys.stdin.buffer.readline())
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (asked["seconds"], asked["seconds"]))  # if its parent dies
    drawn = draw(
        sys.stdin.buffer.read(), asked["cited"], Quote(*asked["quote"]), asked["page"], asked["width"]
    )
    json.dump(drawn, sys.stdout)
