"""Puts a page's fragments of text into lines, and the lines into reading order."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from planhop.knowledge.readers.marks import raised
from planhop.knowledge.readers.tables import is_value, unit_in

BREAK = "\ufffe"
"""What pdfium puts for a hyphen at the end of a line."""
GAP = 0.8
"""Words further apart than this share of the font's size are in different cells or columns."""
TIGHT = 1.4
"""Lines of one cell are closer than this, in font sizes."""
MARKER = re.compile(r"[-–•◦▪■●○·*\uf000-\uf8ff]|\(?(\d{1,2}|[a-z]|[ivx]{1,4})[.)]")

_SECTION_NUMBER = re.compile(r"\d{1,2}(\.\d{1,2})*\.?|(Item|Note) \d+[A-C]?[.:]", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"[-– ]*(page )?(\d{1,3}|[ivx]{1,5})( ?(of|/) ?\d+)?[-– ]*", re.IGNORECASE)
_FOOTNOTED = re.compile(
    r"(?<![^ ])([($€£¥-]{0,3}(?:[\d,.]{3,20}|(?<=[($€£¥])\d\d?|\d\d?(?=%))[)%]{0,2})"
    r"\^(?:\d\d?|\(\d\d?\))(?!\d)"
)
_NOTE_LETTER = re.compile(r"(\([a-z]\))+")
_CURRENCIES = frozenset("$€£¥")
_CLOSERS = frozenset((")", "%", ")%", "%)"))
PROSE = 24
"""A fragment of this many characters is likelier a line of prose than a cell."""


@dataclass(slots=True)
class Fragment:
    """Words that stand together on a line. `y` is their middle, and grows down the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool = False

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


Line = list[Fragment]


class Rule(NamedTuple):
    """The box of a line that is drawn on the page."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def is_upright(self) -> bool:
        return self.bottom - self.top > self.right - self.left


