"""Fonts that draw signs in the place of letters: in Symbol, "m" is μ."""

from functools import lru_cache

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
