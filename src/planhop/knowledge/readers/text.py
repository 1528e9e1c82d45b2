"""Plain text and source code."""

import re
from collections.abc import Iterator
from itertools import pairwise

from planhop.knowledge.document import Document, Paragraph, Place
from planhop.knowledge.readers.decoding import decode
from planhop.knowledge.readers.limits import ReadLimits

CODE_SUFFIXES = (
    ".py .pyi .js .jsx .mjs .ts .tsx .vue .java .kt .scala .c .h .cc .cpp .hpp .cs .go .rs .rb .php .swift "
    ".dart .lua .pl .r .jl .ex .hs .sh .bash .ps1 .sql .css .proto .tf .xml .yaml .yml .toml"
)
_BLOCK_LINES = 40
_WRAPPED_WIDTH = 45
_LIST_ITEM = re.compile(r"\s*([-*+•]|\d+[.)])\s")


def read_text(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    text, warnings = decode(data)
    yield Document(tuple(Paragraph(paragraph) for paragraph in paragraphs(text)), warnings=warnings)


def paragraphs(text: str) -> Iterator[str]:
    """Split at empty lines, and join the lines that were broken only to fit a width."""
    for block in re.split(r"\n\s*\n", text):
        lines = [line.strip() for line in block.strip().split("\n")]
        parts = [lines[0]]
        for above, line in pairwise(lines):
            runs_on = line[:1].islower() or (len(above) >= _WRAPPED_WIDTH and above[-1] not in ".!?:。")
            parts += [" " if runs_on and not _LIST_ITEM.match(line) else "\n", line]
        if paragraph := "".join(parts):
            yield paragraph


def read_code(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    text, warnings = decode(data)
    lines = text.split("\n")
    blocks = []
    for start, end in _code_blocks(lines):
        if filled := [number for number in range(start, end) if lines[number].strip()]:
            first, last = filled[0] + 1, filled[-1] + 1
            label = f"lines {first}-{last}" if last > first else f"line {first}"
            blocks.append(Paragraph("\n".join(lines[first - 1 : last]), Place(label=label), code=True))
    yield Document(tuple(blocks), warnings=warnings)


def _code_blocks(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Cut after an empty line, before the least indented code, which in any language starts a definition."""
    start = 0
    while len(lines) - start > _BLOCK_LINES:
        window = range(start + _BLOCK_LINES, start + 5, -1)
        cuts = [at for at in window if lines[at].strip() and not lines[at - 1].strip()]
        end = min(cuts, key=lambda at: len(lines[at]) - len(lines[at].lstrip()), default=window[0])
        yield start, end
        start = end
    yield start, len(lines)
