"""Finds the rows that add up other rows, which a query would count twice."""

import math
import re
from collections.abc import Sequence

from planhop.knowledge.document import Row
from planhop.knowledge.readers.marks import UNREAD, listed
from planhop.knowledge.readers.notation import magnitude

_LABEL = re.compile(r"(grand |sub-? ?)?totals?\b|.{0,80} (sub)?total:?$|sum\b|summe|gesamt|合計|合计", re.I)
_BARE_LABEL = re.compile(r"(grand |sub-? ?)?totals?:?", re.IGNORECASE)

OF_THE_FILE = " of this file "
"""In a note, for the file's name, which a reader does not know."""


class _Sums:
    """Of some rows: each column's sum, how many figures are in it, and whether it is always filled."""

    def __init__(self, width: int) -> None:
        self.sums, self.counts = [0.0] * width, [0] * width
        self.gaps: set[int] = set()

    def add(self, figures: dict[int, float], gaps: set[int]) -> None:
        for at, figure in figures.items():
            self.sums[at] += figure
            self.counts[at] += 1
        self.gaps |= gaps

    def matched(self, figures: dict[int, float], least: int, tolerance: float = 1e-9) -> int:
        return sum(
            self.counts[at] >= least and math.isclose(figure, self.sums[at], rel_tol=tolerance)
            for at, figure in figures.items()
        )


def find_totals(rows: Sequence[Row]) -> tuple[set[int], list[str]]:
    """The numbers of the rows that are totals, and notes on those that are or may be."""
    width = len(rows[0].cells)
    group, whole = _Sums(width), _Sums(width)
    totals: set[int] = set()
    notes = []
    known = {cell: magnitude(cell) for cell in {cell for row in rows for cell in row.cells}}
    for row in rows:
        figures = {at: figure for at, cell in enumerate(row.cells) if (figure := known[cell])}
        gaps = {at for at, cell in enumerate(row.cells) if not cell} if "" in row.cells else set()
        label = next(filter(None, row.cells), "")
        is_last, is_labelled = row is rows[-1], bool(_LABEL.match(label))
        if row is not rows[0] and (gaps or is_labelled or is_last):
            if any(_adds_up(figures, gaps, sums, is_labelled, is_last) for sums in (group, whole)) or (
                _BARE_LABEL.fullmatch(label) and _stands_apart(row, figures, gaps, whole)
            ):
                totals.add(row.number)
                group = _Sums(width)
                continue
            if is_last and is_labelled:
                notes.append(f"Row {row.number} ({label[:40]}) is not the sum of the others, and is counted.")
            elif is_last and whole.matched(figures, 3):
                notes.append(f"Row {row.number} ({label[:40]}) equals the sum of the others, and is counted.")
        group.add(figures, gaps)
        whole.add(figures, gaps)
    if totals:
        are = "are totals, and were" if len(totals) > 1 else "is a total, and was"
        notes.append(f"{listed('Row', sorted(totals))}{OF_THE_FILE}{are} not counted.")
    return totals, notes


def _adds_up(
    figures: dict[int, float], gaps: set[int], sums: _Sums, is_labelled: bool, is_last: bool
) -> bool:
    """A figure may equal a sum by chance, so it takes a second sign: a label, a gap or another sum."""
    if is_labelled:
        return sums.matched(figures, 1, 0.005) > 0
    has_gap = any(not sums.counts[at] for at in gaps - sums.gaps)
    if is_last:
        return sums.matched(figures, 2) > (0 if has_gap else 1) and (has_gap or sums.matched(figures, 3) > 1)
    return has_gap and 0 < len(figures) == sums.matched(figures, 2)


def _stands_apart(row: Row, figures: dict[int, float], gaps: set[int], sums: _Sums) -> bool:
    """A total that is stale or not calculated still lacks what every other row has."""
    is_pending = not figures and any(map(UNREAD.match, row.cells))
    return is_pending or bool(gaps - sums.gaps)
