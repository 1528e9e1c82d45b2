"""What a solver says, and how code lays it out and numbers its citations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from planhop.core.answer import Citation, Status
from planhop.core.blocks import Block, CardsBlock, ImageBlock, TableBlock
from planhop.core.events import Said
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement

_MARKERS = {"bullet": "- ", "heading": "## "}
_LOOKS_LIKE_CITATION = re.compile(r"\[(\d+)\]")


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: tuple[tuple[Statement, ...], ...]

    @property
    def sources(self) -> list[Evidence]:
        return [source for row in self.rows for cell in row for source in cell.sources]


HERE = "\ue000"
"""Where citation marks go in `Prose`."""


@dataclass(frozen=True)
class Prose:
    """A model's own Markdown, which is said as it is."""

    text: str
    marks: tuple[tuple[Evidence, ...], ...] = ()
    """The quotes that each `HERE` stands for."""
    gap: str = ""

    @property
    def plain(self) -> str:
        return self.text.replace(HERE, "")

    @property
    def sources(self) -> list[Evidence]:
        return [source for mark in self.marks for source in mark]


@dataclass(frozen=True)
class Conclusion:
    """A solver's last word."""

    status: Status
    short_answer: str = ""
    unknown: tuple[str, ...] = ()
    cut_short: str | None = None
    """Set when a budget ran out while the solver was writing."""


Piece = Statement | Prose | Table | Block


def statements_in(pieces: Iterable[Piece]) -> Iterator[Statement]:
    for piece in pieces:
        if isinstance(piece, Table):
            yield from (cell for row in piece.rows for cell in row)
        elif isinstance(piece, Prose):
            yield Statement(piece.plain, tuple(piece.sources))
        elif isinstance(piece, Statement):
            yield piece


def as_sentence(text: str) -> str:
    """With a capital and a full stop. A first word such as "iPhone" or "a@b.org" stays as it is."""
    text = text.strip()
    return capitalised(text) + ("" if text.rstrip("\"'”’)").endswith((".", "!", "?", "。")) else ".")


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:] if re.match(r"[a-z]+[,:.]?(?: |$)", text) else text


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.strip(chr(10))}\n{fence}"


class Draft:
    """An answer as it grows, in Markdown."""

    def __init__(self) -> None:
        self.text = ""
        self.blocks: tuple[Block, ...] = ()
        self._numbers: dict[tuple[str, int | None, str], tuple[int, Evidence]] = {}
        self._last = ""

    @classmethod
    def after(cls, said: Iterable[Said]) -> "Draft":
        """To go on from what a run has said already."""
        draft = cls()
        for event in said:
            draft.text += event.text
            draft.blocks += (event.block,) if event.block else ()
            for source in event.sources:
                draft._number(source)
        return draft

    @property
    def cited(self) -> list[Evidence]:
        return [source for _, source in self._numbers.values()]

    @property
    def citations(self) -> tuple[Citation, ...]:
        return tuple(
            Citation(
                number=number,
                document=s.document,
                page=s.page,
                location=s.location,
                title=s.title,
                quote=s.quote,
            )
            for number, s in self._numbers.values()
        )

    def add(self, piece: Piece) -> Said:
        cited, block = len(self._numbers), None
        if isinstance(piece, Prose):
            kind, body = "prose", self._prose(piece)
        elif not isinstance(piece, Statement):
            block = self._table(piece) if isinstance(piece, Table) else piece
            self.blocks += (block,)
            kind, body = "block", _plain(block)
        elif piece.layout == "code":
            kind, body = "code", _fenced(piece.text)
        else:
            kind, body = piece.layout, _MARKERS.get(piece.layout, "") + self._marked(piece)
        if isinstance(piece, Prose) and self._last == "prose":
            gap = piece.gap or " "
        elif kind == "inline" and self._last in ("paragraph", "line", "bullet"):
            gap, kind = " ", self._last
        elif (self._last, kind) in (("bullet", "bullet"), ("line", "line"), ("paragraph", "line")):
            gap = "\n"
        else:
            gap, kind = "\n\n" if self.text else "", "paragraph" if kind == "inline" else kind
        self.text += gap + body
        self._last = kind
        return Said(text=gap + body, sources=tuple(self.cited[cited:]), block=block)

    def _marked(self, statement: Statement) -> str:
        # A source's own footnote marks must not pass for ours.
        text = _LOOKS_LIKE_CITATION.sub(r"(\1)", " ".join(statement.text.split()))
        if not (marks := self._marks(statement.sources)):
            return text
        return f"{text[:-1]} {marks}{text[-1]}" if text.endswith((".", "!", "?", ":")) else f"{text} {marks}"

    def _prose(self, prose: Prose) -> str:
        text, *others = prose.text.split(HERE)
        for sources, after in zip(prose.marks, others, strict=False):
            marks = self._marks(sources)
            text += " " * bool(marks and text and not text.endswith("\n")) + marks + after
        return text

    def _marks(self, sources: Iterable[Evidence]) -> str:
        return "".join(f"[{number}]" for number in sorted({self._number(source) for source in sources}))

    def _number(self, source: Evidence) -> int:
        key = (source.document, source.page, source.quote)
        return self._numbers.setdefault(key, (len(self._numbers) + 1, source))[0]

    def _table(self, grid: Table) -> TableBlock:
        rows = tuple(tuple(map(self._marked, row)) for row in grid.rows)
        columns = tuple(self._marked(Statement(column)) for column in grid.columns)
        return TableBlock(columns=columns, rows=rows)


def _plain(block: Block) -> str:
    if isinstance(block, CardsBlock):
        return "\n".join(f"- {' '.join(str(card).split())}" for card in block.cards)
    if isinstance(block, ImageBlock):
        return " ".join(f"{block.description}: {block.url}".split())
    lines = [block.columns, ("---",) * len(block.columns), *block.rows]
    escaped = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in escaped)
