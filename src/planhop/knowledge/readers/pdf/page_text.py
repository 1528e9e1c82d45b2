"""Cuts a page's text into fragments, and finds where they stand.

Asking where each character stands would cost many times more than parsing the page. So a line is measured
at its two ends, word by word only if it may have gaps, and a word letter by letter only if it may be
struck through or have a raised part.
"""

import ctypes
import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

from pypdfium2 import raw

from planhop.knowledge.readers.marks import STRUCK, Run, in_unicode, written
from planhop.knowledge.readers.pdf.fractions import find_stacks, in_their_lines
from planhop.knowledge.readers.pdf.graphics import Box, unchecked
from planhop.knowledge.readers.pdf.lines import BREAK, GAP, Fragment, Rule, without_footnote

_LIFTED = "\x1f"
"""Stands for the characters of a fraction, while the text around it is read."""
_LINE = re.compile(rf"[^\s{BREAK}][^\r\n{BREAK}{_LIFTED}]*{BREAK}?")
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi$|cmbx|sfbx", re.IGNORECASE)
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_LAST_DIGIT = re.compile(r".\d(?=\D+$)")
_FIGURE_ENDS = frozenset("0123456789)%—–")
_CURRENCIES = frozenset("$€£¥")
_SPARSE = 0.54  # Prose takes less than this share of the font's size for each character.
_SMALLER = 0.87  # Raised letters are less than this share of the others' height.
_MAX_STROKES = 50  # on one line

_char_box = unchecked(raw.FPDFText_GetLooseCharBox)
_count_runs = unchecked(raw.FPDFText_CountRects)


