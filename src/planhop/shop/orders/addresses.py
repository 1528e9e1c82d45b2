"""Addresses, postcodes and order numbers as people type them, and what an address leaves implied."""

import re

from planhop.core.text import words
from planhop.core.tool import Arguments
from planhop.shop.commerce import Address
from planhop.shop.countries import country_code

EMAIL = re.compile(r"(?<![\w.+'-])\w[\w.+'-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
POSTCODE = re.compile(
    r"(?<![\w#-])(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d"
    r"|\d{5}(?:-\d{4})?|\d{4,6})(?![\w-])",
    re.IGNORECASE,
)
NUMBER = re.compile(r"(?<![\w$£€.-])#?(?:[A-Z]{1,5}-?)?\d{3,}(?:-\d+)*[A-Z]?(?![\w-]|\.\d)", re.IGNORECASE)

FIELDS = {
    "street": "line1",
    "unit": "line2",
    "city": "city",
    "region": "region",
    "postcode": "postcode",
    "country": "country",
}
"""By the names that a model is given."""
_ABBREVIATION = re.compile(r"[A-Z]{2,3}")


def codes_in(text: str) -> list[str]:
    """What may be an order number or a postcode, nearest first to the e-mail address if there is one."""
    email = EMAIL.search(text)
    rest = EMAIL.sub(lambda match: " " * len(match[0]), text)
    found = [*POSTCODE.finditer(rest), *NUMBER.finditer(rest)]
    start, end = email.span() if email else (0, 0)
    found.sort(key=lambda match: max(start - match.end(), match.start() - end))
    return list(dict.fromkeys(match[0] for match in found))


def same_postcode(one: str, other: str) -> bool:
    """A ZIP code's last four digits are optional."""
    first, second = (re.sub(r"\s|(?<=\d{5})-\d{4}$", "", each).upper() for each in (one, other))
    return first == second


def postcode_form(postcode: str) -> str:
    """Alike for the postcodes of one country: "99999" for a ZIP code, "9AA" for how a British one ends."""
    form = re.sub(r"[^\W\d]", "A", re.sub(r"\d", "9", re.sub(r"\s|(?<=\d{5})-\d{4}$", "", postcode)))
    return form[-3:] if "A" in form else form


def as_said(arguments: Arguments, said: str) -> Arguments:
    """Without the parts that a small model has made up, and with a state or country that it has misplaced."""
    known = set(words(said))
    known |= {word[:length] for word in known if word.isalpha() for length in (2, 3)}  # "St" for "Street"
    kept = {name: v for name, v in arguments.items() if name not in FIELDS or known.issuperset(words(str(v)))}
    before, postcode, after = said.rpartition(str(kept.get("postcode") or "\0"))
    following = re.split(r"[,.\n]", after.lstrip(", "))[0].strip()
    if postcode and not kept.get("country") and len(following) > 2 and country_code(following):
        kept["country"] = following
    if postcode and _ABBREVIATION.fullmatch(state := "".join(before.split()[-1:]).strip(",")):
        kept = {name: v for name, v in kept.items() if (name, v) != ("country", state)} | {"region": state}
    return kept


def address_in(arguments: Arguments) -> Address | None:
    """`None` without a street, a town and a postcode."""
    parts = {field: " ".join(str(arguments.get(name, "")).split()) for name, field in FIELDS.items()}
    if f" {' '.join(words(parts['line2']))} " in f" {' '.join(words(parts['line1']))} ":
        parts["line2"] = ""
    return Address(**parts) if parts["line1"] and parts["city"] and parts["postcode"] else None


def completed(address: Address, before: Address | None) -> Address:
    """Many countries have postcodes of five digits, so those alone don't say that it is the same one."""
    if before is None or postcode_form(address.postcode) != postcode_form(before.postcode):
        return address
    if address.country and country_code(address.country) != country_code(before.country):
        return address
    same_town = address.city.casefold() == before.city.casefold()
    has_states = all(_ABBREVIATION.fullmatch(each.region) for each in (address, before))
    same_country = same_town or has_states or address.country or not address.postcode[0].isdigit()
    return address.model_copy(
        update={
            "region": address.region or (before.region if same_town else ""),
            "country": (before.country or address.country) if same_country else "",
        }
    )
