"""What an element adds to a line of text: its style, or what stands for a field, a picture or a formula."""

import re
from typing import Any

from planhop.knowledge.readers.equations import mathml
from planhop.knowledge.readers.html.content import Page
from planhop.knowledge.readers.marks import NOT_FILLED, Run, box, in_unicode, is_symbol_font, numeral, unread

_STYLING = frozenset(("sup", "sub", "s", "del", "strike"))
_SHIFT = re.compile(r"vertical-align\s*:\s*(super|sub)")
_FONT = re.compile(r"font-family\s*:\s*[\"']?([\w ]+)")
_NUMERALS = {
    "lower-alpha": "a",
    "lower-latin": "a",
    "upper-alpha": "A",
    "lower-roman": "i",
    "upper-roman": "I",
}
_LIST_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)")
_SMALLEST_PICTURE = 100  # pixels; below it are icons


def styled(element: Any, outer: Run, page: Page) -> Run:
    """The style of the text in an element, as a run without text."""
    if element.tag not in _STYLING and element.get("style") is None and element.get("class") is None:
        return outer._replace(struck=True) if page.is_struck(element) else outer
    shift = _SHIFT.search(element.get("style", ""))
    name = shift[1][:3] if shift and element.tag != "td" else element.tag
    return Run("", outer.struck or page.is_struck(element), {"sup": 1, "sub": -1}.get(name, outer.shift))


def own_text(element: Any) -> str:
    """The text before its first child. Pages that Word saved draw signs with the Symbol font."""
    text: str = element.text or ""
    if not text or (element.tag != "font" and "font" not in element.get("style", "")):
        return text
    font = element.get("face") or (match[1] if (match := _FONT.search(element.get("style", ""))) else "")
    if not is_symbol_font(font):
        return text
    return " ".join(in_unicode(word, font, unread("symbol")) for word in re.split(r"\s+", text))


def stand_in(element: Any) -> str | None:
    """None for an element whose own text is to be read."""
    tag = element.tag
    if tag == "math":
        return mathml(element)
    if tag == "img":
        return _picture(element)
    if tag in ("iframe", "object", "embed", "canvas", "video", "audio"):
        return "" if _is_small(element) else f" {unread('embedded object', element.get('title', ''))} "
    if tag in ("input", "select", "textarea"):
        return f" {_field(element)} "
    if tag == "button" and (
        element.get("type") in ("submit", "reset") or "close" in element.get("class", "")
    ):
        return ""
    return None


def _picture(image: Any) -> str:
    """An empty `alt` flags decoration. That of an icon, such as a tick in a table, says all that it shows."""
    description = image.get("alt")
    if description == "" or image.get("role") == "presentation":
        return ""
    if not _is_small(image):
        return f" {unread('picture', description or '')} "
    return f" {description or ''} " if image.xpath("ancestor::td and not(ancestor::a)") else ""


def _is_small(element: Any) -> bool:
    sizes = (element.get(side, "").removesuffix("px") for side in ("width", "height"))
    return any(size.isdecimal() and len(size) < 4 and int(size) < _SMALLEST_PICTURE for size in sizes)


def _field(field: Any) -> str:
    if field.tag == "select":
        options = list(field.iter("option"))
        chosen = [option for option in options if option.get("selected") is not None]
        shown = options if len(options) <= 20 else chosen
        return " ".join(f"{box(option in chosen)} {option.text_content().strip()}" for option in shown[:20])
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return box(field.get("checked") is not None)
    if kind in ("hidden", "password", "submit", "reset", "button", "image", "search", "file"):
        return ""
    text: str = (field.text or "") if field.tag == "textarea" else field.get("value", "")
    return text.strip() or NOT_FILLED


def item_labels(numbered: Any) -> dict[Any, str]:
    """Those of an `ol`, by their items."""
    items = numbered.findall("li")
    style = _LIST_STYLE.search(numbered.get("style", ""))
    if style and style[1] == "none":
        return {}
    kind = _NUMERALS.get(style[1], "1") if style else numbered.get("type", "1")
    step = 1 if numbered.get("reversed") is None else -1
    number = _whole(numbered.get("start"), 1 if step > 0 else len(items))
    labels = {}
    for item in items:
        number = _whole(item.get("value"), number)
        labels[item] = f"{numeral(number, kind)}. "
        number += step
    return labels


def _whole(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,9}", text) else default