class PageText:
    def __init__(self, page: Any, strokes: Sequence[Box] = ()) -> None:
        self._page = page.raw
        count = page.count_chars()
        text: str = page.get_text_range() if count > 0 else ""
        if len(text) != count:  # Positions are asked for by index, so the two must agree.
            codes = (raw.FPDFText_GetUnicode(self._page, at) for at in range(count))
            text = "".join(BREAK if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)
        self._text = _PRIVATE.sub(self._symbol, text)
        self._box = (ctypes.c_float * 4)()
        self._sizes: dict[int, float] = {}
        # Where a box's left, top, right and bottom are found, and their signs, once the text is upright.
        angles = sorted(
            raw.FPDFText_GetCharAngle(self._page, self._letter(count * n // 4)) for n in (1, 2, 3)
        )
        turns = round(max(angles[1], 0) / (math.pi / 2)) % 4
        self._sides = [(side + turns) % 4 for side in range(4)]
        self._across, self._down = ((1, -1), (-1, -1), (-1, 1), (1, 1))[turns]
        top, bottom, down = self._sides[1], self._sides[3], self._down
        self._strokes = sorted(
            [((s[top] + s[bottom]) / 2 * down, s) for s in strokes if abs(s[top] - s[bottom]) < 3]
        )
        self._heights = [y for y, _ in self._strokes]

    def upright(self, box: Sequence[float]) -> Rule:
        left, top, right, bottom = (box[side] for side in self._sides)
        return Rule(left * self._across, top * self._down, right * self._across, bottom * self._down)

    def _letter(self, at: int) -> int:
        """pdfium makes up spaces and line ends, and those have no angle."""
        return at + len(self._text[at : at + 9]) - len(self._text[at : at + 9].lstrip())

    def fragments(self) -> list[Fragment]:
        whole = self._text
        bars = (self.upright(box)._replace(top=y, bottom=y) for y, box in self._strokes)
        stacks = list(find_stacks(bars, whole, self._index_at, self._character))
        while stacks:
            characters = list(whole)
            for at in (at for stack in stacks for at in (*stack.above, *stack.below)):
                characters[at] = _LIFTED
            self._text = "".join(characters)
            fragments, fractions = in_their_lines(stacks, list(self._fragments()))
            if len(fractions) == len(stacks):
                return fragments
            stacks = fractions
        self._text = whole
        return list(self._fragments())

    def _index_at(self, x: float, y: float) -> int:
        point = x * self._across, y * self._down
        return int(
            raw.FPDFText_GetCharIndexAtPos(self._page, *(point[::-1] if self._sides[0] % 2 else point), 5, 2)
        )

    def _fragments(self) -> Iterator[Fragment]:
        page = self._page
        for line, start in self._lines():
            text, size, last = line.text, line.size, start + len(line.text) - 1
            strokes = self._strokes_over(line) if self._heights else []
            if (
                strokes
                or (
                    " " in text
                    and (
                        text[-1] in _FIGURE_ENDS
                        or not 0 < line.right - line.left < _SPARSE * size * len(text)
                    )
                )
                or _count_runs(page, start, len(text)) > 1
            ):
                pieces = self._pieces(line, start, strokes)
            else:
                pieces = [line]
            if len(pieces) < 3 and len(text) < 80 and text[-1] not in ".,;":
                pieces[0].bold = pieces[-1].bold = self._is_bold(start) and self._is_bold(last)
            yield from pieces

    def _lines(self) -> list[tuple[Fragment, int]]:
        """Each with its index in the text. pdfium may end a line before or after a raised part."""
        page, box, across, down = self._page, self._box, self._across, self._down
        left_side, top_side, right_side, bottom_side = self._sides
        lines: list[tuple[Fragment, int]] = []
        before = Fragment("", 0, -math.inf, 0, 0)
        for match in _LINE.finditer(self._text):
            start, text = match.start(), match[0].rstrip()
            last = start + len(text) - 1
            _char_box(page, last, box)
            right, top, bottom = box[right_side] * across, box[top_side], box[bottom_side]
            _char_box(page, start, box)
            left, sized = box[left_side] * across, last
            if abs(box[top_side] - box[bottom_side]) >= abs(top - bottom):  # Either may be a footnote mark.
                top, bottom, sized = box[top_side], box[bottom_side], start
            size, y = self._size(sized, abs(top - bottom)), (top + bottom) / 2 * down
            near = 0.5 * max(size, before.size)
            if (
                -near / 2 < left - before.right < near
                and abs(y - before.y) < 1.2 * near
                and len(before.text) < 1000
                and _LIFTED not in self._text[lines[-1][1] : start]
            ):
                before.text += " " * (start - lines[-1][1] - len(before.text)) + text
                before.right = right
                if size > before.size:
                    before.size, before.y = size, y
            else:
                lines.append((before := Fragment(text, left, right, y, size), start))
        return lines

    def _pieces(self, line: Fragment, at: int, strokes: list[Rule]) -> list[Fragment]:
        """Cut a line wherever two words stand further apart than a space would set them."""
        page, box, across, size = self._page, self._box, self._across, line.size
        left_side, top_side, right_side, bottom_side = self._sides
        pieces: list[Fragment] = []
        piece, before, anchor, tall = line, "", at, 0.0
        for word in line.text.split(" "):
            if word:
                _char_box(page, at, box)
                left, first = box[left_side] * across, abs(box[top_side] - box[bottom_side])
                gap = (left - piece.right) / size
                after_figure = before[-1:] in _FIGURE_ENDS
                if (
                    not before
                    or not -GAP < gap < GAP
                    or (after_figure and (word in _CURRENCIES or (gap > 0.45 and word[-1] in _FIGURE_ENDS)))
                ):
                    y = (box[top_side] + box[bottom_side]) / 2 * self._down
                    piece = Fragment("", left, left, y if abs(y - line.y) > size / 2 else line.y, size)
                    pieces.append(piece)
                    gap = math.inf
                if gap > 0.15 or first >= _SMALLER * tall:
                    anchor, tall = at, first
                _char_box(page, at + len(word) - 1, box)
                piece.right, before = box[right_side] * across, word
                least = abs(box[top_side] - box[bottom_side])
                if not word.isalpha() and (digit := _LAST_DIGIT.search(word, max(len(word) - 12, 0))):
                    _char_box(page, at + digit.end() - 1, box)
                    least = min(least, abs(box[top_side] - box[bottom_side]))
                is_styled = strokes or least < _SMALLER * tall
                shown = written(self._runs(word, at, anchor, size, strokes)) if is_styled else word
                is_glued = not piece.text or (gap < 0.1 and self._text[at - 1] == "\n")
                piece.text = (
                    _extended(piece.text, shown, is_glued)
                    if is_styled
                    else piece.text + " " * (not is_glued) + shown
                )
            at += len(word) + 1
        return pieces

    def _runs(self, word: str, start: int, anchor: int, size: float, strokes: list[Rule]) -> Iterator[Run]:
        """`anchor` is a character of the ordinary size, in this word or close before it."""
        ordinary, baseline = self._character(anchor)
        for at, character in enumerate(word, start):
            own, foot = self._character(at)
            middle, rise = (own.left + own.right) / 2, (baseline - foot) / size
            is_small = own.bottom - own.top < _SMALLER * (ordinary.bottom - ordinary.top)
            is_struck = any(
                s.left < middle < s.right and 0.15 < (baseline - s.top) / size < 0.55 for s in strokes
            )
            yield Run(character, is_struck, (rise > 0.15) - (rise < -0.08) if is_small else 0)

    def _character(self, at: int) -> tuple[Rule, float]:
        """Its box and its baseline."""
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._page, at, x, y)
        _char_box(self._page, at, self._box)
        return self.upright(self._box[:]), self.upright((x.value, y.value, x.value, y.value)).top

    def _strokes_over(self, line: Fragment) -> list[Rule]:
        """A rule that runs on well past the text is no stroke through it."""
        start = bisect_left(self._heights, line.y - 0.3 * line.size)
        end = bisect_left(self._heights, line.y + 0.25 * line.size, start)
        strokes = []
        for y, box in self._strokes[start : min(end, start + _MAX_STROKES)]:
            left, _, right, _ = self.upright(box)
            if (
                line.left - 1.5 * line.size < left < line.right
                and line.left < right < line.right + 1.5 * line.size
            ):
                strokes.append(Rule(left, y, right, y))
        return strokes

    def _size(self, at: int, height: float) -> float:
        key = int(height * 20)
        if key not in self._sizes:
            matrix = raw.FS_MATRIX()
            raw.FPDFText_GetMatrix(self._page, at, matrix)
            size = raw.FPDFText_GetFontSize(self._page, at) * math.hypot(matrix.c, matrix.d)
            self._sizes[key] = max(round(size if size > height / 3 else height, 1), 1)
        return self._sizes[key]

    def _font(self, at: int) -> bytes:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._page, at, name, len(name), None)
        return name.value

    def _is_bold(self, at: int) -> bool:
        return bool(_BOLD.search(self._font(at)))

    def _symbol(self, match: re.Match[str]) -> str:
        return in_unicode(match[0], self._font(match.start()).decode(errors="replace"), match[0])


def _extended(text: str, word: str, is_glued: bool) -> str:
    """With a word that may have markers. Struck words in a row share one."""
    if word.startswith(STRUCK) and text.endswith("]") and text[-2] not in ".!?" and STRUCK in text[-250:]:
        return f"{text[:-1]} {word.removeprefix(STRUCK)}"
    text += word if is_glued or word[0] in "^_" else f" {word}"
    return without_footnote(text) if "^" in word else text
