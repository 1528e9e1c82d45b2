"""PDF. Pages become fragments of text, fragments become lines, and lines become prose and tables."""

import re
from collections.abc import Iterator

from planhop.core.errors import UnreadableFileError, UnwantedFileError
from planhop.knowledge.document import Document
from planhop.knowledge.readers.decoding import wrong_kind
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import listed, unread
from planhop.knowledge.readers.packages import quietly
from planhop.knowledge.readers.pdf import ocr
from planhop.knowledge.readers.pdf.prose import lay_out

_PLACEHOLDER_TITLE = re.compile(r"untitled|microsoft \w+ - |powerpoint pres|\(?anonymous|.*\.\w{3,4}$", re.I)


def read_pdf(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    from planhop.knowledge.readers.pdf.extraction import Pdf

    if b"%PDF-" not in data[:1024]:
        raise wrong_kind(data)
    with Pdf(data) as pdf:
        limits.check("pages", pdf.page_count)
        pages = [pdf.fragments(index) for index in range(pdf.page_count)]
        scanned = [index for index, page in enumerate(pages) if len(page) < 4 and pdf.is_scan(index, page)]
        recognizer = ocr.load() if scanned else None
        if recognizer:
            for index in scanned:
                pages[index] = recognizer.fragments(pdf.picture(index)) or pages[index]
        info, damaged = pdf.info(), pdf.damaged
        if pdf.has_xfa_form:
            raise UnreadableFileError("it is a form that only Adobe's programs show; print it to a new PDF")
        left_out = [] if recognizer else [unread("picture", "a scanned page")]
        remarks = pdf.remarks | dict.fromkeys(scanned, left_out)
        outline, title = lay_out(pages, pdf.rules, remarks)
        if pdf.attachments:
            outline.paragraph(unread("embedded object", "the files attached to this PDF"))

    if scanned and not recognizer and (len(scanned) == len(pages) or not any(pages)):
        raise UnwantedFileError(f"it is a scan and has no text; {ocr.MEND}")
    if scanned and recognizer:
        outline.warnings.append(f"{_listed(scanned)}: read by OCR, which can mistake letters and digits")
    elif scanned:
        outline.warnings.append(f"{_listed(scanned)}: scanned, with no text, and left out; {ocr.MEND}")
    if damaged:
        outline.warnings.append(f"{_listed(damaged)}: damaged, and left out; export the PDF again")
    if info["Title"] and not _PLACEHOLDER_TITLE.match(info["Title"]):
        title = info["Title"]
    created = re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", info["CreationDate"])
    yield outline.document(
        title, {"author": info["Author"], "date": "-".join(created.groups()) if created else ""}
    )


def read_image(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    from PIL import Image, ImageOps, ImageSequence

    with quietly():
        image = ocr.open_image(data)
    with image:
        is_paged = image.format == "TIFF"
        limits.check("pages", getattr(image, "n_frames", 1) if is_paged else 1)
        if not (recognizer := ocr.load()):
            raise UnreadableFileError(f"it is an image and has no text; {ocr.MEND}")
        pages = []
        for frame in ImageSequence.Iterator(image) if is_paged else [image]:
            upright = ImageOps.exif_transpose(frame).convert("RGBA")
            on_paper = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
            pages.append(recognizer.fragments(on_paper))
    outline, title = lay_out(pages)
    outline.warnings.append("read by OCR, which can mistake letters and digits")
    yield outline.document(title)


def _listed(indexes: list[int]) -> str:
    return listed("page", [index + 1 for index in indexes])
