"""Finds the columns that a heading stands for, also those that its text doesn't reach."""

import math
import re
from itertools import pairwise

from planhop.knowledge.readers.notation import is_number
from planhop.knowledge.readers.pdf.lines import TIGHT, Fragment, Line, Rule, channels
from planhop.knowledge.readers.tables import merged, own_cells

_PERIOD = re.compile(r"\b(ended|ending|as of|as at|fiscal|years?|december|june|march|september)\b", re.I)

Span = list[float]
Underlines = list[tuple[float, float]]


def spread_headings(
    lines: list[Line], header: list[list[str]], columns: list[Span], rules: list[Rule]
) -> None:
    """Fills the header's rows from the bottom up. `lines` are theirs, and the one after them."""
    lower: list[tuple[Fragment, range]] = []
    top, foot = lines[0][0].y, lines[-1][0].y + 1.5 * lines[-1][0].size
    rules = list({rule for rule in rules if top < rule.top < foot})  # Many are drawn twice.
    for at in reversed(range(len(header))):
        line, below, y = lines[at], lines[at + 1], lines[at][0].y
        cells = [cell for cell in line if cell.left > columns[0][1]]
        near = [rule for rule in rules if y < rule.top and rule.bottom < y + 1.5 * line[0].size]
        repeated = _over_repeats(cells, header[at + 1 :], columns)
        groups = []
        for n, cell in enumerate(cells):
            under = [c for c in below if c.left < cell.right and cell.left < c.right]
            bottom = under[0].y if under else math.inf
            spans = channels([(rule.left - 0.3, rule.right + 0.3) for rule in near if rule.bottom < bottom])
            is_ruled = any(left < cell.right and cell.left < right for left, right in spans)
            wraps = bool(under) and _wraps(cell, under[0])
            inherited = next((own for rest, own in lower if wraps and rest is under[0]), None)
            guesses = [_underlined(cell, line, spans, columns), inherited]
            if is_ruled or inherited or not wraps:
                guesses.append(repeated.get(n))
            over = sum(cell.left < right and left < cell.right for left, right in columns)
            if at + 1 < len(header) and (over != 1 or _PERIOD.search(cell.text)):
                guesses.append(
                    _centred(cell, cells, [own for _, own in lower], columns, spans if is_ruled else [])
                )
            for own in filter(None, guesses):  # The surest first, but none that covers another heading.
                if {*own_cells(header[at][own.start : own.stop])} <= {cell.text}:
                    header[at][own.start : own.stop] = merged(cell.text, len(own))
                    groups.append((cell, own))
                    break
        lower = groups


def _wraps(cell: Fragment, rest: Fragment) -> bool:
    is_aligned = abs(rest.middle - cell.middle) < 1.5 or abs(rest.right - cell.right) < 1.5
    return is_aligned and rest.y - cell.y < TIGHT * cell.size and not is_number(rest.text)


def _underlined(cell: Fragment, line: Line, spans: Underlines, columns: list[Span]) -> range | None:
    """The columns under a rule that this heading has to itself."""
    over = [[other for other in line if left < other.middle < right] for left, right in spans]
    if [cell] not in over:
        return None
    at = over.index([cell])
    own = [n for n, column in enumerate(columns) if spans[at][0] < sum(column) / 2 < spans[at][1]]
    # Where each column has its rule whether or not a heading stands over it, they tell nothing.
    is_one_of_many = len(own) == 1 and any(
        not over[n] and spans[n][0] > columns[0][1] for n in (at - 1, at + 1) if 0 <= n < len(spans)
    )
    return range(own[0], own[-1] + 1) if own and own[0] and not is_one_of_many else None


def _over_repeats(cells: Line, lower: list[list[str]], columns: list[Span]) -> dict[int, range]:
    """Where the headings below repeat, one heading over each repeat tells them apart. By the cell's index."""
    if len(cells) < 2:
        return {}
    names = [[cell.partition("^")[0] for cell in column] for column in zip(*lower, strict=True)]
    for start in range(1, 4):
        for width in range(2, (len(names) - start) // 2 + 1):
            first = names[start : start + width]
            if first[0] == first[1] or first != names[start + width : start + 2 * width]:
                continue
            found = {
                n: range(at, at + width)
                for at in range(start, len(names), width)
                for n, cell in enumerate(cells)
                if names[at : at + width] == first
                and columns[at - 1][1] < cell.left
                and all(cell.right < left for left, _ in columns[at + width :])
            }
            is_one_each = len({cells[n].text for n in found}) == len(set(found.values())) == len(found) > 1
            return found if is_one_each else {}
    return {}


def _centred(
    cell: Fragment, cells: Line, lower: list[range], columns: list[Span], spans: Underlines
) -> range | None:
    """The most columns that it is centred over, of those nearest to it. No group below is cut."""
    inner = {at for group in lower for at in group[1:]} if len(lower) > 1 else set()
    cuts = [at for at in range(1, len(columns) + 1) if at not in inner]
    own = [
        (start, stop)
        for start, stop in pairwise(cuts)
        if min(cells, key=lambda other: abs(2 * other.middle - columns[start][0] - columns[stop - 1][1]))
        is cell
        and (not spans or any(left < sum(columns[start]) / 2 < right for left, right in spans))
    ]
    while len(own) > 1:
        lean = columns[own[0][0]][0] + columns[own[-1][1] - 1][1] - 2 * cell.middle
        pitch = columns[own[1][1] - 1][1] - columns[own[0][1] - 1][1]
        if abs(lean) < (0.8 if len(own) > 2 else 0.6) * pitch:
            break
        own.pop(-1 if lean > 0 else 0)
    return range(own[0][0], own[-1][1]) if own else None
