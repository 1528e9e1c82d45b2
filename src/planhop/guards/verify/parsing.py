"""What a stretch of English says, as far as rules can tell: its terms, names, figures and polarity."""

import re
from dataclasses import dataclass
from functools import cached_property

from planhop.core.countries import split_countries
from planhop.core.dates import Date, find_dates
from planhop.core.evidence import Span
from planhop.core.quantities import Quantity, find_quantities
from planhop.core.text import STOPWORDS, fold, words

_PLURAL = re.compile(r"(?<=\w\w[^s])s$")
_SUFFIX = re.compile(r"(?<=\w{3})(?:ied?|ing|ed|ly|e|y)$")
_COMPOUND = re.compile(r"\b([a-z]{1,4})(?:-([a-z]{2,6})| (out|up|off))\b")

_SOURCE = r"(?:passage|source|document|excerpt|context|text|article|evidence|information|data)s?"
_POINTER = re.compile(
    r"\s?\[\d+(?:[,–-] ?\d+)*\]|^\s*(?:[-*•+>]|\d{1,2}[.)])\s|[*`]|__"
    r"|\b(?:in|within) \d+ words\b"
    rf"|\b(?:{_SOURCE}|step|option)\s#?\d\d?(?:(?:,|,? and| &|-) ?\d\b)*(?![\d.,]?\d|%)",
    re.IGNORECASE,
)
_HEADING = re.compile(r"\s*(?:#{1,6} .*|\*\*[^*.]+\*\*|.*[:?][*\s]*)")
_UNKNOWN = re.compile(
    rf"\b{_SOURCE}\b.{{0,30}}(?:\bnot|n['’]t) (?:\w+ly )?(?:say|state|mention|provide|specify|give|contain)"
    r"|\b(?:unable to|cannot|can['’]t|could not|couldn['’]t|not possible to) (?:answer|determine|find out)"
    r"|\bI (?:\w+ )?(?:not|cannot)\b|\bno (?:\w+ )?(?:information|mention)\b"
    r"|\bnot (?:\w+ly )?(?:mentioned|specified|stated)\b"
    r"|(?:\bnot|n['’]t) (?:provide|give) (?:\w+ ){0,2}(?:information|details|answer)\b",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\W*(?:(?:sure|certainly|of course|okay|thank you|thanks)\W*$|(?:I )?hope th|(?:please )?let me know)",
    re.IGNORECASE,
)


def stem(word: str) -> str:
    """Coarser than Snowball. The weights in `grounder` are fitted to it, so change the two together."""
    if word.isdigit():
        return word
    root = _SUFFIX.sub("", _PLURAL.sub("", word))
    return (root[:-1] if len(root) > 3 and root[-1] == root[-2] else root)[:6]


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, words(text)))


# Words that join claims or point at sources, and claim nothing themselves.
_FRAMING = stems(
    """according additionally json answer article available based data describe detail document finally
    following furthermore given however include including information instance mention moreover note offer
    overall passage provide question report respectively source state such summary text therefore thus
    although though whereas well other another some any all each more most very only just up out over under
    through during between within around approximately nearly may might must shall using use make like
    say said t re ve ll d m don doesn didn isn wasn aren weren not no yes without never cannot one
    various several many because due since until either neither nor whether themselves itself"""
)
_OPPOSITES = (
    (
        "rose rise rises risen rising grew grow grows grown growth increase increases increased increasing "
        "climbed gained jumped surged raised up",
        "fell fall falls fallen falling shrank decrease decreases decreased decreasing decline declines "
        "declined dropped slipped plunged lowered reduced down",
    ),
    ("higher larger bigger greater longer taller above", "lower smaller shorter cheaper below"),
    ("before earlier older", "after later younger"),
    ("won wins", "lost loses"),
    ("approved accepted", "rejected refused"),
)
_DIRECTIONS = {
    word: (axis, sign)
    for axis, ends in enumerate(_OPPOSITES)
    for sign, end in zip((1, -1), ends, strict=True)
    for word in end.split()
}
RISE, FALL = _DIRECTIONS["rose"], _DIRECTIONS["fell"]
_NEGATION = re.compile(
    r"\b(?:not(?! only| just| limited)|no(?!\.? ?\d)|never|cannot|without|neither|nor|none|unable"
    r"|unavailable|lacks?|lacking|rather than|fail(?:s|ed)? to)\b|n['’]t\b",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(r"\b(?:is|are|was|were)(?: not|n['’]t| unavailable)\b|: (?:[Nn]ot?|[Ff]alse)\b")
_CLAUSE_BREAK = re.compile(
    r"[;|]|,? (?:but|while|whereas|although|though|however)\b|, (?:and|which|with|making|so)\b"
    r"|,(?= (?:\w+ ){1,2}(?:is|are) (?!not)| (?:it|they|he|she|there|the|this)\b)"
    r"| and (?=(?:is|are|was|were|has|have|had|does|do|did)\b)"
    r"| and (?=(?:\w+ ){1,3}(?:was|were|rose|fell|grew|increased|decreased|declined|dropped)\b)"
)
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>[012]?\d)(?::(?P<minute>[0-5]?\d)(?::\d\d)?|\.(?P<dotted>\d\d)(?= ?[ap]\.?m\b))?"
    r"(?: ?(?P<half>[ap])\.?m\b)?(?![\d:])",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[^\W\d_]\w*(?:-[A-Z0-9]\w*)*")
_CODE = re.compile(r"\b[A-Z]+-$")


@dataclass(frozen=True)
class Clock:
    minutes: frozenset[int]
    """Since midnight. "7:30" may be morning or evening."""
    span: Span


Figure = Quantity | Date | Clock


