"""An answer as Markdown or Word, with its sources. Neither file loads or links to anything."""

import io
import re
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt
from docx.text.paragraph import Paragraph
from markdown_it.tree import SyntaxTreeNode

from planhop.core.answer import Answer
from planhop.core.markdown import PARSER, drops_cells
from planhop.export.text import one_line, source_name, writable

_SOURCES = "Sources"
_MARKUP = re.compile(r"[\\`*\[\]<&~]|(?<![^\W_])_|_(?![^\W_])|^[#>+=|-]")
_NUMBERING = re.compile(r"^\d+(?=[.)](?: |$))")
_DEFINITION = re.compile(r"^[\W\d]*?(?:\[[^\]]*)?\](?=:)")
"""A line such as "[1]: URL" would make a link of each "[1]"."""
_ACTIVE = re.compile(r"(\\.|(?<!`)`[^`<]*`(?!`))|(<(?=[A-Za-z/!?])(?!br ?/?>)|(?<=!)\[|(?<=\])\()")
"""What starts HTML, an image or a link, unless it is escaped or in code."""
_ALIGNED: dict[object, WD_ALIGN_PARAGRAPH] = {
    "text-align:right": WD_ALIGN_PARAGRAPH.RIGHT,
    "text-align:center": WD_ALIGN_PARAGRAPH.CENTER,
}


def as_markdown(answer: Answer, title: str) -> str:
    parts = [f"# {_escaped(title)}"] * bool(title.strip()) + [_inert(writable(answer.answer))]
    parts += [f"## {_SOURCES}"] * bool(answer.citations)
    for each in answer.citations:
        quote = "\n>\n".join(f"> {_escaped(line)}" for line in each.quote.splitlines() if line.strip())
        parts += [f"[{each.number}] {_escaped(source_name(each))}", quote]
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    return _NUMBERING.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", one_line(text)))


def _inert(markdown: str) -> str:
    fences = (token.map for token in PARSER.parse(markdown) if token.type == "fence" and token.map)
    code = {line for span in fences for line in range(*span)}
    return "\n".join(
        line if number in code else _inert_line(line)
        for number, line in enumerate(re.split(r"\r\n?|\n", markdown))
    )


def _inert_line(line: str) -> str:
    return _DEFINITION.sub(r"\g<0>\\", _ACTIVE.sub(lambda found: found[1] or f"\\{found[2]}", line))


