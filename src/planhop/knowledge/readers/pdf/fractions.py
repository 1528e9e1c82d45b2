"""Fractions that are set as one line of text over another, with a bar between."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from planhop.knowledge.readers.marks import fraction
from planhop.knowledge.readers.pdf.lines import GAP, Fragment, Rule

_WIDEST_BAR = 150.0
_MOST_BARS = 500
_LONGEST_PART = 40

Character = Callable[[int], tuple[Rule, float]]
"""Gives the box and the baseline of the character at an index."""


class Stack(NamedTuple):
    above: range
    below: range
    """Indexes into the page's text."""
    bar: Rule
    size: float
    text: str


def find_stacks(
    bars: Iterable[Rule], text: str, index_at: Callable[[float, float], int], character: Character
) -> Iterator[Stack]:
    """Bars with text close above and below, centred and about as wide. So may a sum be, under its line."""

    def part(bar: Rule, side: int) -> tuple[range, float, float] | None:
        if (at := index_at((bar.left + bar.right) / 2, bar.top + 4.5 * side)) < 0:
            return None
        box, baseline = character(at)
        height = box.bottom - box.top
        if height <= 0 or not (  # a space that pdfium made up has no height
            -0.75 < (baseline - bar.top) / height < 0
            if side < 0
            else 0.4 < (baseline - bar.top) / height < 1.3
        ):
            return None

        def belongs(other: int) -> bool:
            if not 0 <= other < len(text) or abs(other - at) > _LONGEST_PART or text[other] in "\r\n":
                return False
            own, foot = character(other)
            is_over = bar.left - 1 < (own.left + own.right) / 2 < bar.right + 1
            return text[other] == " " or (is_over and abs(foot - baseline) < 0.1 * height)

        first = last = at
        while belongs(first - 1):
            first -= 1
        while belongs(last + 1):
            last += 1
        words = text[first : last + 1]
        first, last = first + len(words) - len(words.lstrip()), last - len(words) + len(words.rstrip())
        if first > last:
            return None
        before, after = character(first)[0].left - bar.left, bar.right - character(last)[0].right
        is_centred = abs(before - after) < 0.25 * height and before > -0.2 * height
        return (range(first, last + 1), before / height, height) if is_centred else None

    for bar in islice(_lone(bars), _MOST_BARS):
        if (above := part(bar, -1)) and (below := part(bar, 1)) and min(above[1], below[1]) < 0.5:
            words = (text[span.start : span.stop] for span, *_ in (above, below))
            yield Stack(above[0], below[0], bar, above[2], fraction(*words))


def _lone(bars: Iterable[Rule]) -> Iterator[Rule]:
    """Short ones that touch no other, as the pieces of a table's rule do."""
    ordered = sorted(bars, key=lambda bar: (round(bar.top), bar.left))
    for at, bar in enumerate(ordered):
        if 2 < bar.right - bar.left < _WIDEST_BAR and not any(
            abs(other.top - bar.top) < 1 and other.left < bar.right + 1 and bar.left < other.right + 1
            for other in (*ordered[max(at - 1, 0) : at], *ordered[at + 1 : at + 2])
            if other != bar
        ):
            yield bar


def in_their_lines(stacks: Sequence[Stack], fragments: list[Fragment]) -> tuple[list[Fragment], list[Stack]]:
    """The fragments with the fractions among them, and the stacks that are fractions.

    The words beside a fraction stand level with its bar, and those beside a sum with its figures.
    """
    by_height = sorted(fragments, key=lambda fragment: fragment.y)
    heights = [fragment.y for fragment in by_height]
    fractions, swallowed, added = [], set(), []
    for stack in sorted(stacks, key=lambda stack: stack.bar.left):
        bar, reach = stack.bar, 0.3 * stack.size
        near = by_height[bisect_left(heights, bar.top - reach) : bisect_right(heights, bar.top + reach)]
        level = [each for each in near if id(each) not in swallowed]
        before = next((f for f in level if -0.3 < (bar.left - f.right) / f.size < GAP), None)
        after = next((f for f in level if -0.3 < (f.left - bar.right) / f.size < GAP), None)
        if not (before or after or (level and _is_common(stack.text))):
            continue
        fractions.append(stack)
        if before:
            before.text += " " * (before.text[-1] not in "([") + stack.text
            before.right = bar.right
        if before and after:
            before.text += _after_fraction(after.text)
            before.right = after.right
            swallowed.add(id(after))
        elif after:
            after.text, after.left = stack.text + _after_fraction(after.text), bar.left
        elif not before:
            added.append(Fragment(stack.text, bar.left, bar.right, level[0].y, level[0].size))
    return [each for each in fragments if id(each) not in swallowed] + added, fractions


def _after_fraction(text: str) -> str:
    return " " * (text[0] not in '.,;:)]"″%') + text


def _is_common(text: str) -> bool:
    """Such as 3/8, which may stand alone in a table's cell."""
    above, _, below = text.partition("/")
    return above.isdecimal() and below.isdecimal() and int(above) < int(below) <= 128
