"""Reads a postal address out of a sentence."""

import re

from planhop.shop.commerce import Address
from planhop.shop.orders.codes import POSTCODE, postcode_form
from planhop.shop.orders.countries import country_code

_UNIT = r"(?:flat|apt\.?|apartment|unit|suite|floor|room) #?\w{1,6}"
_STREET_WORD = (
    r"(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd|court|ct|place|pl|square|terrace"
    r"|close|crescent|highway|parkway|row|gardens)"
)
_NOT_A_STREET = r"(?:to|is|and|should|from|for|please|so|instead|in|at|the|it|has|was)\b"
_START = re.compile(
    rf"(?<![\w#$-])(?:{_UNIT},? )?"
    rf"(?:\d{{1,5}}[a-z]?,? (?!{_NOT_A_STREET})(?=[^\W\d_]|\d+(?:st|nd|rd|th))|p\.? ?o\.? box )",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:order|number|no\.?|size|postcode|zip|code|is zip)\W*$", re.IGNORECASE)
_COUNTRIES = [
    re.compile(rf",? ([^\W\d_][\w.'’-]*(?: [\w.'’-]+){{{more}}})(?<![.-])") for more in (3, 2, 1, 0)
]
_FIRST_LINES = re.compile(r"(?:\bto |:,? )((?:(?!\bto )[^,:;!?@]{1,60}, ){1,3})$")
_ONLY_LINES = re.compile(r"((?:[^,:;!?@]{1,60}, ){1,3})$")
_LONGEST = 140


def address_in(
    text: str, before: Address | None = None, *, alone: bool = False
) -> tuple[Address | None, str]:
    """The last whole address, and the text without any.

    `before` supplies a region or country left unsaid. With `alone`, the text is meant to be only an address.
    """
    text, address, rest, done = re.sub(r",?\s*\n\s*", ", ", text), None, [], 0
    for start in _START.finditer(text):
        if start.start() < done or _NUMBERED.search(text[: start.start()][-20:]):
            continue
        for code in POSTCODE.finditer(text, start.end() + 2, start.end() + _LONGEST):
            country = _country_at(text, code.end())
            if found := _parsed(text[start.start() : code.start()], code[0], country[1] if country else ""):
                lead = text[done : start.start()]
                above = _FIRST_LINES.search(lead) or (_ONLY_LINES.match(lead) if alone else None)
                lines = filter(None, [above[1].removesuffix(", ") if above else "", found.line2])
                address = _completed(found.model_copy(update={"line2": ", ".join(lines)}), before)
                rest.append(lead[: above.start(1)] if above else lead)
                done = country.end() if country else code.end()
                break
    return address, " ".join([*rest, text[done:]])


def _country_at(text: str, place: int) -> re.Match[str] | None:
    """The longest name there. One in small letters must end the sentence, or "turkey and" would do."""
    for pattern in _COUNTRIES:
        match = pattern.match(text, place)
        if (
            match
            and (match[1][0].isupper() or not text[match.end() :].strip(" ."))
            and country_code(match[1])
        ):
            return match
    return None


def corrected(address: Address, text: str) -> Address:
    """For "it's flat 4" or "the postcode is 10002"."""
    changes = {}
    if unit := re.search(rf"\b{_UNIT}\b", text, re.IGNORECASE):
        others = [line for line in address.line2.split(", ") if line and not re.fullmatch(_UNIT, line, re.I)]
        changes["line2"] = ", ".join([*others, unit[0]]) if re.search(r"\d|\b\w$", unit[0]) else address.line2
    label = re.search(r"post ?code|zip|postal", text, re.IGNORECASE)
    if label and (code := POSTCODE.search(text, label.end())):
        changes["postcode"] = code[0].upper()
    return address.model_copy(update=changes)


def _parsed(text: str, postcode: str, country: str) -> Address | None:
    if re.search(r"\b(?:to|order|my|and)\b|[@!?;]", text, re.IGNORECASE):
        return None  # it runs on into the next thing that is said
    text = re.sub(r"(?i)\b(?:post ?code|zip(?: code)?)\W*$", "", text)
    unit = re.search(rf"\b{_UNIT}\b", text, re.IGNORECASE)
    text = re.sub(r"^\W*(\d+\w?),", r"\1", text.replace(unit[0], ",", 1) if unit else text)
    parts = [part for each in re.split(r",| in ", text) if (part := each.strip(" ."))]
    if len(parts) == 1 and (split := re.match(rf"(?i)(\S+ .*?\b{_STREET_WORD})\.? (.+)", parts[0])):
        parts = [split[1], split[2]]
    if len(parts) < 2:
        return None
    street, *places = parts
    region = ""
    if abbreviated := re.fullmatch(r"(.+) ([A-Z]{2,3})", places[-1]):
        places[-1], region = abbreviated[1], abbreviated[2]
    elif len(places) > 1:
        region = places.pop()
    line2 = ", ".join([*([unit[0]] if unit else []), *places[:-1]])
    return Address(
        line1=street, line2=line2, city=places[-1], region=region, postcode=postcode.upper(), country=country
    )


def _completed(address: Address, before: Address | None) -> Address:
    """Many countries have postcodes of five digits, so those alone don't say that it is the same one."""
    if before is None or postcode_form(address.postcode) != postcode_form(before.postcode):
        return address
    if address.country and country_code(address.country) != country_code(before.country):
        return address
    same_town = address.city.lower() == before.city.lower()
    same_country = same_town or (address.region and before.region) or not address.postcode[0].isdigit()
    return address.model_copy(
        update={
            "region": address.region or (before.region if same_town else ""),
            "country": address.country or (before.country if same_country else ""),
        }
    )
