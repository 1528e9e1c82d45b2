"""The words for thousands, millions and so on in other languages, from Unicode's CLDR."""

import pickle
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from planhop.core.units import UNITS

_WORDS = re.compile(r"\s?([^\s\d.,;:!?()\[\]|*]{1,24})\.?(?:\s([^\s\d.,;:!?()\[\]|*]{1,24}))?")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")
"""Scripts in which the next word follows with no space."""


def powers_at(text: str, position: int) -> tuple[int, ...]:
    """The powers of ten that the word at `position` stands for, as languages differ on "billion"."""
    words = _WORDS.match(text, position)
    if not words or not words[1][0].isalpha():
        return ()
    first = words[1].casefold()
    spellings = [f"{first} {(words[2] or '').casefold()}", first]
    if _UNSPACED.match(first):
        spellings += [first[:length] for length in range(len(first) - 1, 0, -1)]
    known = _scale_words()
    return next((known[each] for each in spellings if each in known), ())


@cache
def _scale_words() -> dict[str, tuple[int, ...]]:
    from babel import localedata

    powers: defaultdict[str, set[int]] = defaultdict(set)
    for language in filter(localedata.exists, _languages()):
        # Babel's own loader would keep all of each language in memory, 80 MB in all.
        with Path(localedata.resolve_locale_filename(language)).open("rb") as file:
            formats = pickle.load(file).get("compact_decimal_formats", {})
        plurals = (each for style in formats.values() if isinstance(style, dict) for each in style.values())
        for amount, pattern in (each for plural in plurals for each in plural.items()):
            word = " ".join(pattern.suffix[0].replace("'", "").casefold().split()).rstrip(".")
            is_clear = len(word) > 2 or _UNSPACED.match(word)  # "m" and "mi" mean too many other things
            if is_clear and "0" in pattern.pattern and word not in UNITS:
                powers[word].add(len(amount) - pattern.pattern.count("0"))
    return {word: tuple(sorted(each)) for word, each in powers.items()}


def _languages() -> set[str]:
    """Each country's main ones: each takes a file to load, and adds words that mean other things."""
    from babel.core import get_global

    return {
        language.partition("_")[0] if language != "zh_Hant" else language
        for spoken in get_global("territory_languages").values()
        for language, facts in spoken.items()
        if facts["official_status"] in ("official", "de_facto_official") and facts["population_percent"] >= 40
    }
