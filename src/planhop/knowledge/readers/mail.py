"""E-mail: one message, or a mailbox of them. Attachments become part of their message."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.document import Document, Paragraph, Table
from planhop.knowledge.readers.decoding import decode, suffix_for, wrong_kind
from planhop.knowledge.readers.html import write_html
from planhop.knowledge.readers.limits import Reader, ReadLimits
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.text import paragraphs

if TYPE_CHECKING:
    from email.message import MIMEPart

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SEPARATOR = re.compile(rb"^From \S+ .{0,100}\d:\d\d.{0,100}\n", re.MULTILINE)


def read_message(data: bytes, name: str, limits: ReadLimits, read: Reader) -> Iterator[Document]:
    yield _document(_parse(_as_bytes(data)), limits, read, 0)


def read_mailbox(data: bytes, name: str, limits: ReadLimits, read: Reader) -> Iterator[Document]:
    """Each message is a document, whose id is the mailbox's name and its number there."""
    documents, warnings = [], []
    for number, part in enumerate(filter(bytes.strip, _SEPARATOR.split(_as_bytes(data))), 1):
        try:
            message = _parse(re.sub(rb"(?m)^>(>*From )", rb"\1", part))
            documents.append(replace(_document(message, limits, read, 0), id=f"{name}#{number}"))
        except Exception as error:  # One message must not cost the mailbox.
            cause = error if isinstance(error, UnreadableFileError) else "it is damaged; export it again"
            warnings.append(f"message {number} was left out: {cause}")
    if not documents:
        raise UnreadableFileError(f"no message can be read; {warnings[0] if warnings else 'export it again'}")
    yield replace(documents[0], warnings=(*documents[0].warnings, *warnings))
    yield from documents[1:]


def _as_bytes(data: bytes) -> bytes:
    """Each part names its own encoding, so only a file that an editor saved as UTF-16 is decoded whole."""
    return (decode(data)[0].encode() if b"\0" in data[:16] else data).removeprefix(b"\xef\xbb\xbf").lstrip()


def _parse(data: bytes) -> "MIMEPart":
    from email import message_from_bytes, policy

    message = message_from_bytes(data, policy=policy.default)
    if not any(header in message for header in _HEADERS):
        raise wrong_kind(data)
    return message


def _document(message: "MIMEPart", limits: ReadLimits, read: Reader, nesting: int) -> Document:
    limits.check("nesting", nesting)
    headers = {name: _header(message, name) for name in _HEADERS}
    outline = Outline()
    outline.paragraph("\n".join(f"{name}: {value}" for name, value in headers.items() if value))
    attached: list[Paragraph | Table] = []
    for part in _parts(message):
        kind = part.get_content_type()
        if kind in ("text/plain", "text/html") and not part.get_filename():
            text, warnings = decode(_payload(part), part.get_content_charset())
            outline.warnings += warnings
            if kind == "text/html":
                write_html(text, outline, limits)
            for paragraph in paragraphs(text) if kind == "text/plain" else ():
                outline.paragraph(paragraph)
        elif part.is_attachment() or part.get_content_maintype() != "image":  # Not a logo.
            attached += _attachment(part, limits, read, nesting + 1, outline.warnings.append)
    sent = getattr(message["Date"], "datetime", None)
    metadata = {
        "author": headers["From"],
        "to": headers["To"],
        "date": sent.date().isoformat() if sent else "",
    }
    document = outline.document(headers["Subject"], metadata)
    return replace(document, blocks=(*document.blocks, *attached))


def _header(message: "MIMEPart", name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    text = decode(raw.encode(errors="surrogateescape"))[0]
    return " ".join(str(message.policy.header_fetch_parse("Subject", text)).split())


def _parts(part: "MIMEPart") -> Iterator["MIMEPart"]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":  # HTML keeps its tables.
        rich = [child for child in children if child.get_content_subtype() in ("html", "related", "mixed")]
        children = rich[-1:] or children[:1]
    for child in children:
        yield from _parts(child)


def _payload(part: "MIMEPart") -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _attachment(
    part: "MIMEPart", limits: ReadLimits, read: Reader, nesting: int, warn: Callable[[str], None]
) -> Iterator[Paragraph | Table]:
    name = part.get_filename() or f"unnamed{suffix_for(part.get_content_type()) or ''}"
    name = name.encode(errors="replace").decode()
    try:
        if part.get_content_type() == "message/rfc822":
            documents = [_document(part.get_content(), limits, read, nesting)]
        else:
            limits.check("nesting", nesting)
            remaining = limits.model_copy(update={"nesting": limits.nesting - nesting})
            documents = list(read(_payload(part), name, remaining))
    except UnreadableFileError as error:
        warn(f"the attachment {name} was left out: {str(error).removeprefix(f'{name}: ')}")
        return
    for document in documents:
        for warning in document.warnings:
            warn(f"in the attachment {name}: {warning}")
        for block in document.blocks:
            label = ", ".join(filter(None, (f"attachment {name}", block.place.label)))
            yield replace(block, place=replace(block.place, label=label))
