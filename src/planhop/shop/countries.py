"""Countries by their ISO codes, so that "USA", "US" and "United States" are one."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain

from planhop.core.text import words


def country_code(name: str) -> str:
    """For a code in capitals, or a name in English or in the country's own language. Otherwise empty."""
    name = name.replace(".", "").strip()
    if len(name) <= 3:
        return _codes().get(name, "")
    said = tuple(words(name))
    return _english().get(said) or _native().get(said, "")


def country_name(code: str) -> str:
    return _territories()[code]


def is_named(code: str, text: str) -> bool:
    """Whether the text has the country's code, or its name in any country's language."""
    if code in map(country_code, re.findall(r"\b[A-Z]{2,3}\b", text.replace(".", ""))):
        return True
    said = " ".join(words(text))
    names = [name for name, its in _english().items() if its == code]
    return any(name and " ".join(name) in said for name in chain(names, _translations(code)))


def _translations(code: str) -> Iterator[list[str]]:
    from babel import Locale, localedata
    from babel.languages import get_official_languages

    languages = {each for place in _territories() for each in get_official_languages(place, de_facto=True)}
    for language in filter(localedata.exists, sorted(languages)):
        if len(name := Locale.parse(language).territories.get(code, "")) > 3 or not name.isascii():
            yield words(name)


@cache
def _territories() -> dict[str, str]:
    from babel import Locale

    no_countries = {"EU", "EZ", "QO", "UN", "XA", "XB", "ZZ"}
    names = Locale("en").territories.items()
    return {code: name for code, name in names if code.isalpha() and code not in no_countries}


@cache
def _codes() -> dict[str, str]:
    from babel.core import get_global

    # The other aliases of two letters are of former countries, and some are now those of American states.
    aliases = ((alias, codes[0]) for alias, codes in get_global("territory_aliases").items())
    known = {alias: code for alias, code in aliases if alias.isalpha() and (len(alias) == 3 or alias == "UK")}
    return {alias: code for alias, code in known.items() if code in _territories()} | {
        code: code for code in _territories()
    }


@cache
def _english() -> dict[tuple[str, ...], str]:
    others = dict.fromkeys(["England", "Scotland", "Wales", "Northern Ireland", "Great Britain"], "GB")
    names = (
        {name: code for code, name in _territories().items()} | others | {"United States of America": "US"}
    )
    return {tuple(words(name)): code for name, code in names.items()}


@cache
def _native() -> dict[tuple[str, ...], str]:
    from babel import Locale, localedata
    from babel.languages import get_official_languages

    return {
        tuple(words(name)): code
        for code in _territories()
        for language in get_official_languages(code, de_facto=True)
        if localedata.exists(language) and (name := Locale.parse(language).territories.get(code))
    }
