"""Which of a table's bands holds a figure. It goes by the numbers alone, in any language."""

from collections.abc import Sequence
from decimal import Decimal

from planhop.core.quantities import Quantity, find_quantities

_OPEN = Decimal("Infinity")


def band_holding(asked: Quantity, labels: Sequence[str]) -> int | None:
    """The place of the one such label as "$50 to $100". The first and the last may be open, as "Over $100".

    `None` if these are no rising bands of the same measure, or if the figure is in two of them or in none.
    """
    ends = [find_quantities(label) for label in labels]
    dimensions = {each.dimension for own in ends for each in own if each.unit} or {""}
    if dimensions != {asked.dimension} or not any(len(own) == 2 for own in ends):
        return None
    bands = [[each.size for each in own] for own in ends]
    bands[0] = [-_OPEN] * (len(bands[0]) == 1) + bands[0]
    bands[-1] = bands[-1] + [_OPEN] * (len(bands[-1]) == 1)
    limits = [limit for band in bands for limit in band]
    if any(len(band) != 2 for band in bands) or limits != sorted(limits):
        return None
    holding = [place for place, (low, high) in enumerate(bands) if low <= asked.size <= high]
    return holding[0] if len(holding) == 1 else None
