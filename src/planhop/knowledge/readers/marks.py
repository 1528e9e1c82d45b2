"""How plain text shows what a file says by other means: a stroke, a symbol font, a list's numbers."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple, get_args

from planhop.core.text import sentence_spans

Unread = Literal[
    "picture", "chart", "embedded object", "symbol", "formula result", "strike rule", "stylesheet"
]

STRUCK = "[struck out: "
NOT_FILLED = "[not filled in]"
SHARED_DOWN = "[shared with the row above]"
SHARED_ACROSS = "[shared with the column before]"
UNREAD = re.compile(rf"\[({'|'.join(get_args(Unread))}) not read(?:: [^][]*)?]")
MARKER = re.compile(
    r"\[(?:struck out: |comment: |shared with the |not filled in|[a-z ]{5,15} not read)[^][]*]"
)
_NO_BRACKETS = str.maketrans("[]", "()")
_LONGEST_LABEL = 300

_SYMBOL = {
    **dict(enumerate(" !∀#∃%&∋()∗+,−./0123456789:;<=>?", 0x20)),
    **dict(enumerate("≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_", 0x40)),
    **dict(enumerate("‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼", 0x60)),
    **dict(enumerate("€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵", 0xA0)),
    **dict(enumerate("ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓", 0xC0)),
    **dict(enumerate("◊〈®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪", 0xE0)),
    **dict(enumerate("〉∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭", 0xF1)),
}
_WINGDINGS = {
    **dict(zip(b" (*JKL", " ☎✉☺😐☹", strict=True)),
    **dict.fromkeys(b"lnuvw\x9e\x9f\xa7\xd8", "•"),
    **dict.fromkeys(b"mopqr\xa1\xa8", "☐"),
    **dict(zip(b"x\xab\xfb\xfc\xfd\xfe", "☒★✗✓☒☑", strict=True)),
    **dict(zip(b"\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xf0", "←→↑↓←→↑↓→", strict=True)),
}
_WINGDINGS_2 = dict(zip(b" OPQRST\xa3\x97", " ✗✓☒☑☒☒☐•", strict=True))
_FONTS = {
    "symbol": _SYMBOL,
    "symbolmt": _SYMBOL,
    # LibreOffice's stand-in for both fonts. Of the codes that they share, these are likelier Symbol's.
    "opensymbol": {code: _SYMBOL[code] for code in b"+-<=>DWabdgmps\xa3\xb0\xb1\xb3\xb4\xb7\xb8\xb9\xbb"},
    "wingdings": _WINGDINGS,
    "wingdings2": _WINGDINGS_2,
    "wingdings3": {},
    "webdings": {0x20: " ", 0x61: "✓", 0x72: "✗", 0x63: "☐"},
}

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc")),
    *((50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


class Run(NamedTuple):
    text: str
    struck: bool = False
    shift: int = 0
    """1 if it is raised, and -1 if it is lowered."""
    is_equation: bool = False


def written(runs: Iterable[Run]) -> str:
    """Such as "[struck out: $200] $350" and "10^-6"."""
    runs = list(runs)
    if not any(run.struck or run.shift or run.is_equation for run in runs):
        return "".join([run.text for run in runs])
    parts = []
    for is_struck, group in groupby(runs, lambda run: run.struck):
        text = _with_shifts(group)
        parts.append(struck(text) if is_struck else text)
    return "".join(parts)


def _with_shifts(runs: Iterable[Run]) -> str:
    parts = [""]
    follows_equation = False
    for text, _, shift, is_equation in _with_fractions(runs):
        if (is_equation or follows_equation) and parts[-1][-1:].isalnum() and text[:1].isalnum():
            parts.append(" ")  # 1 and 1/2 must not become 11/2.
        follows_equation = is_equation
        if shift > 0:
            text = raised(text)
        elif shift and parts[-1][-1:].isdigit() and text[:1].isdigit():
            text = f"_{text}"
        parts.append(text)
    return "".join(parts)


def _with_fractions(runs: Iterable[Run]) -> list[Run]:
    """Like runs are joined. A raised number, a slash and a lowered number are a fraction, and no power."""
    joined: list[Run] = []
    for (shift, is_equation), group in groupby(
        (run for run in runs if run.text), lambda run: (run.shift, run.is_equation)
    ):
        text = "".join([run.text for run in group])
        if shift < 0 and len(joined) > 1 and joined[-1].text in ("/", "⁄") and joined[-2].shift > 0:
            joined[-2:] = [Run(fraction(joined[-2].text, text), is_equation=True)]
        else:
            joined.append(Run(text, False, shift, is_equation))
    return joined


def fraction(above: str, below: str) -> str:
    parts = (part.strip() for part in (above, below))
    return "/".join(part if re.fullmatch(r"[\w.,]+", part) else f"({part})" for part in parts)


def raised(text: str) -> str:
    """A power or a footnote's mark, which would otherwise become the last digit of a number."""
    core = text.strip()
    is_ending = core.isalpha() and len(core) > 1  # as in 1st
    if is_ending or len(core) > 20 or not any(map(str.isalnum, core)) or core[0] == "[":
        return text
    is_simple = re.fullmatch(r"[-−–+]?[\w.,]+[-−+]?|\(.*\)", core)
    return ("^" + core if is_simple else f"^({core})") + text[len(text.rstrip()) :]


