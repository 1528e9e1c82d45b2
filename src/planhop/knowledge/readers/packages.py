"""What the zipped formats share: the checks before one is opened, and its properties."""

import io
import posixpath
import threading
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any

from planhop.core.errors import UnreadableFileError
from planhop.knowledge.readers.decoding import OLD_OFFICE, wrong_kind
from planhop.knowledge.readers.limits import ReadLimits

_FOLDERS = {
    ".docx": "word/",
    ".pptx": "ppt/",
    ".xlsx": "xl/",
    ".epub": "META-INF/container",
    ".ods": "content",
}
_PASSWORD = "it is password-protected; save a copy without the password"
_HARMLESS_BYTES = 50_000_000
_MAX_RATIO = 200  # Real documents pack to between a half and a thirtieth.
_STOCK = {"openpyxl", "python-docx", "2013-12-23", "2013-01-27"}
_FILTERS = threading.Lock()


def open_package(data: bytes, kind: str, limits: ReadLimits) -> zipfile.ZipFile:
    """`zipfile` never unpacks more than an entry declares, so the declared sizes can be trusted."""
    refuse_if_encrypted(data)
    if not data.startswith(b"PK"):
        raise wrong_kind(data)
    package = zipfile.ZipFile(io.BytesIO(data))
    entries = package.infolist()
    limits.check("unpacked_bytes", sum(entry.file_size for entry in entries))
    swollen = sum(entry.file_size for entry in entries if entry.file_size > _MAX_RATIO * entry.compress_size)
    if swollen > _HARMLESS_BYTES:
        raise UnreadableFileError(
            f"it unpacks to over {_MAX_RATIO} times its size, as a zip bomb does; open it and save it again"
        )
    if any(entry.flag_bits & 1 for entry in entries):
        raise UnreadableFileError(_PASSWORD)
    names = package.namelist()
    kinds = [suffix for suffix, start in _FOLDERS.items() if any(name.startswith(start) for name in names)]
    if kind not in kinds:
        actual = f"a {kinds[0]} file" if kinds else "a zip archive"
        raise UnreadableFileError(f"it is {actual}, not what its name says; give it the right suffix")
    if kind == ".ods" and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise UnreadableFileError(_PASSWORD)
    return package


def parse_xml(data: bytes) -> Any:
    from lxml import etree

    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, remove_comments=True))


@lru_cache(maxsize=4096)
def local_name(name: object) -> str:
    """Without its namespace."""
    return str(name).rpartition("}")[2]


def tag_of(element: Any) -> str:
    return local_name(element.tag)


def attribute(element: Any, name: str) -> str:
    """In whichever namespace it is."""
    for key, value in () if element is None else element.items():
        if local_name(key) == name:
            return str(value)
    return ""


def relations(package: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """By their ids, the kind and the path of the parts that a part of an Office file refers to."""
    folder, name = posixpath.split(part)
    try:
        listing = parse_xml(package.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    except KeyError:
        return {}
    return {
        link.get("Id"): (
            link.get("Type", "").rpartition("/")[2],
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
        )
        for link in listing
        if link.get("TargetMode") != "External"
    }


def refuse_if_encrypted(data: bytes) -> None:
    if data.startswith(OLD_OFFICE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise UnreadableFileError(_PASSWORD)


def properties(author: str | None, created: datetime | None) -> dict[str, str]:
    """Without what libraries fill in by themselves: a filter would take it for the truth."""
    day = created.date().isoformat() if created else ""
    return {key: value for key, value in (("author", author), ("date", day)) if value and value not in _STOCK}


@contextmanager
def quietly() -> Iterator[None]:
    """Silence a library's warnings. The filters belong to the process, so threads take turns."""
    with _FILTERS, warnings.catch_warnings(action="ignore"):
        yield
