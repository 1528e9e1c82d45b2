"""The text of a paragraph, as it stands with tracked changes accepted."""

from collections.abc import Iterator
from typing import Any

from planhop.knowledge.readers.drawings import picture
from planhop.knowledge.readers.equations import office_math
from planhop.knowledge.readers.marks import NOT_FILLED, Run, box, in_unicode, is_symbol_font, unread, written
from planhop.knowledge.readers.packages import attribute, tag_of
from planhop.knowledge.readers.word.styles import Styles, W, find, is_on, value

UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "sdtPr", "Fallback", "txbxContent", "rt"))
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_TELLING = frozenset(W + tag for tag in ("vanish", "rFonts", "strike", "dstrike", "vertAlign"))
_SHIFTS = {"superscript": 1, "subscript": -1}


def paragraph_text(paragraph: Any, styles: Styles) -> str:
    return written(_runs(paragraph, styles, styles.run_settings(value(paragraph, "pPr/pStyle"))))


def is_placeholder(element: Any) -> bool:
    """Is it a field of a form that still shows its prompt?"""
    return tag_of(element) == "sdt" and is_on(find(element, "sdtPr/showingPlcHdr"))


def _runs(element: Any, styles: Styles, inherited: dict[str, Any]) -> Iterator[Run]:
    for child in element:
        tag = tag_of(child)
        if tag == "r":
            yield from _run(child, styles, inherited)
        elif tag in ("oMath", "oMathPara"):
            yield Run(office_math(child), is_equation=True)
        elif is_placeholder(child):
            yield Run(NOT_FILLED)
        elif tag not in UNSEEN:
            yield from _runs(child, styles, inherited)


def _run(run: Any, styles: Styles, settings: dict[str, Any]) -> Iterator[Run]:
    if len(run) and run[0].tag == f"{W}rPr":
        own = {setting.tag: setting for setting in run[0]}
        settings = settings | styles.run_settings(attribute(own.get(f"{W}rStyle"), "val")) | own
    text = "".join([_content(child, styles) for child in run])
    if settings.keys().isdisjoint(_TELLING):
        yield Run(text)
    elif not is_on(settings.get(f"{W}vanish")):
        font = attribute(settings.get(f"{W}rFonts"), "ascii")
        if is_symbol_font(font) and find(run, "t") is not None:
            text = in_unicode(text, font, unread("symbol"))
        is_struck = is_on(settings.get(f"{W}strike")) or is_on(settings.get(f"{W}dstrike"))
        yield Run(text, is_struck, _SHIFTS.get(attribute(settings.get(f"{W}vertAlign"), "val"), 0))


def _content(element: Any, styles: Styles) -> str:
    tag = tag_of(element)
    if tag == "t":
        return element.text or ""
    if tag == "sym":
        code = int(attribute(element, "char") or "20", 16)
        return in_unicode(chr(code), attribute(element, "font"), unread("symbol"))
    if tag == "ffData":
        return _form_field(element)
    if tag in ("drawing", "pict", "object"):
        return _drawn(element)
    if tag in UNSEEN:
        return ""
    return _CHARACTERS.get(tag) or "".join([_content(child, styles) for child in element])


def _form_field(field: Any) -> str:
    """A text field's value follows as ordinary text."""
    if (ticks := find(field, "checkBox")) is not None:
        checked = find(ticks, "checked")
        return box(is_on(find(ticks, "default") if checked is None else checked))
    if (choices := find(field, "ddList")) is not None:
        entries = [attribute(entry, "val") for entry in choices.iterchildren(f"{W}listEntry")]
        chosen = int(value(choices, "result") or value(choices, "default") or 0)
        return "".join(entries[chosen : chosen + 1])
    return ""


def _drawn(element: Any) -> str:
    """Charts, SmartArt and text boxes are written after the paragraph."""
    if tag_of(element) == "object":
        return unread("embedded object")
    if watermark := attribute(element.find(".//{*}textpath[@string]"), "string"):
        return watermark
    if element.find(".//{*}pic") is not None or element.find(".//{*}imagedata") is not None:
        return picture(element.find(".//{*}docPr"))
    return ""
