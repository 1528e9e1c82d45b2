"""Text that any file can hold."""

import re

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def writable(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def one_line(text: str) -> str:
    return " ".join(writable(text).split())
