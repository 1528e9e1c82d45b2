"""What goes with what: the piece that a request wants matched, and rules of thumb for matching it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from planhop.shop.catalogue import lexicon
from planhop.shop.catalogue.lexicon import found_in, tokens
from planhop.shop.catalogue.listings import COLOUR, KIND, OCCASION, Listing, Offer
from planhop.shop.catalogue.mentions import mentions_in, referred_to, without_places
from planhop.shop.catalogue.shelf import Shelf
from planhop.shop.catalogue.traits import Reading

_GOES_WITH = re.compile(
    r"\b(?:(?:go|goes|going|pairs?|paired|works?|wear|worn|looks?|match(?:es)?|teams?|style|coordinates?)"
    r"(?: (?:well|best|good|great|nice|nicely))? (?:with|under|over)(?! \W?\d)"
    r"|(?:to|that|which|would|will|could|might) (?:best )?(?:match(?:es)?|complements?|suits?)(?! me\b)"
    r"|(?:match(?:es|ing)?|complements?|suits?|for)(?= (?:my|it)\b))\b",
    re.IGNORECASE,
)
_OWNED = re.compile(
    r"\b(?:my|i (?:have|own|bought|got|ordered)|i've (?:got|bought|ordered))\b", re.IGNORECASE
)
_PRONOUN = re.compile(r"\s*(?:it|them|that|this|these|those)(?: ones?)?\b", re.IGNORECASE)
_CLAUSE = re.compile(r"(?:\([^()]*\)|\.(?=\d)|[^,;.?!|(])*")
_WORDS_IN_A_NAME = 7

_NEUTRALS = frozenset(
    ["black", "white", "grey", "charcoal", "navy", "beige", "cream", "brown", "tan", "camel"]
)
_GOOD_PAIRS = {
    frozenset([colour, other])
    for colour, others in {
        "brown": "green olive blue navy cream beige burgundy",
        "tan": "green olive blue navy white burgundy",
        "navy": "white cream yellow red camel beige pink",
        "black": "red white grey camel yellow",
        "grey": "burgundy pink blue purple",
        "white": "blue green olive",
    }.items()
    for other in others.split()
}


@dataclass(frozen=True)
class Companion:
    """A piece that the customer has, or has in mind. The shop need not sell it."""

    name: str
    colours: frozenset[str]
    slot: str
    listing: Listing | None = None


def companion_of(offer: Offer) -> Companion:
    name = f"{offer.colour.lower()} {offer.listing.title}".strip()
    return Companion(name, offer.colours, offer.listing.slot, offer.listing)


def split_companion(
    text: str, shelf: Shelf, shown: Sequence[Sequence[Offer]]
) -> tuple[Companion | None, str]:
    """The piece to be matched, and the text without it: its colour and size are no filters."""
    if not (cue := _GOES_WITH.search(text)):
        return None, text
    before, after = text[: cue.start()], text[cue.end() :]
    if piece := piece_at(after, shelf):
        return piece[0], f"{before} | {piece[1]}"
    pronoun = _PRONOUN.match(after)
    rest = after[pronoun.end() :] if pronoun else without_places(after)
    if (owned := _OWNED.search(before)) and (piece := piece_at(before[owned.end() :], shelf)):
        asked = re.split(r"[,;.?!]", piece[1], maxsplit=1)[-1]  # the rest of that clause is about the piece
        return piece[0], f"{before[: owned.start()]} | {asked} | {rest}"
    if offers := referred_to(after, shown):
        return companion_of(offers[0]), f"{before} | {rest}"
    if colours := [*found_in(" ".join(after.split()[:2]), lexicon.COLOURS)]:
        return Companion(colours[0], frozenset(colours[:1]), ""), f"{before} | {' '.join(after.split()[2:])}"
    return None, text


def piece_at(text: str, shelf: Shelf) -> tuple[Companion, str] | None:
    """The piece that `text` opens with, and what follows it."""
    clause = _CLAUSE.match(text)
    assert clause
    reading, words = Reading(clause[0], shelf), tokens(clause[0])
    mention = next(mentions_in(clause[0], shelf), None)
    thing = next((hit for hit in reading.hits if hit.term.facet == KIND), None)
    end = mention.end if mention and mention.by_name else thing.end if thing else 0
    if not 0 < end <= _WORDS_IN_A_NAME:
        return None
    colours = [hit for hit in reading.hits if hit.term.facet == COLOUR]
    if words[end : end + 1] == ["("] and ")" in words[end:]:
        end = words.index(")", end) + 1
    elif colours and colours[0].start == end + 1 and words[end] == "in":
        end = colours[0].end
    worn = frozenset(hit.term.value for hit in colours if hit.end <= end)
    fits = mention.listings if mention and mention.end <= end else ()
    listing = fits[0] if len(fits) == 1 else None
    kinds = lexicon.with_broader([thing.term.value] if thing else [], lexicon.BROADER_THINGS)
    slot = listing.slot if listing else next((slot for slot in lexicon.SLOTS if slot in kinds), "")
    start = min(mention.start, thing.start) if mention and thing else thing.start if thing else 0
    noun = " ".join(words[start : thing.end]) if thing else ""
    is_named = mention and mention.by_name and listing
    name = fits[0].title if fits and (is_named or not noun) else noun
    name = " ".join([*(colour for colour in sorted(worn) if colour not in name.lower()), name])
    return Companion(name, worn, slot, listing), _after_tokens(text, end)


def _after_tokens(text: str, count: int) -> str:
    ends = (match.end() for match in re.finditer(r"\w+(?:['’]\w+)?|\S", text))
    return next((text[end:] for end in ends if len(tokens(text[:end])) >= count), "")


def harmony(ours: frozenset[str], theirs: frozenset[str]) -> float:
    """From -1 for two colours that may clash, to 1 for a classic pair."""
    if not (ours and theirs):
        return 0
    if any(frozenset([one, other]) in _GOOD_PAIRS for one in ours for other in theirs):
        return 1
    return 0.5 if (ours | theirs) & _NEUTRALS else 0 if ours & theirs else -1


def suits(offer: Offer, companion: Companion) -> float:
    """By colour, and by the share of their occasions that the two have in common."""
    ours = offer.traits(OCCASION)
    theirs = companion.listing.traits.get(OCCASION, frozenset()) if companion.listing else frozenset()
    return harmony(offer.colours, companion.colours) + (
        len(ours & theirs) / len(ours | theirs) if theirs else 0
    )


def can_be_worn_with(listing: Listing, companion: Companion) -> bool:
    genders = {listing.gender, companion.listing.gender if companion.listing else ""} - {""}
    slots = {listing.slot, companion.slot}
    clash = len(slots) == 1 or ("dresses" in slots and bool(slots & {"tops", "bottoms"}))
    return bool(listing.slot) and len(genders) <= 1 and not clash
