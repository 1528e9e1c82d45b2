"""What the cells of an export mean, on any platform."""

import html
import re
from collections.abc import Iterable
from decimal import Decimal

from planhop.shop.inputs import parse_decimal

_AMOUNT = re.compile(r"[^\d.,(−-]{0,4}(\d{1,3}(?:,\d{2,3})+(?:\.\d+)?|\d{1,12}(?:\.\d*)?|\.\d+)[^\d-]{0,4}")
_BLOCKS = frozenset(
    ["p", "div", "br", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "dt", "dd", "blockquote"]
)
_BULLET = re.compile(r"^[•·*–-]\s+|^•")
_NO = frozenset(["0", "-1", "false", "no", "n", "falsch", "faux", "falso"])
_SPELLINGS = {"colour": "color", "fabric": "material", "materials": "material", "target gender": "gender"}


def is_no(cell: str) -> bool:
    return cell.lower().removesuffix(".0") in _NO


def amount_in(cell: str) -> Decimal | None:
    if not (match := _AMOUNT.fullmatch(cell)):
        return None
    amount = Decimal(match[1].replace(",", ""))
    cents = amount.quantize(Decimal("0.01"))
    return cents if cents == amount else amount.normalize()


def rating_in(cell: str) -> float | None:
    """A bare number out of 5, or Shopify's {"scale_max": "5.0", "value": "4.5"}."""
    value = re.fullmatch(r"(\d(?:[.,]\d+)?)", cell) or re.search(r'"value":\s*"?(\d+(?:\.\d+)?)', cell)
    scale = re.search(r'"scale_max":\s*"?([1-9]\d*)', cell)
    rating = parse_decimal(value[1]) * 5 / (int(scale[1]) if scale else 5) if value else 0
    return round(rating, 2) if 0 < rating <= 5 else None


def label(cell: str) -> str:
    return " ".join(html.unescape(cell).split())


def labels(cells: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(label, cells))))


def attribute_name(cell: str) -> str:
    name = label(cell.lower().removeprefix("pa_").replace("_", " "))
    return _SPELLINGS.get(name, name)


def plain_text(markup: str) -> str:
    """A line for each paragraph or list item."""
    from lxml import etree
    from lxml import html as lxml_html

    if "<" in markup:
        parser = lxml_html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
        has_blocks = re.search(r"(?i)<(p|br|div)\b", markup)  # otherwise its line ends are its paragraphs
        source = f"<div>{markup.replace(chr(10), ' ') if has_blocks else markup}</div>"
        root = lxml_html.document_fromstring(source.encode(errors="replace"), parser)
        pieces = []
        for event, element in etree.iterwalk(root, events=("start", "end")):
            pieces.append("\n" if element.tag in _BLOCKS else " " * (element.tag in ("td", "th")))
            if event == "end":
                pieces.append(element.tail or "")
            elif element.tag not in ("script", "style"):
                pieces.append(element.text or "")
        text = "".join(pieces)
    else:
        text = html.unescape(markup)
    return "\n".join(filter(None, (_BULLET.sub("", " ".join(line.split())) for line in text.split("\n"))))


def web_address(cell: str, base: str = "") -> str:
    """An http(s) address, or nothing: a card must never link to `javascript:` or to a file."""
    if cell.startswith("//"):
        cell = f"https:{cell}"
    elif cell and base and not re.match(r"[^/]*:", cell):
        cell = f"{base.rstrip('/')}/{cell.lstrip('/')}"
    return cell.replace(" ", "%20") if re.fullmatch(r"(?i)https?://[^\s/][^\x00-\x1f]*", cell) else ""


def image_address(cell: str, base: str = "") -> str:
    if re.match(r"data:image/(?:png|jpeg|gif|webp|avif|svg\+xml)[;,]", cell):
        return cell
    return "" if cell == "no_selection" else web_address(cell, base)
