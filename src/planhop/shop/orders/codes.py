"""E-mail addresses, order numbers and postcodes, as people type them."""

import re

EMAIL = re.compile(r"(?<![\w.+'-])\w[\w.+'-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
POSTCODE = re.compile(
    r"(?<![\w#-])(?:[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d"
    r"|\d{5}(?:-\d{4})?|\d{4,6})(?![\w-])",
    re.IGNORECASE,
)
NUMBER = re.compile(r"(?<![\w$£€.-])#?(?:[A-Z]{1,5}-?)?\d{3,}(?:-\d+)*[A-Z]?(?![\w-]|\.\d)", re.IGNORECASE)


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
