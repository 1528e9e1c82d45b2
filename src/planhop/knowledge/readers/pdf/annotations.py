"""What was added to a page after it was set: the values of a form, typed text, comments and strokes."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pypdfium2 import raw

from planhop.knowledge.readers.marks import NOT_FILLED, box, comment, unread
from planhop.knowledge.readers.pdf.graphics import Box

_MAX_ANNOTATIONS = 5000
_PASSWORD = 1 << 13
_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_BOXES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_WRITTEN = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


@dataclass
class Annotations:
    texts: list[tuple[str, Box]] = field(default_factory=list)
    strokes: list[Box] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def read_annotations(page: Any, form: Any) -> Annotations:
    """`form` is the document's form environment, if it has a form."""
    found = Annotations()
    for at in range(min(raw.FPDFPage_GetAnnotCount(page), _MAX_ANNOTATIONS)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            is_plain = kind in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
            if not is_plain and not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
                _add(found, annotation, kind, form)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Any, kind: int, form: Any) -> None:
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    place = rect.left, rect.top, rect.right, rect.bottom
    contents = _entry(annotation, b"Contents")
    if kind == raw.FPDF_ANNOT_WIDGET:
        found.texts.append((_value(annotation, form), place))
    elif kind == raw.FPDF_ANNOT_FREETEXT:
        found.texts.append((contents, place))
    elif kind == raw.FPDF_ANNOT_FILEATTACHMENT:
        found.remarks.append(unread("embedded object", contents))
    elif kind in (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK):
        found.remarks.append(unread("picture", contents or _entry(annotation, b"Name")))
    elif contents:
        found.remarks.append(comment(contents))
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        for left, top, right, bottom in list(_marked(annotation)) or [place]:
            found.strokes.append((left, (top + bottom) / 2, right, (top + bottom) / 2))


def _marked(annotation: Any) -> Iterator[Box]:
    q = raw.FS_QUADPOINTSF()
    for at in range(min(raw.FPDFAnnot_CountAttachmentPoints(annotation), _MAX_ANNOTATIONS)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, q)
        xs, ys = (q.x1, q.x2, q.x3, q.x4), (q.y1, q.y2, q.y3, q.y4)
        yield min(xs), max(ys), max(xs), min(ys)


def _value(widget: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind in _BOXES:
        return box(_entry(widget, b"AS") not in ("", "Off") or bool(raw.FPDFAnnot_IsChecked(form, widget)))
    if kind < 0:  # A tool that joins PDFs may keep the fields and lose their form.
        state = _entry(widget, b"AS")
        return box(state != "Off") if state else _entry(widget, b"V")
    if kind not in _WRITTEN or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return ""
    options = range(min(raw.FPDFAnnot_GetOptionCount(form, widget), _MAX_ANNOTATIONS))
    chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, widget, at)]
    labels = [_text(partial(raw.FPDFAnnot_GetOptionLabel, form, widget, at)) for at in chosen]
    return ", ".join(labels) or _text(partial(raw.FPDFAnnot_GetFormFieldValue, form, widget)) or NOT_FILLED


def _entry(annotation: Any, key: bytes) -> str:
    return _text(partial(raw.FPDFAnnot_GetStringValue, annotation, key))


def _text(fill: Callable[[Any, int], int]) -> str:
    size = fill(None, 0)
    buffer = ctypes.create_string_buffer(size)
    fill(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", errors="replace").split())
