"""Turns the bytes of a file into documents. The suffix of its name picks the reader."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from planhop.core.errors import UnreadableFileError, UnwantedFileError
from planhop.knowledge.document import Document, Paragraph
from planhop.knowledge.readers import (
    delimited,
    epub,
    html,
    json_files,
    mail,
    markdown,
    pdf,
    slides,
    text,
    word,
    workbooks,
)
from planhop.knowledge.readers.decoding import suffix_for
from planhop.knowledge.readers.limits import Reader, ReadLimits

__all__ = ["ReadLimits", "can_read", "read", "suffix_for"]


_BARE = re.compile(r"(\[[a-z ]+ not read]\s*)+")
_READERS: dict[str, Reader] = {
    suffix: reader
    for suffixes, reader in (
        (".txt .text .log .rst .adoc .org .tex", text.read_text),
        (".md .markdown .mdx", markdown.read_markdown),
        (".jsonl .ndjson", json_files.read_json_lines),
        (".json", json_files.read_json),
        (".pdf", pdf.read_pdf),
        (".png .jpg .jpeg .tif .tiff .webp", pdf.read_image),
        (".docx", word.read_word),
        (".pptx", slides.read_slides),
        (".xlsx .xlsm .xls .xlsb .ods", workbooks.read_workbook),
        (".csv .tsv", delimited.read_delimited),
        (".html .htm .xhtml", html.read_html),
        (".epub", epub.read_epub),
        (".eml", lambda data, name, limits: mail.read_message(data, name, limits, read)),
        (".mbox", lambda data, name, limits: mail.read_mailbox(data, name, limits, read)),
        (text.CODE_SUFFIXES, text.read_code),
    )
    for suffix in suffixes.split()
}
_OF_TEXT = {_READERS[suffix] for suffix in (".txt", ".md", ".jsonl", ".csv", ".html", ".mbox", ".py")}


def can_read(name: str) -> bool:
    return _suffix(name) in _READERS


def read(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    """Yield the documents in a file, or raise `UnreadableFileError`. It blocks, so call it in a thread."""
    suffix = _suffix(name)
    try:
        if suffix not in _READERS:
            kind = f"{suffix} files" if suffix else "files without a suffix"
            raise UnreadableFileError(f"{kind} are not read; save it as PDF, .docx, .xlsx, .pptx or .txt")
        limits.check("file_bytes", len(data))
        if not data:
            # No program saves a PDF as no bytes, but a text may well be emptied.
            fault = UnwantedFileError if _READERS[suffix] in _OF_TEXT else UnreadableFileError
            raise fault("the file is empty; save or download it again")
        for document in _READERS[suffix](data, name, limits):
            if all(isinstance(block, Paragraph) and _BARE.fullmatch(block.text) for block in document.blocks):
                raise UnwantedFileError("the file has no text; check that it is the right file")
            yield document
    except UnreadableFileError as error:
        raise type(error)(_one_line(f"{name}: {error}")) from error.__cause__
    except RecursionError as error:
        raise UnreadableFileError(_one_line(f"{name}: it is nested too deeply; flatten it")) from error
    except Exception as error:  # Parsers fail on damaged input in more ways than they document.
        message = f"{name}: it is damaged or is not a {suffix} file; open it and save it again"
        raise UnreadableFileError(_one_line(message)) from error


def _suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


def _one_line(message: str) -> str:
    return " ".join(message.splitlines())
