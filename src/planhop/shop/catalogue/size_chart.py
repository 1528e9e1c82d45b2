"""Body measurements, shoe sizes and the shop's size chart. Lengths are kept in centimetres."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from planhop.core.errors import UnreadableFileError
from planhop.core.evidence import Evidence
from planhop.shop.catalogue import lexicon
from planhop.shop.catalogue.lexicon import GENDERS, found_in, phrase, size_name
from planhop.shop.catalogue.listings import Listing, kinds_named
from planhop.shop.catalogue.sheet import Row, naming, read_sheet
from planhop.shop.inputs import parse_decimal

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

_RANGE = re.compile(r"(\d+(?:[.,]\d+)?)(?: ?(?:-|–|—|to) ?(\d+(?:[.,]\d+)?))?")
_BLANK = ("", "-", "–", "—", "n/a")
_CLOTHING = ("clothing", "clothes", "apparel")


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
    return f"{system} {whose}".strip(), parse_decimal(number[1]) + 0.5 * bool(number[2])


def in_words(measurements: Mapping[str, float]) -> list[str]:
    return [f"{name} {round(value, 1):g}{' cm' * (name in LENGTHS)}" for name, value in measurements.items()]


@dataclass(frozen=True)
class Size:
    name: str
    ranges: Mapping[str, tuple[float, float]]
    """By measurement: centimetres, or a shoe system's own numbers."""
    source: Evidence
    cells: Mapping[str, str]
    """By column, as the chart has them."""


class SizeChart:
    def __init__(self, sections: Mapping[str, Sequence[Size]]) -> None:
        """Each section's sizes go from small to large."""
        self._sections = sections

    def sizes_for(self, listing: Listing) -> Sequence[Size]:
        """Those of the section that describes the product most exactly, among those that have its sizes."""
        own = {offer.size for offer in listing.offers}
        usable = [name for name, sizes in self._sections.items() if any(size.name in own for size in sizes)]
        best = max(usable, key=lambda name: _exactness(name, listing), default=None)
        return self._sections[best] if best is not None and _exactness(best, listing) >= 0 else ()

    def own_sizes(self, system: str, number: float) -> list[str]:
        """ "UK 6" as the shop names it, or the two that it is between. A plain "US" may be anyone's."""
        sizes = [size for section in self._sections.values() for size in section]
        gaps = [
            (column, max(low - number, number - high, 0), size.name)
            for size in sizes
            for column, (low, high) in size.ranges.items()
            if column.startswith(system) or system.startswith(column)
        ]
        exact = {column for column, gap, _ in gaps if not gap}
        return [*dict.fromkeys(name for column, gap, name in gaps if gap <= 0.5 * (column not in exact))]


def _exactness(section: str, listing: Listing) -> int:
    """Negative where the section is not for this product."""
    if phrase(section) == phrase(listing.title):
        return 100
    total = 0
    for part in filter(phrase, section.split(">")):
        kinds = set(kinds_named(part))
        if lexicon.GENDERS.get(phrase(part)) == listing.gender:
            total += 2
        elif kinds & {*_CLOTHING} and listing.slot != "shoes":
            total += 1
        elif kinds & listing.kinds:
            total += 2 if kinds & {*lexicon.SLOTS} else 3
        else:
            return -1
    return total


def read_chart(path: Path | None) -> SizeChart:
    if path is None:
        return SizeChart({})
    sections: dict[str, list[Size]] = {}
    names: dict[str, str] = {}  # "Shoes" and "SHOES" are one section
    with naming(path):
        sheet = read_sheet(
            path,
            lambda columns: "size" in columns and any(map(_is_measured, columns)),
            "it has no header; start it with a line such as for,size,chest (cm),waist (cm)",
        )
        columns = {column: _measure(column) for column in sheet.columns if _is_measured(column)}
        for row in sheet.rows:
            section = " > ".join(" ".join(phrase(part)) for part in row.get("for").split(">"))
            sections.setdefault(names.setdefault(section, row.get("for")), []).append(
                _size(row, columns, path)
            )
        if not sections:
            raise UnreadableFileError("it has no sizes; add a row for each")
    return SizeChart(
        {
            name: sorted(sizes, key=lambda size: lexicon.size_order(size.name))
            for name, sizes in sections.items()
        }
    )


def _system(column: str) -> str:
    return next((name for name in SHOE_SYSTEMS if phrase(name) == phrase(column)), "")


def _is_measured(column: str) -> bool:
    return bool(_system(column) or part_named(column.replace("_", " ")))


def _measure(column: str) -> tuple[str, float]:
    """What the column measures, and its unit in centimetres."""
    if system := _system(column):
        return system, 1
    words = phrase(column)
    if not {"cm", "in", "inch"} & {*words}:
        raise UnreadableFileError(
            f"the column {column!r} has no unit; name it {column + ' (cm)'!r} or with (in)"
        )
    return part_named(column.replace("_", " ")), 1 if "cm" in words else INCH


def _size(row: Row, columns: Mapping[str, tuple[str, float]], path: Path) -> Size:
    ranges, cells = {}, {}
    for column, (name, unit) in columns.items():
        if (cell := row.get(column)).lower() not in _BLANK:
            if not (match := _RANGE.fullmatch(cell)):
                raise UnreadableFileError(
                    f"row {row.number} has {cell[:20]!r} for {column}; write 92 or 92-100"
                )
            low, high = sorted(parse_decimal(end) * unit for end in (match[1], match[2] or match[1]))
            ranges[name] = low, high
            cells[column if name in LENGTHS else name] = cell
    if not (row.get("size") and ranges):
        raise UnreadableFileError(
            f"row {row.number} needs a size and a measurement; fill them in or delete it"
        )
    text = f"{row.get('for')} size {row.get('size')}: {', '.join(map(' '.join, cells.items()))}".strip()
    cited = Evidence(
        kind="row", document=path.name, location=f"row {row.number}", title="Size chart", text=text
    )
    return Size(size_name(row.get("size")), ranges, cited, cells)
