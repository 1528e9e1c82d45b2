"""The size that measurements come to on a chart, and the size that past orders speak for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from planhop.shop.catalogue.inventory import Inventory
from planhop.shop.catalogue.lexicon import size_name
from planhop.shop.catalogue.listings import Listing
from planhop.shop.catalogue.measurements import LENGTHS, SHOE_SYSTEMS
from planhop.shop.catalogue.size_chart import Size
from planhop.shop.commerce import Order

_DECIDING = {
    "tops": ("chest",),
    "outerwear": ("chest",),
    "bottoms": ("waist", "hips"),
    "shoes": ("foot", *SHOE_SYSTEMS),
}
_WHOLE_BODY = ("chest", "waist", "hips")
_ARRIVED = ("delivered", "return_requested", "exchange_requested", "returned")
_LEEWAY = 0.02
"""The share by which a length may pass the ends of a chart."""


def deciding_measures(listing: Listing, sizes: Sequence[Size]) -> list[str]:
    charted = [*dict.fromkeys(name for size in sizes for name in size.ranges)]
    return [name for name in _DECIDING.get(listing.slot, _WHOLE_BODY) if name in charted] or charted


def sizes_by_chart(measurements: Mapping[str, float], sizes: Sequence[Size]) -> list[Size]:
    """One size; the smallest and the largest where the measurements fall between; none if off the chart."""
    places: list[int] = []
    for name, value in measurements.items():
        ranges = {n: size.ranges[name] for n, size in enumerate(sizes) if name in size.ranges}
        below = [n for n, (_, high) in ranges.items() if high < value]
        above = [n for n, (low, _) in ranges.items() if low > value]
        if within := [n for n in ranges if n not in below and n not in above]:
            places += within
        elif below and above:
            places += [below[-1], above[0]]
        else:
            end = below[-1] if below else above[0]
            if name not in LENGTHS or min(abs(value - edge) for edge in ranges[end]) > _LEEWAY * value:
                return []
            places.append(end)
    return [sizes[place] for place in sorted({min(places), max(places)})]


@dataclass(frozen=True)
class History:
    """The sizes of like products that a customer has received."""

    kept: Counter[str]
    sent_back: Counter[str]

    def score(self, size: str) -> int:
        return self.kept[size] - self.sent_back[size]

    @property
    def best(self) -> str:
        """The latest of those that were kept most; none if as many went back."""
        return max((size for size in self.kept if self.score(size) > 0), key=self.score, default="")


def history_for(listing: Listing, orders: Sequence[Order], inventory: Inventory) -> History:
    """`orders` come newest first. Trousers say nothing of a coat's size, but a shirt does."""
    history = History(Counter(), Counter())
    for line in (line for order in orders if order.status in _ARRIVED for line in order.lines):
        bought = inventory.by_product.get(line.product_id)
        if (
            bought
            and _fit_of(bought) == _fit_of(listing)
            and (size := size_name(line.options.get("size", "")))
        ):
            swapped = size_name(line.exchanged_for.options.get("size", "")) if line.exchanged_for else ""
            if swapped:
                history.kept[swapped] += 1
            if swapped != size:  # an exchange for another colour says nothing against the size
                (history.sent_back if line.sent_back else history.kept)[size] += 1
    return history


def _fit_of(listing: Listing) -> tuple[object, ...]:
    return listing.size_system, _DECIDING.get(listing.slot)
