"""DrawingML, which all Office formats share: the text of shapes, SmartArt, charts and pictures."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from planhop.knowledge.readers.charts import write_chart
from planhop.knowledge.readers.equations import office_math
from planhop.knowledge.readers.limits import ReadLimits
from planhop.knowledge.readers.marks import Run, in_unicode, numeral, unread, written
from planhop.knowledge.readers.outline import Outline
from planhop.knowledge.readers.packages import attribute, tag_of

Related = Callable[[str], Any]
"""The XML of the part that a relation's id names."""

_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_FILE_NAME = re.compile(r"\S*\.\w{3,4}")


def shape_text(body: Any) -> str:
    """A line for each paragraph, with its automatic number."""
    lines = []
    counts: dict[int, tuple[str, int]] = {}
    for paragraph in () if body is None else body.iterchildren("{*}p"):
        text = written(_runs(paragraph))
        lines.append(_number(paragraph, counts) + text if text.strip() else text)
    return "\n".join(lines)


def _number(paragraph: Any, counts: dict[int, tuple[str, int]]) -> str:
    """Counting goes on past deeper paragraphs, and starts anew after any other."""
    level = min(int(attribute(paragraph.find("{*}pPr"), "lvl") or 0), 9)
    before = counts.get(level)
    for deeper in [at for at in counts if at >= level]:
        del counts[deeper]
    if (auto := paragraph.find("{*}pPr/{*}buAutoNum")) is None:
        return ""
    scheme, start = auto.get("type", ""), int(auto.get("startAt", 1))
    key = f"{scheme} {start}"
    counts[level] = key, before[1] + 1 if before and before[0] == key else start
    number = numeral(counts[level][1], _NUMERALS.get(scheme[:7], "1"))
    if "Paren" in scheme:
        return f"({number}) " if scheme.endswith("Both") else f"{number}) "
    return f"{number}. "


def _runs(paragraph: Any) -> Iterator[Run]:
    for child in paragraph:
        tag = tag_of(child)
        if tag == "br":
            yield Run("\n")
        elif tag == "m":
            yield Run(office_math(child[0]) if len(child) else "", is_equation=True)
        elif tag == "AlternateContent" and len(child):
            yield from _runs(child[0])
        elif tag in ("r", "fld"):
            yield _run(child.findtext("{*}t") or "", child.find("{*}rPr"))


def _run(text: str, style: Any) -> Run:
    if style is None:
        return Run(text)
    is_private = any("\uf000" <= character <= "\uf0ff" for character in text)
    if font := attribute(style.find("{*}sym" if is_private else "{*}latin"), "typeface"):
        text = "".join(
            in_unicode(c, font, unread("symbol")) if c >= "\uf000" or not is_private else c for c in text
        )
    baseline = style.get("baseline", "0").rstrip("%")
    shift = -1 if baseline.startswith("-") else int(baseline.strip("0.") != "")
    return Run(text, style.get("strike", "noStrike") != "noStrike", shift)


def picture(properties: Any) -> str:
    """Its marker, with its description. There is none for one that is flagged as decoration."""
    if properties is not None and attribute(properties.find(".//{*}decorative"), "val") in ("1", "true"):
        return ""
    description = attribute(properties, "descr")
    return unread("picture", "" if _FILE_NAME.fullmatch(description) else description)


def write_graphic(outline: Outline, graphic: Any, related: Related, limits: ReadLimits) -> bool:
    """Writes a chart or SmartArt. False if the `graphicData` is neither."""
    if (chart := graphic.find("{*}chart")) is not None:
        write_chart(outline, related(attribute(chart, "id")), limits)
    elif (diagram := graphic.find("{*}relIds")) is not None:
        outline.paragraph(smart_art(related(attribute(diagram, "dm"))))
    else:
        return False
    return True


def smart_art(model: Any) -> str:
    """A line for each box. One that hangs under another reads "Sales > North"."""
    texts = {point.get("modelId"): shape_text(point.find("{*}t")).strip() for point in model.iter("{*}pt")}
    parents = {
        link.get("destId"): texts.get(link.get("srcId"), "")[:100]
        for link in model.iter("{*}cxn")
        if link.get("type", "parOf") == "parOf"
    }
    return "\n".join(
        f"{parents[key]} > {text}" if parents.get(key) else text for key, text in texts.items() if text
    )
