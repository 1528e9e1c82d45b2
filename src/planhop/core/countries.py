"""The names of countries, so that "Dutch", "Holland" and "the Netherlands" are known to be one."""

import re
from functools import cache
from importlib.resources import files

from planhop.core.text import words

PART_OF = dict.fromkeys(("England", "Scotland", "Wales", "Northern Ireland"), "United Kingdom")

# A country's name inside that of another place: "New Mexico", "Latin America", "British Columbia".
_ELSEWHERE = re.compile(
    r"\b(?:new (?:south wales|mexico|england)|(?:north|south|latin|central) american?|british columbia)\b"
)


@cache
def _names() -> dict[tuple[str, ...], str]:
    lines = files("planhop.core").joinpath("countries.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split(", ") for line in lines if not line.startswith("#")]
    return {tuple(words(name)): row[0] for row in rows for name in row}


def split_countries(text: str) -> tuple[list[str], list[str]]:
    """The countries that `text` names, and its other words."""
    undotted = re.sub(r"\b(?:[A-Z]\.){1,4}[A-Z]\b", lambda initials: initials[0].replace(".", ""), text)
    folded = " ".join(words(re.sub(r"\bus\b", "us_", undotted)))  # the pronoun
    left = _ELSEWHERE.sub(lambda place: place[0].replace(" ", "_"), folded).split()
    countries, others, start = [], [], 0
    while start < len(left):
        length = next((n for n in range(5, 0, -1) if tuple(left[start : start + n]) in _names()), 0)
        if length:
            countries.append(_names()[tuple(left[start : start + length])])
        else:
            others += words(left[start].replace("_", " "))
        start += length or 1
    return countries, others
