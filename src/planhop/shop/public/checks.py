"""Private data that a public reply may not hold, whoever wrote it. A model's words pass `vetting` too."""

import re
from collections.abc import Sequence

from planhop.guards.personal_data import FINDERS

_STREETS = "street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|court|terrace|way"
_PRIVATE = {
    "an order or tracking number": re.compile(
        r"#\s?\d{3}|\b(?i:order|tracking|invoice|reference|ref|parcel)\b(?i:\W+(?:number|no|id|is)\b){0,2}"
        r"[\s:#.]{1,4}[A-Za-z-]{0,6}\d{3}|\b(?=(?:[A-Za-z-]{0,4}\d){7})[\w-]+"
    ),
    "an address": re.compile(
        rf"\b\d{{1,5}}[a-z]?(?: [A-Z]\w+){{1,3}} (?i:{_STREETS})\b|\b[A-Z]{{1,2}}\d[A-Z\d]? \d[A-Z]{{2}}\b"
    ),
}
_KINDS = {"email": "an e-mail address", "phone": "a phone number"}


def private_data_in(text: str, own: Sequence[str] = ()) -> str | None:
    """Names the first kind found. `own` are the shop's own words, such as how to reach it."""
    for each in filter(None, own):
        text = re.sub(rf"(?<![\w.+-]){re.escape(each)}(?!\w|\.\w)", " ", text)
    for kind, finder in FINDERS.items():
        if any(finder(text)):
            return _KINDS.get(kind, "a private number")
    return next((kind for kind, pattern in _PRIVATE.items() if pattern.search(text)), None)


def contacts_in(text: str) -> list[str]:
    return [text[slice(*span)] for kind in ("email", "phone") for span in FINDERS[kind](text)]
