"""sizing: a size from measurements, the size chart and past orders, and whether it is in stock."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from planhop.core.blocks import TableBlock
from planhop.core.evidence import Evidence
from planhop.core.plan import Plan
from planhop.core.statements import Statement
from planhop.core.tool import Arguments, Outcome, ToolContext
from planhop.roles.draft import as_sentence, counted
from planhop.roles.team.agent import Call, Task
from planhop.shop.catalogue.actions import FIND_SIZE, SIZE_CHART
from planhop.shop.catalogue.allergies import allergy_warnings
from planhop.shop.catalogue.catalogue import Catalogue
from planhop.shop.catalogue.filters import Having, fitting
from planhop.shop.catalogue.inventory import Inventory
from planhop.shop.catalogue.lexicon import LETTER_SIZES, size_name
from planhop.shop.catalogue.listings import COLOUR, SIZE, Listing, by_listing
from planhop.shop.catalogue.presentation import availability, said, sentences_of, source
from planhop.shop.catalogue.size_chart import (
    LENGTHS,
    SHOE_SYSTEMS,
    Size,
    SizeChart,
    centimetres,
    in_words,
    shoe_size,
)
from planhop.shop.catalogue.tools import (
    SIZING,
    ProductRequest,
    last_call,
    last_shown,
    plan_of,
    product_tool,
    tidied,
)
from planhop.shop.commerce import Order
from planhop.shop.inputs import UnreadReplyError, number, parse_decimal, text
from planhop.shop.wording import listed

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

PastOrders = Callable[[ToolContext], Awaitable[Sequence[Order]]]
"""Those of the conversation's customer, newest first."""

_EARLIER = "earlier"
_MOST_PRODUCTS = 200
_FIT_TOLD = re.compile(
    r"(?i)\b(?:runs? (?:small|large|big|narrow|wide)|true to size|size (?:up|down)|\w+ fit)\b"
)
"""In a product's description."""
_LENGTH = re.compile(r'(\d{1,3}(?:[.,]\d\d?)?) ?(cm|in|")?')
_SHOE = re.compile(r"(?:eu|uk|us) ?[\d.,]+")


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


class Sizing:
    actions = (FIND_SIZE, SIZE_CHART)

    def __init__(self, catalogue: Catalogue, chart: SizeChart, past_orders: PastOrders) -> None:
        self._catalogue, self._chart, self._past_orders = catalogue, chart, past_orders
        measures = {**FIND_SIZE.parameters, _EARLIER: {"type": "object"}}
        self.tools = [
            product_tool(SIZING, FIND_SIZE.name, FIND_SIZE.description, measures, self._size, catalogue),
            product_tool(
                SIZING, SIZE_CHART.name, SIZE_CHART.description, SIZE_CHART.parameters, self._table, catalogue
            ),
        ]

    async def steps(self, calls: Sequence[Call], task: Task) -> Plan:
        last, shown = last_call(task, FIND_SIZE.name) or {}, last_shown(task, self._catalogue)
        known = _earlier(last) | _stated(last)
        more: dict[str, Arguments] = {FIND_SIZE.name: {_EARLIER: {**known}}} if known else {}
        return plan_of(Call(c.name, tidied(c.arguments) | more.get(c.name, {}) | shown) for c in calls)

    async def _table(self, arguments: Arguments, request: ProductRequest) -> Outcome:
        name = text(arguments, "product")
        named = [each.listing for each in request.named(name, _MOST_PRODUCTS)]
        charts = map(
            self._chart.sizes_for, named if named and name else [*named, *request.inventory.listings]
        )
        if sizes := next(filter(None, charts), None):
            return _as_table(sizes)
        return said(Statement("I have no size chart for that."), found=False)

    async def _size(self, arguments: Arguments, request: ProductRequest) -> Outcome:
        name, stated = text(arguments, "product"), _stated(arguments)
        listings = [each.listing for each in request.named(name, _MOST_PRODUCTS)]
        if name and not listings:
            return said(Statement(f"I can't find “{name}” in this shop."), found=False)
        if not (listings := listings or _measured_for(stated, request)):
            title = request.product("Which product, or what kind of thing, is the size for?")
            return request.again(FIND_SIZE.name, {**arguments, "product": title})
        if not (listings := [each for each in listings if each.size_system]):
            return said(Statement("That does not come in sizes to wear, so there is nothing to measure."))
        listing, sizes = listings[0], self._chart.sizes_for(listings[0])
        listings = [each for each in listings if each.slot == listing.slot]
        history = history_for(listing, await self._past_orders(request.context), request.inventory)
        if not (verdict := _size_for(listing, sizes, history, arguments, request)):
            return _ask_for_measurement(deciding_measures(listing, sizes), sizes, arguments, request)
        size, told = verdict
        if len(listings) == 1:
            notes = [*filter(_FIT_TOLD.search, sentences_of(listing))][:1]
            told += [Statement(as_sentence(each), (source(listing, each),), "paragraph") for each in notes]
            told += allergy_warnings(listings, request.allergies)
        if not size:
            return said(*told, found=False)
        terms = [] if request.inventory.titled(name) else request.inventory.terms_in(name)[0]
        colours = [Having(COLOUR, (each.value,)) for each in terms if each.facet == COLOUR]
        return said(*told, _stock(listings, [Having(SIZE, (size,)), *colours[:1]]), subject=f"size {size}")


