"""Makes headings, paragraphs and tables of the lines of all pages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, partial
from itertools import pairwise

from planhop.knowledge.readers.marks import unread
from planhop.knowledge.readers.outline import Outline, is_caption
from planhop.knowledge.readers.pdf.aligned_tables import find_grids
from planhop.knowledge.readers.pdf.lines import (
    BREAK,
    MARKER,
    Fragment,
    Line,
    Rule,
    has_columns,
    in_reading_order,
    into_lines,
    text_of,
    without_running_lines,
)
from planhop.knowledge.readers.pdf.wrapped_tables import find_wrapped
from planhop.knowledge.readers.tables import unit_in

_ITEM = re.compile(rf"(?:{MARKER.pattern}) ")
_ODD = re.compile(r"[\x00-\x08\xad\ud800-\udfff\uf000-\uf0ff\ufb00-\ufb06\ufffe]")
_WIDE_SPACE = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff\uff00-\uffef])")
_BROKEN = re.compile(rf"{BREAK}\n(\w*)")
_ENDS = tuple('.!?:"”。')


def lay_out(
    pages: list[list[Fragment]],
    rules: Callable[[int], list[Rule]] = lambda index: [],
    remarks: Mapping[int, list[str]] | None = None,
) -> tuple[Outline, str]:
    """The document's outline, and its title if the first page opens with one."""
    writer = _Writer(pages)
    lined, running = without_running_lines([into_lines(page) for page in pages], writer.body_size)
    for number, lines in enumerate(lined, 1):
        writer.write_page(number, lines, cache(partial(rules, number - 1)))
        for remark in (remarks or {}).get(number - 1, ()):
            writer.outline.paragraph(remark)
    for number, kind, text in running:
        writer.outline.page = number
        writer.outline.margin(_ODD.sub(_plain, text), kind)
    return writer.outline, writer.title