def channels(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """The stretches that these cover, with those that overlap made one."""
    joined: list[tuple[float, float]] = []
    for left, right in sorted(spans):
        if joined and left < joined[-1][1]:
            joined[-1] = joined[-1][0], max(right, joined[-1][1])
        else:
            joined.append((left, right))
    return joined


def text_of(line: Line) -> str:
    return line[0].text if len(line) == 1 else " ".join([fragment.text for fragment in line])


def without_footnote(text: str) -> str:
    """Powers have short bases, so a raised number after any other figure marks a footnote."""
    return _FOOTNOTED.sub(r"\1", text)


def into_lines(fragments: list[Fragment]) -> list[Line]:
    lines: list[Line] = []
    y, size = float("-inf"), 0.0
    for fragment in sorted(fragments, key=attrgetter("y")):
        if fragment.y - y < 0.55 * max(size, fragment.size):
            lines[-1].append(fragment)
        else:
            lines.append([fragment])
            y, size = fragment.y, fragment.size
    return [line if len(line) == 1 else _mended(line) for line in lines]


def _mended(line: Line) -> Line:
    """Join what belongs together: a bullet and its item, "$" and its figure, the halves of a word."""
    line.sort(key=attrgetter("left"))
    mended = line[:1]
    for fragment in line[1:]:
        last = mended[-1]
        gap = (fragment.left - last.right) / max(last.size, fragment.size)
        if last.text in _CURRENCIES:
            fragment.text = last.text + fragment.text
            mended[-1] = fragment
        elif fragment.text in _CLOSERS:
            last.text += fragment.text
        elif (
            gap < 0.3 and len(fragment.text) < 4 and fragment.size < 0.87 * last.size and fragment.y < last.y
        ):
            last.text, last.right = without_footnote(last.text + raised(fragment.text)), fragment.right
        elif gap < 2 and len(line) > 2 and _NOTE_LETTER.fullmatch(fragment.text) and is_value(last.text):
            last.text += raised(fragment.text)  # It would make a column of its own.
        elif fragment.text == last.text and abs(fragment.left - last.left) < 1:
            pass  # Printed twice, to look bold.
        elif (gap < 0.4 and fragment.text not in _CURRENCIES) or (
            len(line) == 2
            and gap < 3
            and (MARKER.fullmatch(last.text) or _SECTION_NUMBER.fullmatch(last.text))
        ):
            last.text += " " * (not -1 < gap < 0.15) + fragment.text
            last.right, last.size = max(last.right, fragment.right), max(last.size, fragment.size)
        else:
            mended.append(fragment)
    return mended


def without_running_lines(
    pages: list[list[Line]], body_size: float
) -> tuple[list[list[Line]], list[tuple[int, str, str]]]:
    """Takes out page numbers, and margin lines that return on other pages, alike but for the page's number.

    Also gives the first of each such line: its page, "header" or "footer", and its text.
    """
    margins = [
        {at: _likenesses(lines[at], number) for at in _margin(lines) if lines[at][0].size < 1.15 * body_size}
        for number, lines in enumerate(pages)
    ]
    counts = Counter(key for margin in margins for keys in margin.values() for key in keys)
    enough = 2 if len(pages) < 5 else 3
    kept, once = [], []
    seen: set[str] = set()
    for number, (lines, margin) in enumerate(zip(pages, margins, strict=True), 1):
        running = set()
        for at, keys in sorted(margin.items()):
            if _PAGE_NUMBER.fullmatch(text := text_of(lines[at])):
                running.add(at)
            elif (shared := {key[0] for key in keys if counts[key] >= enough}) and not unit_in(text):
                running.add(at)
                if seen.isdisjoint(shared):
                    once.append((number, "header" if 2 * at < len(lines) - 1 else "footer", text))
                seen |= shared
        kept.append([line for at, line in enumerate(lines) if at not in running])
    return kept, once


def _margin(lines: list[Line]) -> list[int]:
    """Up to three lines at the top and at the bottom that stand apart from the rest."""
    found = []
    count = len(lines)
    for edge, step in ((0, 1), (count - 1, -1)):
        for depth in range(1, min(4, count)):
            outer, inner = lines[edge + step * (depth - 1)], lines[edge + step * depth]
            if len(outer) > 3 or (len(outer) > 1 and len(outer) == len(inner)):
                break  # A table.
            if abs(outer[0].y - inner[0].y) > 1.9 * outer[0].size:
                found += [edge + step * at for at in range(depth)]
                break
    return found


def _likenesses(line: Line, page: int) -> set[tuple[str, int, int | None]]:
    text, height = text_of(line), round(line[0].y / line[0].size / 2)
    numbers = list(re.finditer(r"\d{1,5}", text))
    return {(text, height, None)} | {
        (text[: match.start()] + text[match.end() :], height, int(match[0]) - page)
        for match in numbers[:2] + numbers[-2:]
    }


def in_reading_order(lines: list[Line], rules: Callable[[], list[Rule]]) -> list[list[Line]]:
    """The page's columns and the stretches between them, each to be read from top to bottom."""
    gutter = _gutter(lines) or _ruled_gutter(lines, rules)
    if gutter is None:
        return [lines] if lines else []
    regions: list[tuple[bool, list[Line]]] = []
    for crosses, group in groupby(lines, key=lambda line: _crosses(line, gutter, rules)):
        band = list(group)
        left = [fragment for line in band for fragment in line if fragment.left < gutter]
        right = [fragment for line in band for fragment in line if fragment.left >= gutter]
        is_prose = all(any(len(part.text) >= PROSE for part in side) for side in (left, right))
        if not crosses and is_prose and not (regions and _heads_both(regions[-1][1][-1], left, right)):
            regions += [
                (True, region)
                for side in (left, right)
                for region in in_reading_order(into_lines(side), rules)
            ]
        elif regions and not regions[-1][0]:
            regions[-1][1].extend(band)
        else:
            regions.append((False, band))
    return [region for _, region in regions]


def _heads_both(above: Line, left: list[Fragment], right: list[Fragment]) -> bool:
    """Is it the header of one table, with labels at the left and figures at the right?"""
    is_close = 0 < right[0].y - above[0].y < 2 * above[0].size
    if len(above) < 3 or not is_close or not above[0].right < right[0].left < above[-1].left:
        return False
    above_has, left_has, right_has = (any(is_value(f.text) for f in part) for part in (above, left, right))
    return right_has and not left_has and not above_has


def has_columns(lines: list[Line]) -> bool:
    return _gutter(lines) is not None


def _gutter(lines: list[Line]) -> float | None:
    """Where a column of prose starts, close beside another that is about as wide."""
    prose = [fragment for line in lines for fragment in line if len(fragment.text) >= PROSE]
    for edge, count in sorted(Counter(round(fragment.left) for fragment in prose).items())[1:]:
        if count < 3:
            continue
        column = [fragment for fragment in prose if round(fragment.left) == edge]
        width, slack = max(fragment.right for fragment in column) - edge, 2 * column[0].size
        beside = [
            fragment
            for fragment in prose
            if edge - 0.6 * width < fragment.right < edge
            and fragment.right - fragment.left > 0.5 * width
            and column[0].y - slack < fragment.y < column[-1].y + slack
        ]
        if len(beside) >= 3:
            return edge - 0.4 * column[0].size
    return None


def _ruled_gutter(lines: list[Line], rules: Callable[[], list[Rule]]) -> float | None:
    """Where a table starts in the right half of the page: its labels do, and rules that reach the margin."""
    labels = Counter(round(cell.left) for line in lines for cell in line[1:] if cell.text[0].isalpha())
    for edge, count in labels.most_common(2):
        left, right = min(line[0].left for line in lines), max(line[-1].right for line in lines)
        if count < 5 or not 0.45 < (edge - left) / (right - left) < 0.6:
            continue
        size = lines[0][0].size
        heights = {
            round(r.top) for r in rules() if edge - size < r.left <= edge + 1 and r.right > right - 3 * size
        }
        heights -= {round(r.top) for r in rules() if r.left < edge - size and r.right > edge - 2 * size}
        if len(heights) > 1:
            return edge - 0.5 * size
    return None


def _crosses(line: Line, gutter: float, rules: Callable[[], list[Rule]]) -> bool:
    if any(fragment.left < gutter < fragment.right for fragment in line):
        return True
    if line[-1].left < gutter:
        return False
    # A table as wide as the page can have a gap just there. Its rules don't, and its row has no prose at
    # the right, and at the left only its label.
    first = next(fragment for fragment in line if fragment.left >= gutter)
    y, size = first.y, first.size
    is_label = first.left - gutter < 2.6 * size and not is_value(first.text)
    if is_label and len(line) < 3:
        return False
    reach = (1.2 if is_label else 3) * size
    near = [r for r in rules() if abs(r.top - y) < 3 * size and r.right > gutter + size]
    if any(y < r.top < y + reach and r.left < gutter - 3 * size for r in near):
        return True
    if any(abs(r.left - gutter) < size and r.right - r.left > 20 * size for r in near):
        return False
    return (
        len(line) > 2
        and line[0].left < gutter
        and not is_label
        and all(len(fragment.text) < PROSE for fragment in line[1:])
        and (len(line[0].text) < PROSE or not any(map(str.isalpha, text_of(line[1:]))))
    )