def _as_table(sizes: Sequence[Size]) -> Outcome:
    columns = [*dict.fromkeys(column for size in sizes for column in size.cells)]
    table = TableBlock(
        columns=("Size", *(column[0].upper() + column[1:] for column in columns)),
        rows=tuple((size.name, *(size.cells.get(column, "") for column in columns)) for size in sizes),
    )
    whole = sizes[0].source.model_copy(
        update={"location": "", "text": "\n".join(size.source.text for size in sizes)}
    )
    return said(Statement("Here is the size chart.", (whole,))).model_copy(update={"blocks": (table,)})


def _stated(arguments: Arguments) -> dict[str, float]:
    """By the names in `LENGTHS` and `SHOE_SYSTEMS`."""
    unit = text(arguments, "unit")
    stated = {name: cm for name in LENGTHS if (cm := centimetres(name, number(arguments, name), unit))}
    shoe = shoe_size(text(arguments, "shoe_size") or text(arguments, "usual_size"))
    return stated | ({shoe[0]: shoe[1]} if shoe and shoe[0] else {})


def _earlier(arguments: Arguments) -> dict[str, float]:
    known = arguments.get(_EARLIER)
    return {name: number(known, name) for name in known} if isinstance(known, dict) else {}


def _measured_for(stated: Mapping[str, float], request: ProductRequest) -> list[Listing]:
    slots = {"chest": "tops", "waist": "bottoms", "hips": "bottoms"}
    slots |= dict.fromkeys(("foot", *SHOE_SYSTEMS), "shoes")
    slot = next((slots[name] for name in stated if name in slots), None)
    return [each for each in request.inventory.listings if each.size_system and each.slot == slot]


def _size_for(
    listing: Listing, sizes: Sequence[Size], history: History, arguments: Arguments, request: ProductRequest
) -> tuple[str, list[Statement]] | None:
    """Measurements count most, then a usual size, then past orders. `None` if more must be asked."""
    deciding, stated = deciding_measures(listing, sizes), _stated(arguments)
    own = LETTER_SIZES if listing.size_system == "letters" else [offer.size for offer in listing.offers]
    labels = [text(arguments, "usual_size"), text(arguments, "shoe_size") * (listing.slot == "shoes")]
    usual = next((size for size in map(size_name, labels) if size and size in own), "")
    measured = _deciding(stated, deciding, listing, request)
    if not usual:
        is_new_shoe = listing.slot == "shoes" and measured  # it replaces one in another system
        measured = (
            {} if is_new_shoe else _deciding(_earlier(arguments), deciding, listing, request)
        ) | measured
    if measured:
        return _by_chart(measured, sizes, history)
    if usual:
        return usual, [Statement(f"Going by your usual size, take {usual}."), *_from_orders(history, [usual])]
    if history.best:
        told = _from_orders(history, [history.best, *history.sent_back])
        return history.best, [Statement(f"Going by your past orders, take size {history.best}."), *told]
    if not sizes:
        return "", [Statement(f"I have no size chart for the {listing.title}, so I can't tell your size.")]
    if "height" in stated and "height" in sizes[0].ranges:
        return _by_chart({"height": stated["height"]}, sizes, history)
    return None


