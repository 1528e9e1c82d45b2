"""EPUB: the chapters, in the order of the book's spine."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, partial
from urllib.parse import unquote

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.document import Document
from planhop.knowledge.readers.decoding import decode
from planhop.knowledge.readers.html import write_html
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.packages import open_package, parse_xml


def read_epub(data: bytes, name: str, limits: ReadLimits) -> Iterator[Document]:
    outline = Outline()
    with open_package(data, ".epub", limits) as package:
        names = set(package.namelist())
        path = parse_xml(package.read("META-INF/container.xml")).find(".//{*}rootfile").get("full-path")
        book = parse_xml(package.read(path))
        files = {item.get("id"): unquote(item.get("href", "")) for item in book.iter("{*}item")}
        spine = dict.fromkeys(files.get(item.get("idref"), "") for item in book.iter("{*}itemref"))
        limits.check("pages", len(spine))
        locked = package.read("META-INF/encryption.xml") if "META-INF/encryption.xml" in names else b""
        text_at = cache(lambda name: package.read(name).decode(errors="replace") if name in names else None)

        def stylesheet(chapter: str, address: str) -> str | None:
            return text_at(_beside(chapter, unquote(re.split("[?#]", address)[0])))

        for file in spine:
            chapter = _beside(path, file)
            if chapter not in names:
                outline.warnings.append(f"the chapter {file!r} is missing; download the book again")
            elif chapter.encode() in locked:
                raise UnreadableFileError("it is locked by DRM; use a copy without it")
            else:
                text, warnings = decode(package.read(chapter))
                outline.warnings += warnings
                write_html(text, outline, limits, partial(stylesheet, chapter))
    date = re.match(r"\d{4}(-\d\d){0,2}", book.findtext(".//{*}date", ""))
    metadata = {"author": book.findtext(".//{*}creator", ""), "date": date[0] if date else ""}
    yield outline.document(book.findtext(".//{*}title", ""), metadata)


def _beside(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