def as_docx(answer: Answer, title: str) -> bytes:
    document, title = _blank(), one_line(title)
    about = document.core_properties
    about.title, about.author, about.comments = title[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    if title:
        document.add_heading(title, 0)
    _Writer(document, writable(answer.answer)).write()
    if answer.citations:
        document.add_heading(_SOURCES, 1)
    for each in answer.citations:
        document.add_paragraph(f"[{each.number}] {one_line(source_name(each))}", "Source")
        document.add_paragraph(writable(each.quote), "Source Quote")
    document.save(file := io.BytesIO())
    return file.getvalue()


def _blank() -> Document:
    document = docx.Document()
    styles: Any = document.styles
    styles["Normal"].font.name, styles["Title"].font.size = "Calibri", Pt(20)
    styles["Quote"].paragraph_format.left_indent = Inches(0.3)
    for name, kind in ("Code", WD_STYLE_TYPE.PARAGRAPH), ("Inline Code", WD_STYLE_TYPE.CHARACTER):
        font = styles.add_style(name, kind).font
        font.name, font.size = "Consolas", Pt(9.5)
    for name, base in ("Source", "Normal"), ("Source Quote", "Quote"):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = styles[base], Pt(9.5)
    place = styles["Source"].paragraph_format
    place.keep_with_next, place.space_after = True, Pt(2)
    place.left_indent, place.first_line_indent = Inches(0.3), Inches(-0.3)
    [section] = document.sections
    section.left_margin = section.right_margin = Inches(1)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    return document


class _Writer:
    def __init__(self, document: Document, markdown: str) -> None:
        self._document, self._lines = document, re.split(r"\r\n?|\n", markdown)
        self._root = SyntaxTreeNode(PARSER.parse(markdown))
        self._top = min((int(each.tag[1]) for each in self._root.walk() if each.type == "heading"), default=1)

    def write(self) -> None:
        for node in self._root.children:
            self._block(node, None, 0)

    def _block(self, node: SyntaxTreeNode, style: str | None, depth: int) -> None:
        add = self._document.add_paragraph
        match node.type:
            case "heading":
                _inline(node, add(style=f"Heading {int(node.tag[1]) - self._top + 1}"))
            case "paragraph":
                _inline(node, add(style=style))
            case "fence":
                add(node.content.removesuffix("\n"), "Code")
            case "table" if drops_cells(node, self._lines):
                add("\n".join(self._lines[slice(*node.map or (0, 0))]), "Code")
            case "table":
                self._table(node)
            case "bullet_list" | "ordered_list":
                self._list(node, depth)
            case _:
                for child in node.children:
                    self._block(child, "Quote", depth)

    def _list(self, node: SyntaxTreeNode, depth: int) -> None:
        level, is_numbered = ("", " 2", " 3")[min(depth, 2)], node.type == "ordered_list"
        style = f"List {'Number' if is_numbered else 'Bullet'}{level}"
        numbering = self._counting_from(int(node.attrs.get("start", 1)), style) if is_numbered else None
        for item in node.children:
            paragraph, rest = self._document.add_paragraph(style=style), item.children
            if numbering:
                own: Any = paragraph._p.get_or_add_pPr()
                own.get_or_add_numPr().get_or_add_numId().val = numbering
            if rest and rest[0].type == "paragraph":
                _inline(rest[0], paragraph)
                rest = rest[1:]
            for child in rest:
                self._block(child, f"List Continue{level}", depth + 1)

    def _counting_from(self, start: int, style: str) -> int:
        """Lists of one style would otherwise count on from each other."""
        document: Any = self._document
        definitions = document.part.numbering_part.element
        shared = definitions.num_having_numId(document.styles[style].element.pPr.numPr.numId.val)
        own = definitions.add_num(shared.abstractNumId.val)
        own.add_lvlOverride(0).add_startOverride(start)
        return int(own.numId)

    def _table(self, node: SyntaxTreeNode) -> None:
        rows = [row.children for part in node.children for row in part.children]
        table = self._document.add_table(0, len(rows[0]), "Light List Accent 1")
        longest = [max(len(cell.children[0].content) for cell in cells) for cells in zip(*rows, strict=True)]
        shares = [min(max(each, 8), 40) + 2 for each in longest]
        for column, share in zip(table.columns, shares, strict=True):
            column.width = Inches(6.5 * share / sum(shares))
        for cells in rows:
            for cell, written in zip(table.add_row().cells, cells, strict=True):
                cell.paragraphs[0].alignment = _ALIGNED.get(written.attrs.get("style"))
                spacing = cell.paragraphs[0].paragraph_format
                spacing.space_before = spacing.space_after = Pt(2)
                _inline(written, cell.paragraphs[0])
        table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # repeated on each page
        self._document.add_paragraph().paragraph_format.space_after = 0


def _inline(node: SyntaxTreeNode, paragraph: Paragraph, inside: tuple[str, ...] = ()) -> None:
    if node.type.endswith("break"):
        paragraph.add_run().add_break()
    elif node.type == "code_inline":
        paragraph.add_run(node.content, "Inline Code")
    elif node.type == "text":
        font = paragraph.add_run(re.sub(r"<br ?/?>", "\n", node.content)).font
        font.bold, font.italic, font.strike = (each in inside or None for each in ("strong", "em", "s"))
    for child in node.children:
        _inline(child, paragraph, (*inside, node.type))
