"""sizing: a size from measurements, the size chart and past orders, and whether it is in stock."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence

from planhop.core.blocks import TableBlock
from planhop.core.evidence import Evidence
from planhop.core.statements import Statement
from planhop.core.tool import Outcome
from planhop.roles.draft import counted
from planhop.shop.catalogue.details import availability, quoted, sentences_of, untold
from planhop.shop.catalogue.filters import Having, fitting, wanted
from planhop.shop.catalogue.fit import History, deciding_measures, history_for, sizes_by_chart
from planhop.shop.catalogue.lexicon import LETTER_SIZES
from planhop.shop.catalogue.listings import COLOUR, SIZE, Listing, by_listing
from planhop.shop.catalogue.measurements import SHOE_SYSTEMS, in_words, measurements_in
from planhop.shop.catalogue.mentions import mentions_in, referred_to
from planhop.shop.catalogue.showing import listed, said, source
from planhop.shop.catalogue.size_chart import Size, SizeChart
from planhop.shop.catalogue.subjects import chosen
from planhop.shop.catalogue.traits import Reading
from planhop.shop.catalogue.visit import Visit, trail_source
from planhop.shop.commerce import Order

PastOrders = Callable[[Visit], Awaitable[Sequence[Order]]]

MEASUREMENTS = "measurements"

_FIT_TOLD = re.compile(
    r"(?i)\b(?:runs? (?:small|large|big|narrow|wide)|true to size|size (?:up|down)|\w+ fit)\b"
)
_ABOUT_THE_CUT = re.compile(r"(?i)\b(?:runs? (?:small|large|big|narrow|wide)|true to size)\b")
_CHART = re.compile(r"(?i)\b(?:size|sizing) (?:chart|guide|table)\b")
_USUAL = re.compile(r"(?i)\b(?:usually|normally|typically|always|i wear|i take|i(?:'m| am) an?|my size is)\b")


class Sizing:
    def __init__(self, chart: SizeChart, past_orders: PastOrders) -> None:
        self._chart, self._past_orders = chart, past_orders

    async def __call__(self, visit: Visit) -> Outcome:
        stated = measurements_in(visit.request)
        listings, colour = _asked_about(visit, stated)
        if not listings:
            return said(Statement("I can't find that product in this shop."), found=False)
        if not (listings := [each for each in listings if each.size_system]):
            return said(Statement("That does not come in sizes to wear, so there is nothing to measure."))
        listing, sizes = listings[0], self._chart.sizes_for(listings[0])
        notes = (
            quoted(listing, [*filter(_FIT_TOLD.search, sentences_of(listing))][:1])
            if len(listings) == 1
            else []
        )
        if sizes and not stated and _CHART.search(visit.request):
            return _as_table(sizes)
        if len(listings) == 1 and not stated and _ABOUT_THE_CUT.search(visit.request):
            offer = Statement("Tell me your measurements, and I will find your size.", (source(listing),))
            return said(*(notes or [untold(listing, "how the fit runs"), offer]), subject=listing.title)
        history = history_for(listing, await self._past_orders(visit), visit.shelf)
        size, told = _size_for(listing, sizes, history, visit)
        if not size:
            return said(*told, *notes, found=False)
        stock = _stock(listings, [Having(SIZE, (size,)), *([Having(COLOUR, (colour,))] if colour else [])])
        return said(*told, *notes, stock, subject=f"size {size}")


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


def _asked_about(visit: Visit, stated: Mapping[str, float]) -> tuple[Sequence[Listing], str]:
    """The products, which share a size chart, and the colour if one was named."""
    mentions = [*mentions_in(visit.request, visit.shelf)]
    mention = next((each for each in mentions if each.by_name), mentions[-1] if mentions else None)
    pointed = referred_to(visit.request, visit.shown)
    if mention and (mention.by_name or not pointed):
        seen = [o.listing for offers in visit.shown[:1] for o in offers if o.listing in mention.listings]
        return seen if len(seen) == 1 else mention.listings, mention.colour
    if offers := pointed or (visit.shown[0] if visit.shown else []):
        return [each.listing for each in offers if each.listing.slot == offers[0].listing.slot], ""
    feet = "shoe" in visit.request.lower() or any(name == "foot" or name in SHOE_SYSTEMS for name in stated)
    slot = (
        "shoes"
        if feet
        else "tops"
        if "chest" in stated
        else "bottoms"
        if {"waist", "hips"} & {*stated}
        else ""
    )
    if listings := [
        each
        for each in visit.shelf.listings
        if each.size_system and (each.slot == slot or (not slot and _CHART.search(visit.request)))
    ]:
        return listings, ""
    return chosen("Which product, or what kind of thing, is the size for?", (), visit), ""


def _size_for(
    listing: Listing, sizes: Sequence[Size], history: History, visit: Visit
) -> tuple[str, list[Statement]]:
    """Measurements count most, then a size that the message gives, then past orders, then memory."""
    deciding = deciding_measures(listing, sizes)
    stated = measurements_in(visit.request)
    recalled = measurements_in(". ".join(visit.facts))
    earlier = measurements_in(", ".join(visit.trail(MEASUREMENTS, turns=6)))
    known = {**recalled, **earlier, **stated}
    usual = _usual_size(listing, visit.request, visit)
    if not (measured := _deciding(known, deciding, listing, visit)) or (
        usual and not _deciding(stated, deciding, listing, visit)
    ):
        if by_habit := _by_habit(listing, usual, history, visit):
            return by_habit
        if not sizes:
            return "", [
                Statement(f"I have no size chart for the {listing.title}, so I can't tell your size.")
            ]
        reply = visit.context.ask(_question_for(deciding, sizes))
        known |= measurements_in(reply, asked=deciding[0])
        if not (measured := _deciding(known, deciding, listing, visit)):
            if by_habit := _by_habit(listing, _usual_size(listing, f"I wear {reply}", visit), history, visit):
                return by_habit
            measured = {
                name: known[name] for name in ("height",) if name in known and name in sizes[0].ranges
            }
    if not measured:
        return "", [Statement(f"Without your {deciding[0]} measurement I can't tell your size.")]
    size, told = _by_chart(measured, sizes, history, trail_source(MEASUREMENTS, in_words(known)))
    if measured.keys() <= recalled.keys() - stated.keys() - earlier.keys():
        told.append(Statement("I went by the measurements that you told me before."))
    return size, told


def _question_for(deciding: Sequence[str], sizes: Sequence[Size]) -> str:
    if "foot" in deciding or deciding[0] in SHOE_SYSTEMS:
        return "What is your shoe size (EU, UK or US), or the length of your foot?"
    usual = f"the size from {sizes[0].name} to {sizes[-1].name} that you usually wear"
    return f"What is your {listed(deciding, 'or')} measurement in cm or inches, or {usual}?"


def _deciding(
    known: Mapping[str, float], deciding: Sequence[str], listing: Listing, visit: Visit
) -> dict[str, float]:
    known = dict(known)
    if "US" in known and "US women" in deciding and not known.keys() & deciding:
        whose = listing.gender or visit.context.ask(
            "Is that a US women's or men's size?", ["Women's", "Men's"]
        )
        known["US women" if re.search(r"(?i)wom|lad|fem", whose) else "US men"] = known["US"]
    return {name: known[name] for name in deciding if name in known}


def _usual_size(listing: Listing, text: str, visit: Visit) -> str:
    if not (cue := _USUAL.search(text)) or measurements_in(text).keys() & {*SHOE_SYSTEMS}:
        return ""
    said_ = wanted(Reading(f"size {text[cue.end() :]}", visit.shelf).filters, SIZE)
    own = LETTER_SIZES if listing.size_system == "letters" else [offer.size for offer in listing.offers]
    return next((size for size in said_ if size in own), "")


def _by_habit(
    listing: Listing, usual: str, history: History, visit: Visit
) -> tuple[str, list[Statement]] | None:
    remembered = visit.preferences.size_in(listing.size_system)
    if usual:
        return usual, [Statement(f"Going by your usual size, take {usual}."), *_from_orders(history, [usual])]
    if history.best:
        others = [*history.sent_back]
        return history.best, [
            Statement(f"Going by your past orders, take size {history.best}."),
            *_from_orders(history, [history.best, *others]),
        ]
    if remembered and history.score(remembered) >= 0:
        return remembered, [Statement(f"You told me before that your size is {remembered}, so take that.")]
    return None


def _by_chart(
    measured: Mapping[str, float], sizes: Sequence[Size], history: History, trail: Evidence
) -> tuple[str, list[Statement]]:
    terms = listed(re.sub(r"^([a-z]+) ", r"your \1 of ", each) for each in in_words(measured))
    fits = sizes_by_chart(measured, sizes)
    if not fits:
        span = f"{sizes[0].name} to {sizes[-1].name}"
        text = f"I'm sorry, {terms} is outside our size chart, which runs from {span}."
        return "", [Statement(text, (sizes[0].source, sizes[-1].source, trail))]
    names, sources = [size.name for size in fits], (*(size.source for size in fits), trail)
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
    text = f"You {listed(facts)}."
    return [Statement(text, (Evidence(kind="tool", document="past orders", text=text),))] if facts else []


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