def struck(text: str) -> str:
    """Each sentence has its own marker, so that none looks current when it is quoted alone."""
    core = " ".join(text.translate(_NO_BRACKETS).split())
    if not core.strip("\0 "):
        return text
    sentences = [core[start:end] for start, end in sentence_spans(core)] if " " in core else [core]
    pieces = (piece for sentence in sentences for piece in _in_pieces(sentence))
    marked = " ".join(f"{STRUCK}{piece}]" for piece in pieces)
    return " " * text[0].isspace() + marked + " " * text[-1].isspace()


def _in_pieces(sentence: str) -> Iterable[str]:
    for start in range(0, len(sentence), 10_000):  # `textwrap` is quadratic in the length of a word.
        yield from textwrap.wrap(sentence[start : start + 10_000], _LONGEST_LABEL, break_on_hyphens=False)


def unread(kind: Unread, description: str = "") -> str:
    """Stands where the thing does. `Outline` names each in the document's warnings."""
    description = clipped(" ".join(description.translate(_NO_BRACKETS).split()))
    return f"[{kind} not read: {description}]" if description else f"[{kind} not read]"


def comment(text: str) -> str:
    text = " ".join(text.translate(_NO_BRACKETS).split())
    return f"[comment: {text}]" if text else ""


def box(is_ticked: bool) -> str:
    return "[x]" if is_ticked else "[ ]"


def unmarked(text: str) -> str:
    """What stands as current: the text without its markers."""
    return MARKER.sub("", text).strip() if "[" in text else text


def clipped(label: str) -> str:
    """A heading or the like, at a length that may be repeated with every passage."""
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def listed(noun: str, items: Sequence[object], most: int = 10) -> str:
    """Such as "rows 2, 5 and 40 more", for a note or a warning."""
    more = f" and {len(items) - most:,} more" * (len(items) > most)
    return f"{noun}{'s' * (len(items) > 1)} {', '.join(map(str, items[:most]))}{more}"


@lru_cache(maxsize=256)
def _signs(font: str) -> dict[int, str] | None:
    """A PDF names it "ABCDEF+Wingdings-Regular"."""
    return _FONTS.get(font.rpartition("+")[2].partition("-")[0].replace(" ", "").lower())


def is_symbol_font(font: str) -> bool:
    return bool(font) and _signs(font) is not None and "open" not in font.lower()


def in_unicode(text: str, font: str, unknown: str) -> str:
    """Files give such a font's codes as they are, or moved up to U+F000."""
    signs, is_symbolic = _signs(font), is_symbol_font(font)

    def sign(character: str) -> str:
        code = ord(character)
        if 0xF000 <= code <= 0xF0FF or (is_symbolic and 0x20 <= code <= 0xFF):
            return (signs or {}).get(code & 0xFF, unknown)
        return character

    return "".join(map(sign, text))


def numeral(number: int, kind: str) -> str:
    """`kind` is how the first is written: 1, 01, a, A, i or I. After z comes aa, and then bb."""
    if kind in ("a", "A") and 0 < number < 800:
        return chr(ord(kind) + (number - 1) % 26) * ((number - 1) // 26 + 1)
    if kind in ("i", "I") and 0 < number < 4000:
        text = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
        return text.upper() if kind == "I" else text
    return f"{number:02}" if kind == "01" else str(number)
