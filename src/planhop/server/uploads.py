"""What uploaded files are called."""

import re
import unicodedata

from planhop.core.errors import InputError

_LONGEST_PART = 200
_DEEPEST = 10
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')


def plain_name(given: str) -> str:
    """A relative path that stays inside whatever folder it is put in, on any system."""
    parts = [
        _UNSAFE.sub("_", part).strip() for part in re.split(r"[/\\]", unicodedata.normalize("NFC", given))
    ]
    if any(not part.strip(". ") for part in parts):
        raise InputError(f"{given!r} is not a plain file name; send one such as reports/2024.pdf")
    if len(parts) > _DEEPEST or any(len(part.encode()) > _LONGEST_PART for part in parts):
        raise InputError(f"the name {given[:40]!r}... is too long; shorten it")
    return "/".join(parts)


def upload_name(given: str, collection: str) -> str:
    """A document is cited and opened by its name alone, so each collection's uploads have their own."""
    folder = "uploads" if collection == "default" else f"uploads ({collection})"
    return f"{folder}/{plain_name(given)}"