class ParsedText:
    """Each reading is made when it is first asked for: most sentences of a source need only their terms."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def stems(self) -> frozenset[str]:
        """Of every word, of "Wi-Fi" as one word too, and one name for each country that is mentioned."""
        compounds = {stem("".join(parts)) for parts in _COMPOUND.findall(self.text.lower())}
        countries = {f"<{country}>" for country in split_countries(self.text)[0]}
        return stems(self.text) | compounds | countries

    @cached_property
    def terms(self) -> frozenset[str]:
        """The stems that carry meaning, outside the figures."""
        found = {stem(word) for word in words(self._prose) if word not in STOPWORDS}
        return frozenset(found - _FRAMING)

    @property
    def digits(self) -> frozenset[str]:
        return frozenset(each for each in self.stems if each.isdigit())

    @cached_property
    def figures(self) -> list[Figure]:
        found: list[Figure] = [*find_dates(self.text)]
        others: list[Figure] = [*_clocks(self.text), *find_quantities(self.text)]
        for figure in others:
            if _CODE.search(self.text, max(0, figure.span[0] - 12), figure.span[0]):  # "B-52" is a name
                continue
            if not any(figure.span[0] < each.span[1] and each.span[0] < figure.span[1] for each in found):
                found.append(figure)
        return found

    @cached_property
    def _prose(self) -> str:
        text = self.text
        for start, end in (figure.span for figure in self.figures):
            text = text[:start] + "0" * (end - start) + text[end:]
        return re.sub(r"\b0+\b", lambda figure: "#" * len(figure[0]), text)

    @cached_property
    def names(self) -> list[str]:
        """Runs of capitalised words. The word that opens a sentence may be one: see `opens_with`."""
        runs: list[Span] = []
        for token in _TOKEN.finditer(self._prose):
            word = fold(token[0])
            if not token[0][0].isupper() or word in STOPWORDS:
                continue
            if runs and self.text[runs[-1][1] : token.start()] == " ":
                runs[-1] = (runs[-1][0], token.end())
            elif stem(word) not in _FRAMING:
                runs.append(token.span())
        return [self.text[start:end] for start, end in runs if end - start > 1]

    def opens_with(self, name: str) -> bool:
        """Whether `name` stands where any word would have a capital."""
        return bool(re.search(rf"(?:^|[:.!?|\"“(]|\s[-–—])\W*{re.escape(name)}", self.text))

    def beside(self, name: str) -> set[tuple[str, str]]:
        """The words on either side of `name`, which mark its place in the sentence."""
        before, _, after = self.text.partition(name)
        left, right = re.search(r"(\w+) $", before), re.match(r" (\w+)", after)
        return {(side, fold(word[1])) for side, word in (("left", left), ("right", right)) if word}

    @cached_property
    def negated(self) -> frozenset[str]:
        """The first term after each negation: what is denied."""
        scopes = [re.split(r"[,.;:]", self.text[each.end() :])[0] for each in _NEGATION.finditer(self.text)]
        denied = [[stem(word) for word in words(scope) if word not in STOPWORDS] for scope in scopes]
        return frozenset(
            term for terms in denied for term in [each for each in terms if each in self.terms][:1]
        )

    def denies(self, thing: frozenset[str]) -> bool:
        """Whether a negation reaches `thing`, even down a list: "no fees or taxes", "tax is not due"."""
        negation = _NEGATION.search(self.text)
        after = negation is not None and not thing & ParsedText(self.text[: negation.start()]).stems
        return after or bool(_DENIED_AFTER.search(self.text))

    @cached_property
    def negative(self) -> bool:
        return bool(_NEGATION.search(self.text))

    @cached_property
    def directions(self) -> dict[tuple[int, int], str]:
        """For each axis and sign, such as change and upward, the word that says so."""
        said = words(self.text.replace("up to", ""))
        return {_DIRECTIONS[word]: word for word in said if word in _DIRECTIONS}

    @cached_property
    def ranking(self) -> tuple[int, frozenset[str], frozenset[str]] | None:
        """For "A is older than B" and "B is younger than A" alike: the axis, A's stems and B's."""
        for (axis, sign), word in self.directions.items():
            sides = re.split(rf"\b{word}\b(?:(?: \w+)? than\b|(?<=before|.after))", self.text)
            if len(sides) == 2 and not self.negative:
                high, low = (stems(" ".join(ParsedText(side).names)) for side in sides[::sign])
                return (axis, high - low, low - high) if high - low and low - high else None
        return None

    @cached_property
    def clauses(self) -> list["ParsedText"]:
        pieces = [piece for piece in _CLAUSE_BREAK.split(self.text) if piece.strip()]
        return [ParsedText(piece) for piece in pieces] if len(pieces) > 1 else [self]

    def written(self, figure: Figure) -> str:
        return self.text[slice(*figure.span)]


def _clocks(text: str) -> list[Clock]:
    clocks = []
    for time in _CLOCK.finditer(text):
        hour, minute = int(time["hour"]), int(time["minute"] or time["dotted"] or 0)
        if time["half"]:
            hours = [hour % 12 + 12 * (time["half"] in "pP")]
        elif time["minute"]:
            hours = [hour % 24, hour + 12] if 0 < hour < 12 else [hour % 24]
        else:
            continue
        clocks.append(Clock(frozenset(60 * each + minute for each in hours), time.span()))
    return clocks


def bare(sentence: str) -> str:
    return " ".join(_POINTER.sub("", sentence).lstrip("# ").split())


def claim_in(sentence: str) -> ParsedText | None:
    """None for a heading, a lead-in, a question, a courtesy or an admission, unless it states a figure."""
    claim = ParsedText(bare(sentence))
    if claim.figures:
        return claim
    aside = _HEADING.fullmatch(sentence) or _UNKNOWN.search(sentence) or _COURTESY.match(sentence)
    return None if aside or not claim.terms else claim
