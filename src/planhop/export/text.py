"""Text that any file can hold."""

import re

from planhop.core.answer import Citation, place_of

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def writable(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(writable(text).split())


def source_name(citation: Citation) -> str:
    return "Calculation" if citation.document in ("calculate", "compare", "python") else place_of(citation)
