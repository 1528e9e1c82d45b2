"""The numbers of lists, clauses and headings, which Word works out only when it shows them."""

import re
from typing import Any

from planhop.knowledge.readers.marks import box, clipped, in_unicode, numeral
from planhop.knowledge.readers.word.styles import Styles, W, find, is_on, value

_NUMERALS = {
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalZero": "01",
}
_BOXES = {"☐": False, "☑": True, "☒": True}


class Numbering:
    """Ask it about each paragraph once, in order."""

    def __init__(self, root: Any, styles: Styles) -> None:
        self._styles = styles
        children = [] if root is None else list(root)
        schemes = {s.get(f"{W}abstractNumId"): s for s in children if s.tag == f"{W}abstractNum"}
        linked = {value(scheme, "styleLink"): key for key, scheme in schemes.items()}
        self._lists: dict[str, tuple[str, dict[int, Any]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._counts: dict[str, dict[int, int]] = {}
        for instance in (child for child in children if child.tag == f"{W}num"):
            name, key = instance.get(f"{W}numId"), value(instance, "abstractNumId")
            if key not in schemes:
                continue
            if link := value(schemes[key], "numStyleLink"):
                key = linked.get(link, key)
            levels = [*schemes[key][:30], *instance.iter(f"{W}lvl")]
            self._lists[name] = key, {int(lvl.get(f"{W}ilvl")): lvl for lvl in levels if lvl.tag == f"{W}lvl"}
            for override in instance.iterchildren(f"{W}lvlOverride"):
                if start := value(override, "startOverride"):
                    self._restarts[name, int(override.get(f"{W}ilvl"))] = int(start)

    def label(self, paragraph: Any) -> str:
        """Such as "2.1" or "(b)". Empty for a bullet, unless that is a box to tick."""
        if find(paragraph, "pPr") is None:
            return ""
        name, depth = self._place(paragraph)
        scheme, levels = self._lists.get(name, ("", {}))
        if depth not in levels or not 0 <= depth < 9:
            return ""
        counts = self._counts.setdefault(scheme, {})  # Lists of one scheme count on from each other.
        for above in range(depth):
            if above in levels:
                counts.setdefault(above, _start(levels[above]))
        following = counts[depth] + 1 if depth in counts else _start(levels[depth])
        counts[depth] = self._restarts.pop((name, depth), following)
        for deeper in [at for at in counts if at > depth and at in levels]:
            if depth < int(value(levels[deeper], "lvlRestart") or deeper):
                del counts[deeper]
        return _written(levels, depth, counts)

    def _place(self, paragraph: Any) -> tuple[str, int]:
        holders = [paragraph, *self._styles.lineage(value(paragraph, "pPr/pStyle"))]
        name = next(filter(None, (value(holder, "pPr/numPr/numId") for holder in holders)), "")
        if name not in self._lists:
            return "", 0
        if depth := next(filter(None, (value(holder, "pPr/numPr/ilvl") for holder in holders)), ""):
            return name, int(depth)
        styles = {holder.get(f"{W}styleId") for holder in holders}
        return name, next(
            (at for at, lvl in self._lists[name][1].items() if value(lvl, "pStyle") in styles), 0
        )


def _start(level: Any) -> int:
    return int(value(level, "start") or 0)


def _written(levels: dict[int, Any], depth: int, counts: dict[int, int]) -> str:
    level = levels[depth]
    pattern = clipped(value(level, "lvlText"))
    if value(level, "numFmt") == "bullet":
        fonts = find(level, "rPr/rFonts")
        sign = in_unicode(pattern, "" if fonts is None else fonts.get(f"{W}ascii", ""), "")
        return box(_BOXES[sign]) if sign in _BOXES else ""

    def number(match: re.Match[str]) -> str:
        at = int(match[1]) - 1
        kind = value(levels[at], "numFmt") if at in levels and at in counts else "none"
        if kind in ("none", "bullet"):
            return ""
        return numeral(counts[at], "1" if is_on(find(level, "isLgl")) else _NUMERALS.get(kind, "1"))

    return re.sub(r"%(\d)", number, pattern).strip()