def _ask_for_measurement(
    deciding: Sequence[str], sizes: Sequence[Size], arguments: Arguments, request: ProductRequest
) -> Outcome:
    """A reply that is a bare size or length needs no model."""
    usual = f"the size from {sizes[0].name} to {sizes[-1].name} that you usually wear"
    question = f"What is your {listed(deciding, 'or')} measurement in cm or inches, or {usual}?"
    if "foot" in deciding or deciding[0] in SHOE_SYSTEMS:
        question = "What is your shoe size (EU, UK or US), or the length of your foot?"
    if any(each.document == "user" and each.title == question for each in request.context.given):
        return said(Statement(f"Without your {deciding[0]} measurement I can't tell your size."), found=False)
    reply = request.context.ask(question).strip().lower()
    if size_name(reply) in (each.name for each in sizes):
        return request.again(FIND_SIZE.name, {**arguments, "usual_size": size_name(reply)})
    if _SHOE.fullmatch(reply):
        return request.again(FIND_SIZE.name, {**arguments, "shoe_size": reply})
    if not (length := _LENGTH.fullmatch(reply)) or deciding[0] not in LENGTHS:
        raise UnreadReplyError(question, reply)
    unit = "in" if length[2] in ("in", '"') else "cm"
    given: Arguments = {deciding[0]: parse_decimal(length[1]), "unit": unit}
    return request.again(FIND_SIZE.name, {**arguments, **given})


def _deciding(
    known: Mapping[str, float], deciding: Sequence[str], listing: Listing, request: ProductRequest
) -> dict[str, float]:
    known = dict(known)
    if "US" in known and "US women" in deciding and not known.keys() & deciding:
        whose = listing.gender or request.choice("Is that a US women's or men's size?", ["Women's", "Men's"])
        known["US women" if whose in ("women", "Women's") else "US men"] = known["US"]
    if "US" in deciding and (either := known.get("US women") or known.get("US men")):
        known.setdefault("US", either)
    return {name: known[name] for name in deciding if name in known}


def _by_chart(
    measured: Mapping[str, float], sizes: Sequence[Size], history: History
) -> tuple[str, list[Statement]]:
    terms = listed(re.sub(r"^([a-z]+) ", r"your \1 of ", each) for each in in_words(measured))
    fits = sizes_by_chart(measured, sizes)
    if not fits:
        span = f"{sizes[0].name} to {sizes[-1].name}"
        sorry = f"I'm sorry, {terms} is outside our size chart, which runs from {span}."
        return "", [Statement(sorry, (sizes[0].source, sizes[-1].source))]
    names, sources = [size.name for size in fits], tuple(size.source for size in fits)
    size = max(reversed(names), key=history.score)
    if len(fits) == 1:
        told = [Statement(f"For {terms}, take size {size}.", sources)]
    else:
        why = (
            "going by your past orders"
            if len({*map(history.score, names)}) > 1
            else "as the larger leaves room"
        )
        told = [
            Statement(f"With {terms}, you are between sizes {listed(names)}.", sources),
            Statement(f"I would take {size}, {why}."),
        ]
    if [*measured] == ["height"]:
        told.append(Statement("Height alone is only a rough guide."))
    doubt = [history.best] if history.best and history.score(size) <= 0 else []
    return size, [*told, *_from_orders(history, [*names, *doubt])]


def _from_orders(history: History, sizes: Sequence[str]) -> list[Statement]:
    facts = [
        f"{verb} {counted(counts[size], 'similar item')} in size {size}"
        for size in dict.fromkeys(sizes)
        for verb, counts in (("kept", history.kept), ("sent back", history.sent_back))
        if counts[size]
    ]
    told = f"You {listed(facts)}."
    return [Statement(told, (Evidence(kind="tool", document="past orders", text=told),))] if facts else []


def _stock(listings: Sequence[Listing], filters: Sequence[Having]) -> Statement:
    if len(listings) == 1:
        return availability(listings[0], filters)
    have = [
        each.title for each in by_listing(fitting((o for each in listings for o in each.offers), filters))
    ]
    names = listed([*have[:3], f"{len(have) - 3} more"] if len(have) > 4 else have)
    terms = ", ".join(map(str, filters))
    return Statement(
        f"In stock in {terms}: {names}." if have else f"None of them is in stock in {terms}.", (), "paragraph"
    )
