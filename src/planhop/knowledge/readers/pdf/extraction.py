"""An open PDF. Every call into pdfium starts here, under one lock."""

import math
import threading
from contextlib import closing
from typing import TYPE_CHECKING, Any, Self

import pypdfium2
from pypdfium2 import raw

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.readers.marks import unread
from planhop.knowledge.readers.pdf import graphics
from planhop.knowledge.readers.pdf.annotations import read_annotations
from planhop.knowledge.readers.pdf.lines import Fragment, Rule
from planhop.knowledge.readers.pdf.page_text import PageText

if TYPE_CHECKING:
    from PIL.Image import Image

_PDFIUM = threading.Lock()  # It is not thread-safe, even across documents.
_SCAN_DPI = 200
_LEAST_PICTURE = 0.04  # of the page; below it are logos and icons
_FIELD_SIZE = 10.0


class Pdf:
    def __init__(self, data: bytes) -> None:
        self.damaged: list[int] = []
        self.remarks: dict[int, list[str]] = {}
        """By page: comments, and the markers of pictures."""
        with _PDFIUM:
            try:
                self._document = pypdfium2.PdfDocument(data)
            except pypdfium2.PdfiumError as error:
                if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                    message = "it is password-protected; save a copy without the password"
                    raise UnreadableFileError(message) from error
                raise
            form = self._document.get_formtype()
            self.has_xfa_form = form == raw.FORMTYPE_XFA_FULL
            self.attachments = raw.FPDFDoc_GetAttachmentCount(self._document)
            self._callbacks = raw.FPDF_FORMFILLINFO(version=1)  # pdfium keeps a pointer to it.
            self._form = (
                raw.FPDFDOC_InitFormFillEnvironment(self._document, self._callbacks) if form else None
            )
            self.page_count = len(self._document)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with _PDFIUM:
            if self._form:
                raw.FPDFDOC_ExitFormFillEnvironment(self._form)
            self._document.close()

    def info(self) -> dict[str, str]:
        keys = ("Title", "Author", "CreationDate")
        with _PDFIUM:
            try:
                return {key: self._document.get_metadata_value(key).strip() for key in keys}
            except UnicodeDecodeError:
                return dict.fromkeys(keys, "")

    def fragments(self, index: int) -> list[Fragment]:
        with _PDFIUM:
            try:
                with closing(self._document[index]) as page, closing(page.get_textpage()) as text:
                    return self._read(index, page, text)
            except pypdfium2.PdfiumError:
                self.damaged.append(index)
                return []

    def _read(self, index: int, page: Any, text: Any) -> list[Fragment]:
        strokes, pictures = graphics.survey(page.raw)
        added = read_annotations(page.raw, self._form)
        content = PageText(text, strokes + added.strokes)
        fragments = content.fragments()
        area = math.prod(page.get_size())
        shares = ((right - left) * (top - bottom) / area for left, top, right, bottom in pictures)
        # One that fills a page with text is its paper, or the scan that the text was read from.
        count = sum(_LEAST_PICTURE < share < 0.9 for share in shares)
        self.remarks[index] = added.remarks + [unread("picture")] * bool(count)
        size = (
            sorted(fragment.size for fragment in fragments)[len(fragments) // 2] if fragments else _FIELD_SIZE
        )
        for value, box in added.texts:
            left, top, right, bottom = content.upright(box)
            if value:  # A tall field's text starts at its top.
                y = min((top + bottom) / 2, top + 1.2 * size)
                fragments.append(Fragment(value, left, min(right, left + 0.5 * size * len(value)), y, size))
        return fragments

    def rules(self, index: int) -> list[Rule]:
        with _PDFIUM, closing(self._document[index]) as page:
            return [Rule(left, -top, right, -bottom) for left, top, right, bottom in graphics.rules(page.raw)]

    def is_scan(self, index: int, fragments: list[Fragment]) -> bool:
        """Is it drawn on but without text, or one picture with no more than a stamp on it?"""
        if index in self.damaged:
            return False
        with _PDFIUM, closing(self._document[index]) as page:
            if not fragments and raw.FPDFPage_CountObjects(page) > 50:  # Letters drawn as shapes.
                return True
            least = 0.7 * math.prod(page.get_size()) if fragments else 0
            bounds = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
        is_stamp = sum(len(fragment.text) for fragment in fragments) < 40
        return is_stamp and any((r - x) * (t - y) > least for x, y, r, t in bounds)

    def picture(self, index: int) -> "Image":
        with _PDFIUM, closing(self._document[index]) as page:
            scale = min(_SCAN_DPI / 72, 4000 / max(page.get_size()))
            with closing(page.render(scale=scale)) as bitmap:
                picture: Image = bitmap.to_pil().copy()
                return picture
