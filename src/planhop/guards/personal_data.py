"""Finds and hides personal data. Each pattern is bounded or never backtracks, so time is linear."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from planhop.core.evidence import Span
from planhop.guards.settings import MaskKind

_GAP = r"[\s\u200b\u2010-\u2015-]"
_RUN = re.compile(rf"\d++(?:(?:{_GAP}++|(?<=\d{{4}})\.(?=\d{{4}}))\d++)*+")
_GROUP = re.compile(r"\d+")
_ISSUED = re.compile(
    r"""4\d{15}(?:\d{3})?                                          # Visa
    | (?:5[0-8]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720|220[0-4])\d*   # Mastercard, Maestro, Mir
      (?<=^\d{16})
    | 3[47]\d{13}                                                  # American Express
    | 3(?:0[0-5]\d|[689]\d\d)\d{10}(?:\d\d)?                       # Diners Club
    | (?:35\d|6[0-7]\d)\d{13,16}                                   # JCB, Discover, UnionPay, RuPay
    """,
    re.VERBOSE,
)
_AS_PRINTED = {(4, 4, 4, 4), (4, 4, 4, 4, 3), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3)}
_CARD_WORD = re.compile(r"(?i)(?:card|\bvisa|\bamex|\bcc)(?:\b|_|(?=number))\D{0,30}$")
_OTHER_LABEL = re.compile(
    r"(?i)(?:\b(?:order|invoice|tracking|serial|sku|imei)(?:[ _-]?(?:number|no|id))?(?: is)?\W{0,4}|[$€£¥])$"
)
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z]-?|\d\.)$")
_JOINED_AFTER = re.compile(r"[A-Za-z]|\.\d")
_FIGURE = re.compile(r"[1-9]\d{3}")
_ROW = re.compile(r"\b[1-9]\d{3}(?:\s++[1-9]\d{3}){3}\b")
_LONGEST_ROW = 200
_FEWEST_DIGITS, _MOST_DIGITS = 13, 19

_IBAN_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC SM",
    28: "AL AZ BY CY DO GT HU LB PL",
    29: "BR EG QA UA",
    30: "JO KW MU",
    31: "MT",
}
_IBAN_FORMS = "|".join(
    rf"(?:{countries.replace(' ', '|')})\s?[0-9]{{2}}(?:[\s-]{{0,2}}(?a:[A-Z0-9])){{{length - 4}}}"
    for length, countries in _IBAN_COUNTRIES_BY_LENGTH.items()
)
_IBAN = re.compile(rf"\b(?=[A-Z]{{2}}\s?\d\d)(?:{_IBAN_FORMS})\b", re.IGNORECASE)

_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-]++(?:'[\w.%+-]++)?@(?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24}")

_PHONE = re.compile(
    r"""(?<![\w+#$€£/-]) (?<!\d[.,]) (?:
        \+[1-9](?:[ ()-]{0,2}\d){8,14}                              # with a country code
      | (?:\+?1[ .-])?(?:\([2-9]\d\d\)\ ?\d{3}[ .-]|[2-9]\d\d(?:-\d{3}-|\.\d{3}\.))\d{4}  # North American
      | (?<!\d\ )(?!\d\d-\d\d-\d{4})(?=(?:[ ()-]{0,2}\d){10})       # national, and not a date
        \(?0[1-9]\d{0,3}\)?(?:[ -]\d{2,8}){1,4}
    ) (?!\w|[.,-]\d)
    | \b(?:(?:tele)?phone|tel|mobile|cell|fax|call\ (?:me|us))(?:[ _](?:number|no|is|at|on)){0,2}[ .:="']{1,4}
      (?!(?:19|20)\d\d[ -]) (?P<secret>\(?\d{3}(?:[ ().-]{0,2}\d){4,11}) (?!\w|[.,]\d)""",
    re.VERBOSE | re.IGNORECASE,
)

_SSN = re.compile(
    r"""(?<![\w#-]) (?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4} (?!\w|-\d)
    | \b(?:ssn|social\ security)\D{1,20}(?P<secret>\d{3}[ -]?\d\d[ -]?\d{4})\b""",
    re.VERBOSE | re.IGNORECASE,
)

_API_KEY = re.compile(
    r"""(?<![\w-]) (?:
        (?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|hf_|xox[abprs]-|AIza|tvly-)
          (?=[\w-]{0,200}[A-Z\d])[\w-]{20,}+
      | (?:AKIA|ASIA)[A-Z\d]{16}\b
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]++                           # a JSON Web Token
    )
    | -----BEGIN\ [A-Z ]{0,20}PRIVATE\ KEY-----[\w\s+/=\\]++
    | (?i:bearer\ |(?:api[ _-]?key|access[ _-]?key|secret|token)(?:\ is\ |["']?\ ?[:=]\ ?)["']?)
      (?=[\w+/.~-]{0,60}\d)(?P<secret>[\w+/~-]{16,}+(?:\.[\w+/~-]++)*+={0,2})""",
    re.VERBOSE,
)

Finder = Callable[[str], Iterator[Span]]


def card_numbers(text: str) -> Iterator[Span]:
    """Each number but for its last four digits, by which its owner can tell which card it is."""
    for run in _RUN.finditer(text):
        if len(run[0]) < _FEWEST_DIGITS:
            continue
        groups = list(_GROUP.finditer(text, *run.span()))
        called_a_card = bool(_CARD_WORD.search(_before(text, run.start())))
        for first in range(len(groups)):
            for window in _windows(groups, first):
                named = called_a_card and first == 0
                if _is_card(text, window, named, len(window) == len(groups)) and (
                    called_a_card or not _are_figures(text, window, groups[max(first - 2, 0) : first + 6])
                ):
                    digits = [at for group in window for at in range(*group.span())]
                    yield digits[0], digits[-4]


def _windows(groups: Sequence[re.Match[str]], first: int) -> Iterator[Sequence[re.Match[str]]]:
    """A card may sit among other numbers, such as its expiry date."""
    digits = 0
    for last in range(first, len(groups)):
        digits += len(groups[last][0])
        if digits > _MOST_DIGITS:
            return
        if digits >= _FEWEST_DIGITS:
            yield groups[first : last + 1]


def _is_card(text: str, window: Sequence[re.Match[str]], called_a_card: bool, alone: bool) -> bool:
    if not (called_a_card or _is_written_like_a_card(text, window, alone)):
        return False
    number = "".join(str(int(digit)) for group in window for digit in group[0])
    old_visa = called_a_card and len(number) == 13 and number[0] == "4"  # otherwise more likely a barcode
    return bool(old_visa or _ISSUED.fullmatch(number)) and _passes_luhn(number)


def _is_written_like_a_card(text: str, window: Sequence[re.Match[str]], alone: bool) -> bool:
    sizes = tuple(len(group[0]) for group in window)
    if sizes in _AS_PRINTED:
        return True
    if len(sizes) > 1 and (not alone or max(sizes) == 3):  # a row of figures, or thousands set off by spaces
        return False
    before = _before(text, window[0].start())
    return not (
        _OTHER_LABEL.search(before)
        or _JOINED_BEFORE.search(before)
        or _JOINED_AFTER.match(text, window[-1].end())
    )


def _are_figures(text: str, window: Sequence[re.Match[str]], near: Sequence[re.Match[str]]) -> bool:
    """Whether four groups of four are cells of a table. A card may show one sign of that, but hardly two."""
    if len(window) != 4 or not all(_FIGURE.fullmatch(group[0]) for group in window):
        return False
    gaps = {text[one.end() : other.start()] for one, other in pairwise(window)}
    if not all(gap.isspace() for gap in gaps):
        return False
    amounts = [int(group[0]) for group in window]
    beside = [
        text[one.end() : other.start()] in gaps and all(_FIGURE.fullmatch(each[0]) for each in (one, other))
        for one, other in pairwise(near)
    ]
    above = text[max(window[0].start() - _LONGEST_ROW, 0) : window[0].start()].split("\n")[-2:-1]
    below = text[window[-1].end() : window[-1].end() + _LONGEST_ROW].split("\n")[1:2]
    rows = filter(None, map(_ROW.search, (*above, *below)))
    signs = (
        all("\n" in gap for gap in gaps),
        all("\n" in gap or "\t" in gap or len(gap) > 1 for gap in gaps),
        sum(beside) >= 5,
        any(not _passes_luhn("".join(row[0].split())) for row in rows),
        max(amounts) <= 1.5 * min(amounts) and len(set(amounts)) > 2,
    )
    return sum(signs) >= 2


def _before(text: str, position: int) -> str:
    return text[max(0, position - 40) : position]


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number)]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _ibans(text: str) -> Iterator[Span]:
    for match in _IBAN.finditer(text):
        compact = re.sub(r"[^A-Z0-9]", "", match[0].upper())
        number = int("".join(str(int(character, 36)) for character in compact[4:] + compact[:4]))
        # Prose that starts like "At 23" passes the checksum one time in 97, but has few digits.
        if number % 97 == 1 and sum(map(str.isdigit, compact)) >= 10:
            yield match.span()


def _matches(pattern: re.Pattern[str]) -> Finder:
    """Where a pattern also matches a label, its group `secret` is the part to hide."""
    return lambda text: (match.span(match.lastgroup or 0) for match in pattern.finditer(text))


FINDERS: dict[MaskKind, Finder] = {
    "card": card_numbers,
    "iban": _ibans,
    "email": _matches(_EMAIL),
    "phone": _matches(_PHONE),
    "ssn": _matches(_SSN),
    "api_key": _matches(_API_KEY),
}


def masked(text: str, kinds: Iterable[MaskKind]) -> str:
    """The text at its own length, with a dot for each hidden character. Spacing stays."""
    spans = [span for kind in kinds for span in FINDERS[kind](text)]
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = re.sub(r"\S", "•", text[start:end])
    return "".join(characters)
