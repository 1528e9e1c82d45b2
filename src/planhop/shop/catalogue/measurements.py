"""Body measurements and shoe sizes. Lengths are kept in centimetres."""

import re
from collections.abc import Mapping

from planhop.shop.catalogue.lexicon import GENDERS, found_in

INCH = 2.54
LENGTHS = {
    "chest": (55, 180),
    "waist": (50, 180),
    "hips": (60, 190),
    "inseam": (50, 110),
    "height": (90, 230),
    "foot": (15, 36),
}
"""What a person can measure, in centimetres. A bare number is in whichever unit makes it possible."""
SHOE_SYSTEMS = ("EU", "UK", "US", "US women", "US men")

_SAME = {"bust": "chest", "hip": "hips", "inside leg": "inseam", "feet": "foot"}
_PART = re.compile(r"\b(?:chest|bust|waist|hips?|inseam|inside leg|height|foot|feet)\b")
_NUMBER = re.compile(r"(?<!\d)(\d{1,2}(?:[.,]\d)?)(?!\d)( ?(?:½|1/2))?")
_SYSTEM = re.compile(r"(?i)(?<![a-z])(eu|uk|us)r?(?![a-z])")


def part_named(column: str) -> str:
    match = _PART.search(column)
    return _SAME.get(match[0], match[0]) if match else ""


def centimetres(part: str, number: float, unit: str = "") -> float | None:
    """In `unit` if a person can measure that, and otherwise in whichever one makes it possible."""
    least, most = LENGTHS[part]
    scales = (INCH, 1, 100) if unit == "in" else (1, INCH, 100)
    return next((number * scale for scale in scales if least <= number * scale <= most), None)


def shoe_size(label: str) -> tuple[str, float] | None:
    """The system and number of "US women 9". The system is empty where the label has none."""
    if not (number := _NUMBER.search(label)):
        return None
    system = found[1].upper() if (found := _SYSTEM.search(label)) else ""
    whose = next(found_in(label, GENDERS), "") if system == "US" else ""
    return f"{system} {whose}".strip(), float(number[1].replace(",", ".")) + 0.5 * bool(number[2])


def in_words(measurements: Mapping[str, float]) -> list[str]:
    return [f"{name} {round(value, 1):g}{' cm' * (name in LENGTHS)}" for name, value in measurements.items()]
