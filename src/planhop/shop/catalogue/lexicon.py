"""A taxonomy of things, colours, materials and sizes, which adds to the terms of a shop's own data."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from planhop.core.text import STOPWORDS, fold

Phrase = tuple[str, ...]
T = TypeVar("T")

LONGEST_PHRASE = 6
_TOKEN = re.compile(r"\d+(?:\.\d+)?(?:x+l\b)?|[^\W\d_]+(?:'[^\W\d_]+)?|[,;:.!?|()/]")
_IRREGULAR = {"scarves": "scarf", "hoodies": "hoodie", "beanies": "beanie", "booties": "bootie"}


def tokens(text: str) -> list[str]:
    """Words, numbers and punctuation, folded."""
    return _TOKEN.findall(fold(re.sub("[™®]", "", text)).replace("’", "'").replace("&", " and "))


def stem(token: str) -> str:
    word = token.removesuffix("'s")
    if word in _IRREGULAR or len(word) <= 3 or word.endswith(("ss", "us", "is")):
        return _IRREGULAR.get(word, word)
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "ches", "shes", "xes")) else word.removesuffix("s")


def phrase(text: str) -> Phrase:
    return tuple(stem(token) for token in tokens(text) if token[0].isalnum())


def longest_at(stems: Phrase, start: int, known: Mapping[Phrase, T]) -> tuple[T, int] | None:
    """The longest known phrase that starts there, and where it ends."""
    for end in range(min(len(stems), start + LONGEST_PHRASE), start, -1):
        if stems[start:end] in known:
            return known[stems[start:end]], end
    return None


def found_in(text: str, known: Mapping[Phrase, T]) -> Iterator[T]:
    stems, at = phrase(text), 0
    while at < len(stems):
        found = longest_at(stems, at, known)
        at = found[1] if found else at + 1
        if found:
            yield found[0]


def key_words(text: str) -> Phrase:
    return tuple(stem(token) for token in tokens(text) if token[0].isalnum() and token not in STOPWORDS)


def _names(table: str) -> tuple[dict[Phrase, str], dict[str, tuple[str, ...]]]:
    """Reads entries such as "name, synonym < broader name": each name by its phrases, and those above."""
    by_phrase: dict[Phrase, str] = {}
    broader = {}
    for entry in filter(str.strip, re.split("[;\n]", table)):
        names, _, above = (part.strip() for part in entry.partition("<"))
        name = names.split(", ")[0]
        by_phrase |= {phrase(each): name for each in names.split(", ")}
        broader[name] = tuple(filter(None, above.split(", ")))
    return by_phrase, broader


def with_broader(names: Iterable[str], broader: Mapping[str, tuple[str, ...]]) -> frozenset[str]:
    return frozenset(each for name in names for each in (name, *with_broader(broader.get(name, ()), broader)))


THINGS, BROADER_THINGS = _names("""
    outerwear; coats, overcoat < outerwear; jackets < outerwear; parkas, anorak < coats; blazers < jackets
    raincoats, rain coat, rain jacket, mac, mackintosh < coats, jackets; windbreakers < jackets
    tops; t-shirts, tee, tees, tshirt, tee shirt < tops; shirts, dress shirt < tops; blouses < tops
    polos < tops; sweaters, jumper, pullover, knitwear < tops; cardigans < sweaters
    sweatshirts, sweat shirt < tops
    hoodies, hoody, hooded sweatshirt < sweatshirts; tanks, tank top, singlet < tops; bras, bra top
    bottoms; trousers, pants, slacks < bottoms; jeans < trousers; chinos < trousers; capris < trousers
    leggings, tights < trousers; joggers, sweatpants < trousers; shorts < bottoms; skirts < bottoms
    dresses, gown, frock; jumpsuits; swimwear, swimsuit, bikini; underwear, lingerie; pyjamas, pajamas; socks
    shoes, footwear; boots, bootie < shoes; rain boots, wellies, wellington, galoshes < boots; sandals < shoes
    sneakers, trainers < shoes; dress shoes < shoes; flats < shoes; high heels, stilettos < shoes
    loafers < shoes; slippers
    accessories; scarves < accessories; hats < accessories; beanies < hats; caps < hats
    bags, handbag, purse < accessories; backpacks, rucksack < bags; belts < accessories; gloves < accessories
    sunglasses < accessories; watches; jewellery, jewelry; umbrellas
    moisturisers, moisturizer, cream, lotion; serums; toners; cleansers, face wash; shampoos; lipsticks
    sunscreens, sunblock, sun cream; perfumes
""")
SLOTS = ("shoes", "accessories", "outerwear", "dresses", "bottoms", "tops")
"""The parts of an outfit. A jacket that is filed under Tops is outerwear, as that comes first."""

COLOURS, SHADE_OF = _names("""
    black; white; grey, gray; blue; red; green; yellow; orange; purple; pink; brown; beige; gold; silver
    navy, navy blue < blue; olive, olive green < green; burgundy, maroon < red; charcoal < grey
    violet < purple; cream, ivory; tan; camel; khaki; lavender, lilac; teal; turquoise; mustard; coral
""")
NEAR_COLOURS = SHADE_OF | {
    "lavender": ("purple",),
    "tan": ("brown",),
    "camel": ("brown",),
    "cream": ("white",),
    "mustard": ("yellow",),
    "teal": ("green", "blue"),
    "turquoise": ("blue",),
    "coral": ("pink", "orange"),
}
"""Too far off for someone who asks for the plain colour, and too near for someone who rules it out."""

METALS = ("gold", "silver")
"""Colours that are materials too."""

CONTENTS, BROADER_CONTENTS = _names("""
    cotton; organic cotton < cotton; denim; linen; hemp; silk; wool, woollen, woolen, lambswool; merino < wool
    cashmere; leather; suede < leather; faux leather, vegan leather; polyester; nylon; acrylic; fleece; velvet
    elastane, spandex, lycra; viscose, rayon; latex; rubber; natural rubber < rubber, latex; canvas
    fragrance, parfum, scent, scented; alcohol; parabens; sulfates, sulphate; silicone; lanolin
    nuts, tree nuts; almond < nuts; shea < nuts; argan < nuts; macadamia < nuts; peanut < nuts
""")
"""What things are made of: materials and ingredients."""

CLAIMS, _ = _names("waterproof, water proof, rainproof; windproof; vegan; cruelty free")
"""Said of a product only if its own data says so."""

GENDERS, _ = _names("men, man, mens, male, menswear, gents; women, woman, womens, female, womenswear, lady")

LETTER_SIZES = ("XXS", "XS", "S", "M", "L", "XL", "XXL", "XXXL")
SIZE_WORDS, _ = _names("""
    XXS; XS, extra small, x small, xsmall; S, small; M, medium, med; L, large
    XL, extra large, x large, xlarge; XXL, 2xl, xx large, extra extra large; XXXL, 3xl
""")


def size_name(value: str) -> str:
    """One spelling for a size: "Medium" is "M", "EU 39" is "39", and "50ml" is "50 ml"."""
    words = phrase(value)
    return SIZE_WORDS.get(words) or " ".join(word for word in words if word not in ("eu", "w", "size"))


def size_order(size: str) -> tuple[int, float, str]:
    number = re.match(r"\d+(?:\.\d+)?", size)
    place = LETTER_SIZES.index(size) if size in LETTER_SIZES else len(LETTER_SIZES)
    return place, float(number[0]) if number else 0, size
