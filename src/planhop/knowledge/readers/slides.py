"""PowerPoint: each slide's title, text, tables, charts, notes and comments."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from planhop.knowledge.document import Document
from planhop.knowledge.readers.drawings import picture, shape_text, write_graphic
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import comment, unread
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.packages import attribute, open_package, parse_xml, properties, tag_of
from planhop.knowledge.readers.tables import merged

_SHAPES = ("sp", "grpSp", "graphicFrame", "pic")


def read_slides(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    from pptx import Presentation

    open_package(data, ".pptx", limits).close()
    deck = Presentation(io.BytesIO(data))
    limits.check("pages", len(deck.slides))
    outline = Outline()
    for number, slide in enumerate(deck.slides, 1):
        outline.close_headings()
        outline.label = f"slide {number}"
        outline.is_hidden = slide.element.get("show") in ("0", "false")
        _Writer(outline, slide, limits).write()
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
            outline.label = f"slide {number} notes"
            outline.paragraph(shape_text(notes.element.find("{*}txBody")))
    core = deck.core_properties
    stated = "" if core.title == "PowerPoint Presentation" else core.title
    yield outline.document(stated, properties(core.author, core.created))


@dataclass
class _Writer:
    outline: Outline
    slide: Any
    limits: ReadLimits

    def write(self) -> None:
        tree = self.slide.element.find("{*}cSld/{*}spTree")
        held = {mark.getparent().getparent().getparent(): mark for mark in tree.iterfind("*/*/{*}nvPr/{*}ph")}
        title = next((shape for shape, mark in held.items() if mark.get("idx", "0") == "0"), None)
        if title is not None:
            self.outline.heading(shape_text(title.find("{*}txBody")), 1)
        places = {}
        if len(tree.findall("*/*/{*}cNvPr")) > 2 and any(
            s is not title and s.find(".//{*}off") is None for s in held
        ):
            # A placeholder may have its place from the layout, which python-pptx looks up.
            places = {shape.element: (shape.top or 0, shape.left or 0) for shape in self.slide.placeholders}
        for shape in _in_order(tree, places):
            if shape is not title:
                self._write(shape)
        for relation in self.slide.part.rels.values():
            if relation.reltype.endswith("/comments"):
                for remark in parse_xml(relation.target_part.blob).iter("{*}text", "{*}txBody"):
                    self.outline.paragraph(comment(remark.text or shape_text(remark)))

    def _write(self, shape: Any) -> None:
        kind, role = tag_of(shape), attribute(shape.find("*/{*}nvPr/{*}ph"), "type")
        if role == "ftr" or (role == "dt" and shape.find(".//{*}fld") is None):
            self.outline.margin(shape_text(shape.find("{*}txBody")), "footer")
        elif kind == "pic":
            self.outline.paragraph(picture(shape.find("*/{*}cNvPr")))
        elif kind == "sp" and role not in ("sldNum", "dt"):
            self.outline.paragraph(shape_text(shape.find("{*}txBody")))
        elif (graphic := shape.find("{*}graphic/{*}graphicData")) is None:
            return
        elif (table := graphic.find("{*}tbl")) is not None:
            self.outline.table(_grid(table))
        elif not write_graphic(self.outline, graphic, self._related, self.limits):
            self.outline.paragraph(unread("embedded object"))

    def _related(self, key: str) -> Any:
        return parse_xml(self.slide.part.related_part(key).blob)


def _in_order(group: Any, places: dict[Any, tuple[int, int]]) -> Iterator[Any]:
    """From the top down. A shape with an equation comes wrapped, beside a picture of itself."""

    def place(shape: Any) -> tuple[int, int]:
        offset = shape.find(".//{*}xfrm/{*}off")
        return places.get(shape) or (int(attribute(offset, "y") or 0), int(attribute(offset, "x") or 0))

    shapes = [
        shape
        for child in group
        for shape in (child[0] if tag_of(child) == "AlternateContent" and len(child) else [child])
        if tag_of(shape) in _SHAPES and attribute(shape.find("*/{*}cNvPr"), "hidden") not in ("1", "true")
    ]
    for shape in sorted(shapes, key=place):
        yield from _in_order(shape, places) if tag_of(shape) == "grpSp" else [shape]


def _grid(table: Any) -> list[list[str]]:
    grid: list[list[str]] = []
    for element in table.iterchildren("{*}tr"):
        row: list[str] = []
        for at, cell in enumerate(element.iterchildren("{*}tc")):
            if cell.get("hMerge") in ("1", "true") and row:
                row.append(merged(row[-1], 2)[1])
            elif cell.get("vMerge") in ("1", "true") and grid:
                row += merged("".join(grid[-1][at : at + 1]), 1, is_first_row=False)
            else:
                row.append(shape_text(cell.find("{*}txBody")))
        grid.append(row)
    return grid