class _Writer:
    def __init__(self, pages: list[list[Fragment]]) -> None:
        self.outline = Outline()
        self.title = ""
        self._title_size = 0.0
        self._pages = pages
        sizes: Counter[float] = Counter()
        for page in pages[:: len(pages) // 20 + 1]:
            for fragment in page:
                sizes[fragment.size] += (
                    len(fragment.text) ** 2
                )  # Long lines count most: tables are set small.
        self.body_size = max(sizes, key=lambda size: sizes[size], default=10.0)

    def write_page(self, number: int, lines: list[Line], rules: Callable[[], list[Rule]]) -> None:
        self.outline.page = number
        done = 0
        for start, end, grid in find_wrapped(lines, rules()) if has_columns(lines) else ():
            self._write_lines(lines[done:start], rules)
            self._write_table(grid, None)
            done = end
        self._write_lines(lines[done:], rules)

    def _write_table(self, grid: list[list[str]], header_rows: int | None) -> None:
        if _ODD.search("".join(map("".join, grid))):
            grid = [[type(cell)(_ODD.sub(_plain, cell)) for cell in row] for row in grid]
        self.outline.table(grid, header_rows=header_rows)

    def _write_lines(self, lines: list[Line], rules: Callable[[], list[Rule]]) -> None:
        pending: list[list[Line]] = []
        for region in in_reading_order(lines, rules):
            done = 0
            margin = max([line[0].right for line in region if len(line) == 1], default=0)
            for start, end, grid, header_rows in find_grids(region, rules):
                self._write(pending + list(_paragraphs(region[done:start], margin)))
                self._write_table(grid, header_rows)
                pending, done = [], end
            paragraphs = list(_paragraphs(region[done:], margin))
            if pending and paragraphs and _runs_on(pending[-1][-1], paragraphs[0][0]):
                pending[-1] += paragraphs.pop(0)
            pending += paragraphs
        self._write(pending)

    def _write(self, paragraphs: list[list[Line]]) -> None:
        for lines in paragraphs:
            text, first = self._joined(lines), lines[0][0]
            if len(lines) > 3 or not self._is_heading(text, first):
                self.outline.paragraph(text)
                continue
            self.outline.heading(text, level=10_000 - round(2 * first.size))
            if self.outline.page == 1 and first.size > max(self._title_size, 1.12 * self.body_size):
                self.title, self._title_size = text, first.size

    def _is_heading(self, text: str, first: Fragment) -> bool:
        stands_out = first.size > 1.12 * self.body_size or (first.bold and first.size > 0.95 * self.body_size)
        if not stands_out or len(text) > 150 or text.endswith((".", ",", ";")) or is_caption(text):
            return False
        return (
            sum(map(str.isalpha, text)) > 1 and text[0] not in "•●" and not (text[0] == "(" and unit_in(text))
        )

    def _joined(self, lines: list[Line]) -> str:
        text = "\n".join(map(text_of, lines))
        if not text.isascii():
            text = _BROKEN.sub(self._mended_word, text)
            text = _ODD.sub(_plain, _WIDE_SPACE.sub("", text))
        return text.replace("-\n", "-").replace("—\n", "—").replace("\n", " ")

    def _mended_word(self, match: re.Match[str]) -> str:
        """Keep the hyphen of "long-term" and drop that of "exam-ple", going by the document's other words."""
        before = re.split(r"\W", match.string[max(match.start() - 30, 0) : match.start()])[-1].lower()
        after, words = match[1], self._words
        is_compound = before + after not in words and (
            not after.islower()
            or f"{before}-{after}" in words
            or (len(before) > 3 and {before, after} <= words)
        )
        return "-" * is_compound + after

    @cached_property
    def _words(self) -> set[str]:
        text = "\n".join([fragment.text for page in self._pages for fragment in page])
        return {word.strip(".,;:()").lower() for word in set(text.replace(BREAK + "\n", BREAK).split())}


def _plain(match: re.Match[str]) -> str:
    """Ligatures as their letters, and a symbol font's bullets as bullets."""
    if "\ufb00" <= match[0] <= "\ufb06":
        return unicodedata.normalize("NFKC", match[0])
    if "\uf000" <= match[0] <= "\uf0ff":
        is_bullet = not match.string[match.end() : match.end() + 1].strip() or not match.start()
        return "•" if is_bullet else unread("symbol")
    return "-" if match[0] == BREAK else ""


def _paragraphs(lines: list[Line], margin: float) -> Iterator[list[Line]]:
    if not lines:
        return
    pitches = [below[0].y - above[0].y for above, below in pairwise(lines)]
    usual = sorted(pitches)[len(pitches) // 4] if len(pitches) > 3 else 0
    paragraph = lines[:1]
    for pitch, (above, line) in zip(pitches, pairwise(lines), strict=True):
        last, first = above[-1], line[0]
        size = first.size
        is_apart = pitch > 1.45 * size and (pitch > 1.2 * usual or pitch > 2.5 * size)
        if last.text[-1] != BREAK and (is_apart or _starts_anew(above, first, margin)):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _starts_anew(above: Line, first: Fragment, margin: float) -> bool:
    last, size = above[-1], first.size
    if abs(last.size - size) > 0.08 * size or _ITEM.match(first.text):
        return True
    if first.text[0].islower():
        return False
    if last.bold or first.bold:
        return last.bold != first.bold or margin - last.right > 12 * size
    next_word_fits = margin - last.right > (len(first.text.partition(" ")[0][:15]) * 0.6 + 2) * size
    is_indented = first.left - above[0].left > 0.7 * size and not _ITEM.match(above[0].text)
    return next_word_fits or (is_indented and last.text.endswith(_ENDS))


def _runs_on(last: Line, first: Line) -> bool:
    """Does the paragraph at the foot of one column go on at the head of the next?"""
    return last[-1].size == first[0].size and not last[-1].text.endswith(_ENDS) and first[0].text[0].islower()
