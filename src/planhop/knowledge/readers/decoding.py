"""Bytes to text, and the refusal of a file that is not what its name says."""

import re

from planhop.core.errors import UnreadableFileError

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_BINARY = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive or an Office file",
    OLD_OFFICE: "an old Office file (.doc, .xls, .ppt)",
    b"{\\rtf": "an RTF file",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"\x1f\x8b": "a gzip archive",
}
_COLOUR = re.compile(rb"\x1b\[[\d;]*m")  # as in logs
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LEGACY = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "koi8-r"),
    *("cp932", "euc_jp", "iso2022_jp", "gb18030", "big5", "cp949"),
)
_CONTENT_TYPES = {
    "text/plain": ".txt",
    "text/markdown": ".md",
    "text/x-markdown": ".md",
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/json": ".json",
    "application/jsonl": ".jsonl",
    "application/x-ndjson": ".jsonl",
    "application/xml": ".xml",
    "text/xml": ".xml",
    "application/pdf": ".pdf",
    "application/epub+zip": ".epub",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/vnd.ms-excel": ".xls",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "message/rfc822": ".eml",
    "application/mbox": ".mbox",
    "image/png": ".png",
    "image/jpeg": ".jpg",
    "image/tiff": ".tiff",
    "image/webp": ".webp",
}


def suffix_for(content_type: str) -> str | None:
    """The suffix to read a response under, given its Content-Type header."""
    return _CONTENT_TYPES.get(content_type.partition(";")[0].strip().lower())


def decode(data: bytes, declared: str | None = None) -> tuple[str, tuple[str, ...]]:
    """The text, with Unix line ends, and a warning if its encoding is a guess."""
    from chardet import detect_all
    from chardet.registry import lookup_encoding

    if data.startswith(tuple(_BINARY)):
        raise wrong_kind(data)
    data = _COLOUR.sub(b"", data)
    stated = lookup_encoding(declared or "")
    known = (stated,) if stated and stated not in (*_UNICODE, "iso8859-1") else _LEGACY
    guesses = detect_all(
        data, True, max_bytes=len(data) + 1, include_encodings=_UNICODE + known, compat_names=False
    )
    # A few accents fit many code pages about as well, and most such files are Western.
    best = max(guesses, key=lambda guess: guess["confidence"] * (1.5 if guess["encoding"] == "cp1252" else 1))
    if not (encoding := best["encoding"]):
        raise UnreadableFileError("it holds binary data, not text; give it the right suffix")
    text = data.decode(encoding, errors="replace").lstrip("\ufeff").rstrip("\x1a")
    is_sure = encoding in (*_UNICODE, stated) or (stated, encoding) == ("iso8859-1", "cp1252")
    warnings = () if is_sure else (f"its encoding was guessed to be {encoding}; save it as UTF-8 to be sure",)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", ""), warnings


def wrong_kind(data: bytes) -> UnreadableFileError:
    """The refusal of a file that does not start as its suffix promises."""
    kind = next((kind for start, kind in _BINARY.items() if data.startswith(start)), None)
    if not kind and re.search(rb"<(!doctype html|html|table)", data[:1024], re.IGNORECASE):
        kind = "a web page (.html)"
    if kind:
        return UnreadableFileError(f"it is {kind}, not what its name says; give it the right suffix")
    return UnreadableFileError(
        "it is damaged, or not what its name says; save it again or correct its suffix"
    )
