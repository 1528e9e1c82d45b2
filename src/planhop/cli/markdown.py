"""An answer's Markdown in a terminal."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode
from rich import box
from rich.console import Group, JustifyMethod, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Column, Table
from rich.text import Text

from planhop.cli.terminal import styled
from planhop.core.markdown import PARSER, drops_cells

_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_JUSTIFIED: dict[object, JustifyMethod] = {"text-align:right": "right", "text-align:center": "center"}
_CITATION = r"\[\d+(?:, ?\d+)*\]"


class _Part(NamedTuple):
    """A block, or an item of a list."""

    line: int
    drawn: RenderableType


class MarkdownStream:
    """Takes an answer a piece at a time, and parts what is final from what the next piece may change."""

    def __init__(self) -> None:
        self._text = ""
        self._begun = False

    def add(self, piece: str) -> tuple[Group | None, Group | None]:
        self._text += piece
        lines = re.split(r"\r\n?|\n", self._text)
        parts = [*self._parts(lines)]
        # A part is final once the whole first line of a later one is there.
        final = max((place for place, part in enumerate(parts) if part.line < len(lines) - 1), default=0)
        if final:
            start = parts[final].line
            self._text, self._begun = "\n".join(lines[start - (not lines[start - 1].strip()) :]), True
        return _grouped(parts[:final]), _grouped(parts[final:])

    def _parts(self, lines: Sequence[str]) -> Iterator[_Part]:
        blocks = SyntaxTreeNode(PARSER.parse(self._text)).children
        nodes = [each for block in blocks for each in (block.children if "list" in block.type else [block])]
        for place, node in enumerate(nodes):
            line = node.map[0] if node.map else 0
            spaced = (place or self._begun) and line and not lines[line - 1].strip()
            yield _Part(line, Group(Text(), _block(node, lines)) if spaced else _block(node, lines))


def _grouped(parts: Sequence[_Part]) -> Group | None:
    return Group(*(part.drawn for part in parts)) if parts else None


def _block(node: SyntaxTreeNode, lines: Sequence[str]) -> RenderableType:
    match node.type:
        case "paragraph":
            return _inline(node)
        case "heading":
            return _inline(node, "bold")
        case "fence":
            return Padding.indent(styled((node.content.removesuffix("\n"), "yellow")), 2)
        case "hr":
            return Rule(style="dim")
        case "table":
            return _table(node, lines)
    inside = Group(*(_block(child, lines) for child in node.children))
    if node.type not in ("list_item", "blockquote"):
        return inside
    row = Table.grid(Column(no_wrap=True), Column(overflow="fold"))
    row.add_row(styled(f"{node.info}{'-' if node.markup in '*+' else node.markup} "), inside)
    return row


def _table(node: SyntaxTreeNode, lines: Sequence[str]) -> RenderableType:
    heading, *rows = (row for part in node.children for row in part.children)
    if drops_cells(node, lines):
        return styled("\n".join(lines[slice(*node.map or (0, 0))]))
    columns = (
        Column(_inline(cell), overflow="fold", justify=_JUSTIFIED.get(cell.attrs.get("style"), "left"))
        for cell in heading.children
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*map(_inline, row.children))
    return table


def _inline(node: SyntaxTreeNode, style: str = "") -> Text:
    if node.type == "code_inline":
        return styled((node.content, "yellow"))
    if node.type.endswith("break"):
        return Text("\n")
    if node.type == "text":
        text = styled(re.sub(r"<br ?/?>", "\n", node.content))
        text.highlight_regex(_CITATION, "cyan")
        return text
    return Text.assemble(*map(_inline, node.children), style=_STYLES.get(node.type, style))
